// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/cause.h"

#include <inttypes.h>

#include "analysis/query/frames/sentence.h"
#include "common/log.h"

struct search {
	int64_t number;
	const struct grtrace_trigger *trigger;
	struct grtrace_frame *found;
};

static int match_frame(void *data, const struct grtrace_frame *frame)
{
	const struct search *search = data;

	if (search->number > 0 ? frame->number == search->number :
				 grtrace_trigger_is_frame(search->trigger, frame->display->crtc,
							  frame->present_ns, frame->frame_ns))
		*search->found = *frame;
	return 0;
}

static int keep_longest(void *data, const struct grtrace_frame *frame)
{
	struct grtrace_frame *longest = data;

	if (!frame->after_pause && (!longest->number || frame->frame_ns > longest->frame_ns))
		*longest = *frame;
	return 0;
}

static int find_frame(struct grtrace_frame_cause *cause, struct grtrace_session *session,
		      int64_t number)
{
	struct search search = { number, grtrace_flight_frame(&session->trace->quality.flight),
				 &cause->frame };
	struct grtrace_frames *frames = &cause->frames;
	int err = grtrace_frames_make(frames, session) ?: grtrace_frames_expect_displays(frames);

	if (err)
		return err;
	if (!frames->nr_frames)
		return grtrace_fail(
			ENOENT,
			"the input has vblanks and no page flips, so it has no frames; 'grtrace frames' says what may be missing");
	if (number > 0 || (number && search.trigger))
		err = grtrace_frames_walk_all(frames, match_frame, &search);
	if (!err && !number && !cause->frame.number)
		cause->frame = frames->worst;
	if (!err && !number && !cause->frame.number)
		err = grtrace_frames_walk(frames, keep_longest, &cause->frame);
	if (err || cause->frame.number)
		return err;
	if (number == GRTRACE_FRAME_OF_TRIGGER)
		return grtrace_fail(
			ENOENT,
			"the trace does not reach the frame that triggered it; 'grtrace frames' shows those that it has");
	if (!number)
		return grtrace_fail(ENOENT,
				    "no frame is selected; 'grtrace frames' shows what there is");
	return grtrace_fail(ENOENT,
			    "the trace has no frame %" PRId64
			    "; 'grtrace frames --table frames' lists its %" PRId64,
			    number, frames->nr_frames);
}

static int explain_job(struct grtrace_frame_cause *cause, struct grtrace_session *session)
{
	const struct grtrace_job *job = &cause->frame.job;
	struct grtrace_trigger key = { .ctx = job->ctx,
				       .seqno = job->seqno,
				       .time_ns = grtrace_job_last_ns(job) };
	int err = grtrace_explanation_of_trigger(&cause->job, session, &key);

	return err == -ENOENT ? 0 : err;
}

int grtrace_frame_cause_make(struct grtrace_frame_cause *cause, struct grtrace_session *session,
			     int64_t number)
{
	int err = find_frame(cause, session, number);

	if (!err && cause->frame.has_job)
		err = explain_job(cause, session);
	if (!err)
		err = grtrace_frame_parts_make(&cause->parts, session, &cause->frame,
					       &cause->job.causes);
	if (!err)
		grtrace_frame_describe(&cause->sentence, &cause->frame, &cause->parts);
	return err;
}

void grtrace_frame_cause_free(struct grtrace_frame_cause *cause)
{
	grtrace_explanation_free(&cause->job);
	free(cause->parts.list);
	grtrace_frames_free(&cause->frames);
}

int grtrace_frame_find_job(struct grtrace_session *session, int64_t number,
			   struct grtrace_job_name *name)
{
	struct grtrace_frame_cause cause = { 0 };
	int err = find_frame(&cause, session, number);

	if (!err && !cause.frame.has_job)
		err = grtrace_fail(ENOENT,
				   "the trace does not tell which job frame %" PRId64
				   " waited for; leave out --table to see what is known",
				   cause.frame.number);
	*name = (struct grtrace_job_name){ "as the frame's", cause.frame.job.ctx,
					   cause.frame.job.seqno };
	grtrace_frame_cause_free(&cause);
	return err;
}
