// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/cause.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/query/frames/sentence.h"
#include "common/array.h"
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

static int add_part(struct grtrace_frame_cause *cause, const struct grtrace_frame_part *part)
{
	if (part->duration_ns <= 0)
		return 0;
	for (size_t i = 0; i < cause->nr_parts; i++) {
		struct grtrace_frame_part *sum = &cause->parts[i];

		if (grtrace_frame_parts_match(sum, part) && !strcmp(sum->marker, part->marker)) {
			sum->duration_ns += part->duration_ns;
			return 0;
		}
	}
	return grtrace_array_push(cause->parts, cause->nr_parts, *part);
}

static int add_piece(void *data, const struct grtrace_thread_piece *piece)
{
	struct grtrace_frame_part part = {
		GRTRACE_FRAME_CPU, piece->reason, piece->time.to_ns - piece->time.from_ns,
		piece->thread,	   piece->by,	  ""
	};
	bool is_worker = *(const bool *)piece->note;

	/* A worker sleeps or does other work until the flip is asked for. */
	if (is_worker && piece->reason != GRTRACE_IDLE_PREEMPTED)
		return 0;
	snprintf(part.marker, sizeof(part.marker), "%s", piece->marker);
	return add_part(data, &part);
}

static int ask(struct grtrace_thread_time *questions, const struct grtrace_job *job,
	       struct grtrace_interval time, bool is_worker)
{
	if (time.from_ns >= time.to_ns)
		return 0;
	return grtrace_thread_time_ask(questions, job, time, &is_worker, sizeof(is_worker));
}

/* The CPU's part runs from the previous frame to the job, or on to the flip if that was late. */
static int add_threads(struct grtrace_frame_cause *cause, struct grtrace_session *session)
{
	const struct grtrace_frame *frame = &cause->frame;
	const struct grtrace_thread_wait *wait = &frame->worker_wait;
	int64_t submit_ns = grtrace_job_first_ns(&frame->drawn_by, GRTRACE_SUBMIT);
	struct grtrace_interval time = { frame->present_ns - frame->frame_ns, submit_ns };
	struct grtrace_thread_time *questions = grtrace_thread_time_new(session);
	struct grtrace_job worker = frame->drawn_by;
	int err;

	if (!questions)
		return -ENOMEM;
	if (frame->bound == GRTRACE_FRAME_CPU)
		time.to_ns = MAX(submit_ns, wait->thread.tid ?
						    wait->time.from_ns :
						    grtrace_frame_missed_time(frame).to_ns);
	err = ask(questions, &frame->drawn_by, time, false);
	if (!err && wait->thread.tid && grtrace_frame_is_late(frame)) {
		worker.pid = worker.tid = wait->thread.tid;
		memcpy(worker.comm, wait->thread.comm, sizeof(worker.comm));
		err = ask(questions, &worker,
			  (struct grtrace_interval){ MAX(submit_ns, time.from_ns),
						     wait->time.to_ns },
			  true);
	}
	err = err ?: grtrace_thread_time_answer(questions, add_piece, cause);
	grtrace_thread_time_free(questions);
	return err;
}

static struct grtrace_task owner_of(const struct grtrace_job *job)
{
	struct grtrace_task task = { .pid = job ? job->pid : GRTRACE_UNKNOWN };

	if (job)
		memcpy(task.comm, job->comm, sizeof(task.comm));
	return task;
}

static int add_job(struct grtrace_frame_cause *cause, struct grtrace_session *session)
{
	const struct grtrace_job *job = &cause->frame.job;
	const struct grtrace_path *path = &cause->job.path;
	struct grtrace_trigger key = { .ctx = job->ctx,
				       .seqno = job->seqno,
				       .time_ns = grtrace_job_last_ns(job) };
	int err = grtrace_explanation_of_trigger(&cause->job, session, &key);

	for (size_t i = 0; !err && i < path->nr_pieces; i++) {
		const struct grtrace_path_piece *piece = &path->pieces[i];
		const struct grtrace_path_link *last = &piece->links[piece->nr_links - 1];
		bool has_culprit = piece->nr_links > 1 &&
				   grtrace_cause_of(last->reason) == GRTRACE_CAUSE_JOB;
		struct grtrace_frame_part part = {
			.side = GRTRACE_FRAME_GPU,
			.reason = piece->links[0].reason,
			.duration_ns = piece->to_ns - piece->from_ns,
			.who = owner_of(job),
			.by = owner_of(has_culprit ? last->phases->job : NULL),
		};

		err = add_part(cause, &part);
	}
	return err == -ENOENT ? 0 : err;
}

static int compare_parts(const void *a, const void *b)
{
	int64_t x = ((const struct grtrace_frame_part *)a)->duration_ns;
	int64_t y = ((const struct grtrace_frame_part *)b)->duration_ns;

	return (x < y) - (x > y);
}

int grtrace_frame_cause_make(struct grtrace_frame_cause *cause, struct grtrace_session *session,
			     int64_t number)
{
	int err = find_frame(cause, session, number);

	if (!err && cause->frame.has_job)
		err = add_threads(cause, session) ?: add_job(cause, session);
	if (err)
		return err;
	if (cause->nr_parts)
		qsort(cause->parts, cause->nr_parts, sizeof(*cause->parts), compare_parts);
	cause->sentence = grtrace_frame_sentence(cause);
	return 0;
}

void grtrace_frame_cause_free(struct grtrace_frame_cause *cause)
{
	grtrace_explanation_free(&cause->job);
	free(cause->parts);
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
