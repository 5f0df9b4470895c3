// SPDX-License-Identifier: GPL-2.0
/* Each display's vblanks and frames, with a link from the job that a late frame waited for. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/query/frames/columns.h"
#include "analysis/query/tracks/jobs.h"
#include "common/array.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
	/* The names of the display in hand. */
	char title[24];
	char subtitle[GRTRACE_DEVICE_LEN + 24];
	char group[GRTRACE_NAME_SIZE];
};

/* A compact viewer has one row for a display. */
static struct grtrace_track track_of(struct producer *producer,
				     const struct grtrace_display *display, const char *name)
{
	snprintf(producer->title, sizeof(producer->title), "Display %d", display->number);
	snprintf(producer->subtitle, sizeof(producer->subtitle), "%s%sCRTC %d", display->device,
		 *display->device ? " " : "", display->crtc);
	snprintf(producer->group, sizeof(producer->group), "%s (%s)", producer->title,
		 producer->subtitle);
	return (struct grtrace_track){ { GRTRACE_UNKNOWN, producer->group },
				       producer->sink->compact ? "frames" : name,
				       .title = producer->title,
				       .subtitle = producer->subtitle,
				       .order = GRTRACE_ORDER_OF_DISPLAYS + display->number,
				       .is_context = display->frames <= 0 };
}

static int put_vblank(void *data, const struct grtrace_display *display, int64_t time_ns)
{
	struct producer *producer = data;
	const struct grtrace_track track = track_of(producer, display, "vblanks");

	grtrace_put_instant(producer->sink,
			    &(struct grtrace_slice){ &track, "vblank", "vblank", time_ns, time_ns,
						     .tint = GRTRACE_TINT_VBLANK,
						     .sign = GRTRACE_SIGN_LINE });
	return producer->sink->err;
}

static void caption_frame(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_frame *frame = subject;
	bool is_late = grtrace_frame_is_late(frame);

	if (is_late && frame->bound)
		grtrace_caption_add(caption, "#%" PRId64 " late: %s", frame->number,
				    grtrace_frame_bound_names[frame->bound]);
	else
		grtrace_caption_add(caption, "#%" PRId64 "%s", frame->number,
				    is_late ? " late" : "");
	if (frame->frame_ns >= 0 && !frame->after_pause)
		grtrace_caption_add(caption, "%s", grtrace_duration_label(frame->frame_ns).text);
	if (is_late)
		grtrace_caption_add(caption, "missed %" PRId64, frame->missed_vblanks);
	if (is_late && frame->has_job)
		grtrace_caption_add(caption, "for %s %" PRIu64 ":%" PRIu64, frame->job.comm,
				    frame->job.ctx, frame->job.seqno);
}

/* A frame has only a copy of its job, and several jobs may have had one fence. */
static const struct grtrace_job_phases *find_phases(const struct grtrace_phase_list *list,
						    const struct grtrace_job *job)
{
	size_t at = grtrace_array_bound(list->nr_jobs, i,
					grtrace_job_compare_fences(list->by_key[i]->job, job) < 0);

	for (; at < list->nr_jobs && !grtrace_job_compare_fences(list->by_key[at]->job, job);
	     at++) {
		if (grtrace_job_last_ns(list->by_key[at]->job) == grtrace_job_last_ns(job))
			return list->by_key[at];
	}
	return NULL;
}

static void put_link(const struct producer *producer, const struct grtrace_job *job,
		     struct grtrace_link_end frame)
{
	const struct grtrace_job_phases *phases = find_phases(&producer->session->phase_list, job);
	struct grtrace_link link = { "frame", .to = frame };

	if (!phases)
		return;
	link.from = grtrace_job_link_end(producer->session, producer->sink, phases, true);
	if (link.from.time_ns <= link.to.time_ns)
		grtrace_put_link(producer->sink, &link);
}

/* A frame runs from the one before it to its own presentation. One after a pause is an instant. */
static int put_frame(void *data, const struct grtrace_frame *frame)
{
	struct producer *producer = data;
	const struct grtrace_track track = track_of(producer, frame->display, "frames");
	bool is_late = grtrace_frame_is_late(frame);
	const struct grtrace_table table = GRTRACE_TABLE(grtrace_frame_columns, frame, 1);
	char name[GRTRACE_NAME_SIZE] = "frame";
	struct grtrace_slice slice = {
		&track,
		"frame",
		name,
		frame->present_ns - (frame->after_pause ? 0 : MAX(frame->frame_ns, 0)),
		frame->present_ns,
		GRTRACE_STYLE_PRESENT,
		.failed = is_late,
		.args = grtrace_args_of_row(&table),
		.caption = caption_frame,
		.subject = frame,
		.record = { frame->present_ns, 0 },
		.tint = is_late ? GRTRACE_TINT_LATE : GRTRACE_TINT_FRAME,
	};
	const struct grtrace_interval time = { slice.from_ns, slice.to_ns };
	int64_t id;

	if (!grtrace_selection_overlaps(&producer->session->selection, time))
		return 0;
	if (is_late)
		snprintf(name, sizeof(name), "late frame: %s",
			 grtrace_frame_bound_names[frame->bound]);
	if (is_late && frame->has_job)
		slice.record = (struct grtrace_record_key){ grtrace_job_last_ns(&frame->job),
							    frame->job.seqno };
	if (slice.from_ns == slice.to_ns) {
		slice.sign = GRTRACE_SIGN_LABEL;
		grtrace_put_instant(producer->sink, &slice);
		return producer->sink->err;
	}
	id = grtrace_put_slice(producer->sink, &slice);
	if (id && frame->has_job)
		put_link(producer, &frame->job, (struct grtrace_link_end){ id, slice.to_ns - 1 });
	return producer->sink->err;
}

static int put_displays(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	struct producer producer = { session, .sink = sink };
	struct grtrace_selection at_any_time = session->selection;
	struct grtrace_frames frames = { 0 };
	int err;

	if (!session->displays.nr_vblanks && !session->displays.nr_flips)
		return 0;
	at_any_time.from_ns = INT64_MIN;
	at_any_time.to_ns = INT64_MAX;
	err = grtrace_frames_make(&frames, session);
	/* Like a job, a frame that only reaches into the selected time is shown. */
	frames.selection = &at_any_time;
	err = err ?: grtrace_frames_walk(&frames, put_frame, &producer);
	frames.selection = &session->selection;
	err = err ?: grtrace_frames_walk_vblanks(&frames, put_vblank, &producer);
	grtrace_frames_free(&frames);
	return err;
}

/* A driver's time of a vblank may be a little before its record. */
static int64_t first_vblank_ns(const struct grtrace_session *session)
{
	if (!session->displays.nr_vblanks && !session->displays.nr_flips)
		return INT64_MAX;
	return MAX(grtrace_inputs_first_ns(&session->inputs) - 100 * GRTRACE_NS_PER_MS, 0);
}

const struct grtrace_track_family grtrace_display_tracks = { GRTRACE_LOAD_FOR_FRAMES, put_displays,
							     first_vblank_ns };
