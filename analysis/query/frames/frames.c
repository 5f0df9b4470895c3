// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/frames.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/query/frames/attribution.h"
#include "common/log.h"

#define MEMORY (1 << 20)

struct vblank {
	size_t display;
	int64_t skipped;
};

struct making {
	struct grtrace_frames *frames;
	struct grtrace_attribution *attribution;
	/* The displays that had an animation. */
	bool animated[GRTRACE_MAX_DISPLAYS];
};

static int keep_vblank(void *data, size_t display, int64_t time_ns, int64_t skipped)
{
	const struct making *making = data;
	struct vblank *room =
		grtrace_spill_add(making->frames->vblank_spill, time_ns, sizeof(*room));

	if (!room)
		return -ENOMEM;
	*room = (struct vblank){ display, skipped };
	return 0;
}

static int keep_flip(void *data, const struct grtrace_flip *flip)
{
	const struct making *making = data;

	return grtrace_attribution_add(making->attribution, flip);
}

static int keep_frame(void *data, size_t index, const struct grtrace_frame *frame)
{
	struct making *making = data;
	struct grtrace_frames *frames = making->frames;
	struct grtrace_frame *room =
		grtrace_spill_add(frames->frame_spill, frame->present_ns, sizeof(*room));

	if (!room)
		return -ENOMEM;
	*room = *frame;
	room->display = &frames->all[index];
	frames->nr_frames++;
	making->animated[index] |= frame->frame_ns != GRTRACE_UNKNOWN && !frame->after_pause;
	return 0;
}

static void make_displays(struct grtrace_frames *frames, const struct grtrace_scanout *scanout)
{
	const struct grtrace_selection *selection = frames->selection;

	frames->nr_all = scanout->nr_displays;
	for (size_t i = 0; i < frames->nr_all; i++) {
		const struct grtrace_crtc *crtc = scanout->displays[i];
		int64_t missed = crtc->has_flip && crtc->has_counter ? 0 : GRTRACE_UNKNOWN;

		frames->all[i] = (struct grtrace_display){
			.crtc = crtc->crtc,
			.number = (int)i + 1,
			.skipped_vblanks = crtc->has_vblank ? 0 : GRTRACE_UNKNOWN,
			.period_ns = grtrace_refresh_period_ns(&crtc->refresh),
			.refresh = grtrace_refresh_kind(&crtc->refresh),
			.frames = crtc->has_flip ? 0 : GRTRACE_UNKNOWN,
			.pauses = crtc->has_flip ? 0 : GRTRACE_UNKNOWN,
			.pause_max_ns = GRTRACE_UNKNOWN,
			.missed = missed,
			.late_frames = missed,
			.late_by_bound = { missed, missed, missed },
			.shown_offset_ns = selection->clock_offset_ns - selection->origin_ns,
		};
	}
}

static int count_frame(void *data, const struct grtrace_frame *frame)
{
	const struct making *making = data;
	struct grtrace_frames *frames = making->frames;
	size_t index = frame->display - frames->all;
	struct grtrace_display *display = &frames->all[index];

	display->frames++;
	display->last_frame_ns = frame->present_ns;
	if (grtrace_frame_is_late(frame)) {
		display->missed += frame->missed_vblanks;
		display->late_frames++;
		display->late_by_bound[frame->bound]++;
	}
	if (frame->missed_vblanks > frames->worst.missed_vblanks)
		frames->worst = *frame;
	if (display->missed == GRTRACE_UNKNOWN && !frame->after_pause &&
	    frame->frame_ns >= GRTRACE_LATE_FRAME_NS) {
		frames->nr_long_frames++;
		if (frame->frame_ns > frames->longest.frame_ns)
			frames->longest = *frame;
	}
	if (frame->frame_ns == GRTRACE_UNKNOWN)
		return 0;
	if (frame->after_pause && making->animated[index]) {
		display->pauses++;
		if (frame->frame_ns > display->pause_max_ns)
			display->longest_pause_frame = frame->number;
		display->pause_max_ns = MAX(display->pause_max_ns, frame->frame_ns);
		return 0;
	}
	return grtrace_distribution_add(&display->frame_times.values,
					grtrace_sample_of(MIN(frame->frame_ns, INT64_MAX / 2)));
}

static int count_vblank(void *data, int64_t time_ns, const void *record)
{
	struct grtrace_frames *frames = data;
	const struct vblank *vblank = record;
	struct grtrace_display *display = &frames->all[vblank->display];

	if (grtrace_selection_overlaps(frames->selection, grtrace_instant(time_ns)) &&
	    display->vblanks++)
		display->skipped_vblanks += vblank->skipped;
	return 0;
}

static int compare_displays(const void *a, const void *b)
{
	const struct grtrace_display *x = *(struct grtrace_display *const *)a;
	const struct grtrace_display *y = *(struct grtrace_display *const *)b;

	if (x->crtc != y->crtc)
		return x->crtc < y->crtc ? -1 : 1;
	return (x > y) - (x < y);
}

static void select_displays(struct grtrace_frames *frames)
{
	for (size_t i = 0; i < frames->nr_all; i++) {
		struct grtrace_display *display = &frames->all[i];
		struct grtrace_subject subject = { .pid = GRTRACE_UNKNOWN,
						   .ns_pid = GRTRACE_UNKNOWN,
						   .is_shared = true,
						   .device = display->device };

		grtrace_durations_finish(&display->frame_times);
		display->is_selected = display->frames > 0 ||
				       grtrace_selection_matches(frames->selection, &subject);
		if (display->is_selected)
			frames->displays[frames->nr_displays++] = display;
	}
	qsort(frames->displays, frames->nr_displays, sizeof(struct grtrace_display *),
	      compare_displays);
}

static int find_frames(struct making *making, struct grtrace_session *session)
{
	struct grtrace_scanout scanout = { .on_flip = keep_flip,
					   .on_vblank = keep_vblank,
					   .data = making };
	struct grtrace_frames *frames = making->frames;
	int err = grtrace_displays_play(&session->displays, &scanout);

	if (!err)
		make_displays(frames, &scanout);
	if (scanout.nr_ignored)
		grtrace_session_warn(
			session,
			"the vblank counts fit more than %d displays, so some display events are left out; if the inputs are of several runs, read one at a time",
			GRTRACE_MAX_DISPLAYS);
	grtrace_scanout_free(&scanout);
	err = err ?: grtrace_attribution_run(making->attribution, session, keep_frame, making);
	for (size_t i = 0; !err && i < frames->nr_all; i++)
		strcpy(frames->all[i].device, grtrace_attribution_device(making->attribution, i));
	return err;
}

int grtrace_frames_make(struct grtrace_frames *frames, struct grtrace_session *session)
{
	struct making making = { .frames = frames };
	int err;

	frames->selection = &session->selection;
	if (!session->displays.nr_vblanks && !session->displays.nr_flips)
		return 0;
	frames->all = calloc(GRTRACE_MAX_DISPLAYS, sizeof(*frames->all));
	frames->displays = calloc(GRTRACE_MAX_DISPLAYS, sizeof(struct grtrace_display *));
	if (!frames->all || !frames->displays)
		return grtrace_fail_memory();
	frames->frame_spill = grtrace_spill_new(MEMORY, sizeof(struct grtrace_frame), NULL);
	frames->vblank_spill = grtrace_spill_new(MEMORY, sizeof(struct vblank), NULL);
	making.attribution = grtrace_attribution_new();
	err = frames->frame_spill && frames->vblank_spill && making.attribution ?
		      find_frames(&making, session) :
		      -ENOMEM;
	grtrace_attribution_free(making.attribution);
	err = err ?: grtrace_busy_frames_find(&frames->busy, frames->frame_spill, session);
	err = err ?: grtrace_late_signals_find(&frames->late_signals, frames->frame_spill, session);
	err = err ?: grtrace_frames_walk(frames, count_frame, &making);
	err = err ?: grtrace_spill_walk(frames->vblank_spill, count_vblank, frames);
	if (!err)
		select_displays(frames);
	return err;
}

int grtrace_frames_expect_displays(const struct grtrace_frames *frames)
{
	if (frames->nr_all)
		return 0;
	return grtrace_fail(
		ENOENT,
		"the input has no vblanks or page flips; record with gpu-ftrace or 'grtrace record --sched', or add '-e drm' to trace-cmd, while a program draws on a display");
}

struct walk {
	const struct grtrace_frames *frames;
	bool selected_only;
	grtrace_frame_fn frame_fn;
	grtrace_vblank_fn vblank_fn;
	void *data;
	int64_t number;
	size_t busy_cursor, signal_cursor;
};

static bool is_selected(const struct grtrace_selection *selection,
			const struct grtrace_frame *frame)
{
	struct grtrace_subject display = { .pid = GRTRACE_UNKNOWN,
					   .ns_pid = GRTRACE_UNKNOWN,
					   .device = frame->display->device };

	if (!grtrace_selection_overlaps(selection, grtrace_instant(frame->present_ns)))
		return false;
	if (!frame->has_job)
		return grtrace_selection_matches(selection, &display);
	return grtrace_selection_matches_job(selection, &frame->job) ||
	       grtrace_selection_matches_job(selection, &frame->drawn_by);
}

static int pass_frame(void *data, int64_t time_ns, const void *record)
{
	struct walk *walk = data;
	struct grtrace_frame frame = *(const struct grtrace_frame *)record;

	frame.number = ++walk->number;
	grtrace_late_signals_apply(&walk->frames->late_signals, &walk->signal_cursor, &frame);
	grtrace_busy_frames_apply(&walk->frames->busy, &walk->busy_cursor, &frame);
	if (walk->selected_only && !is_selected(walk->frames->selection, &frame))
		return 0;
	return walk->frame_fn(walk->data, &frame);
}

static int walk_frames(struct walk walk)
{
	struct grtrace_spill *spill = walk.frames->frame_spill;

	return spill ? grtrace_spill_walk(spill, pass_frame, &walk) : 0;
}

int grtrace_frames_walk(struct grtrace_frames *frames, grtrace_frame_fn fn, void *data)
{
	return walk_frames((struct walk){ frames, true, fn, .data = data });
}

int grtrace_frames_walk_all(struct grtrace_frames *frames, grtrace_frame_fn fn, void *data)
{
	return walk_frames((struct walk){ frames, false, fn, .data = data });
}

static int pass_vblank(void *data, int64_t time_ns, const void *record)
{
	const struct walk *walk = data;
	const struct vblank *vblank = record;
	const struct grtrace_display *display = &walk->frames->all[vblank->display];

	if (!display->is_selected ||
	    !grtrace_selection_overlaps(walk->frames->selection, grtrace_instant(time_ns)))
		return 0;
	return walk->vblank_fn(walk->data, display, time_ns);
}

int grtrace_frames_walk_vblanks(struct grtrace_frames *frames, grtrace_vblank_fn fn, void *data)
{
	struct walk walk = { frames, .vblank_fn = fn, .data = data };

	return frames->vblank_spill ? grtrace_spill_walk(frames->vblank_spill, pass_vblank, &walk) :
				      0;
}

void grtrace_frames_free(struct grtrace_frames *frames)
{
	for (size_t i = 0; i < frames->nr_all; i++)
		grtrace_durations_free(&frames->all[i].frame_times);
	free(frames->all);
	free(frames->busy.allowances_ns);
	free(frames->late_signals.signallers);
	free(frames->displays);
	grtrace_spill_free(frames->frame_spill);
	grtrace_spill_free(frames->vblank_spill);
}
