/* SPDX-License-Identifier: GPL-2.0 */
/* Each display's period and frame times, and what each frame waited for. */
#ifndef GRTRACE_QUERY_FRAMES_FRAMES_H
#define GRTRACE_QUERY_FRAMES_FRAMES_H

#include "analysis/query/frames/busy.h"
#include "analysis/query/frames/late_signal.h"
#include "analysis/query/summary/durations.h"
#include "analysis/session/session.h"

/* With GRTRACE_LOAD_JOBS or GRTRACE_LOAD_PHASES, which give the same figures. */
#define GRTRACE_LOAD_FOR_FRAMES (GRTRACE_LOAD_DISPLAYS | GRTRACE_LOAD_THREADS)

/* Any figure may be GRTRACE_UNKNOWN. */
struct grtrace_display {
	/* Empty if the trace does not tell. */
	char device[GRTRACE_DEVICE_LEN];
	int crtc;
	/* From 1, in the order in which they were first seen. Two GPUs may have the same CRTC. */
	int number;
	/* The vblanks that have a record, and those between them that have none. */
	int64_t vblanks;
	int64_t skipped_vblanks;
	int64_t period_ns;
	enum grtrace_refresh_kind refresh;
	int64_t frames;
	/* The vblanks that frames missed, and the frames that missed any. */
	int64_t missed;
	int64_t late_frames;
	/* The late frames by their enum grtrace_frame_bound. */
	int64_t late_by_bound[3];
	/* The frames after a pause that frame_times leaves out, and the longest of them. */
	int64_t pauses;
	int64_t pause_max_ns;
	int64_t longest_pause_frame;
	/* When the last frame was shown, on CLOCK_MONOTONIC. */
	int64_t last_frame_ns;
	/* Without the pauses, if the display had any animation. Only .values is used. */
	struct grtrace_durations frame_times;

	/* Add this to a time on CLOCK_MONOTONIC for the time that the command shows. */
	int64_t shown_offset_ns;
	bool is_selected;
};

/* A completed page flip. Any figure may be GRTRACE_UNKNOWN. */
struct grtrace_frame {
	const struct grtrace_display *display;
	/* From 1, over all displays and whatever is selected, so that it names the frame. */
	int64_t number;
	/* On CLOCK_MONOTONIC. */
	int64_t present_ns;
	/* Since the display's frame before. */
	int64_t frame_ns;
	int64_t missed_vblanks;
	enum grtrace_frame_bound {
		GRTRACE_FRAME_UNKNOWN,
		GRTRACE_FRAME_CPU,
		GRTRACE_FRAME_GPU,
	} bound;
	/* The job that it waited for. A frame that was on time may have one, but has no bound. */
	bool has_job;
	struct grtrace_job job;

	/*
	 * The drawing process's last job for this frame. If the frame has no job, this is zeros,
	 * except on a display with no vblanks, where it is the job of an earlier frame.
	 */
	struct grtrace_job drawn_by;
	/* The wait for that job of the kernel's thread that then flipped. Its tid may be 0. */
	struct grtrace_thread_wait worker_wait;
	/* The driver's thread that was preempted before it could end the job. Its tid may be 0. */
	struct grtrace_signaller signaller;
	/* A worker's wait, or the same number of jobs in several frames, ties that job to it. */
	bool is_confirmed;
	/* The vblanks that it took, and the time between two of them. */
	int64_t vblanks;
	int64_t period_ns;
	/* It was ready for most of the vblanks that it missed, so the display or its driver was
	 * late. */
	bool was_held_up;
	/* How long after the previous frame was shown its client was told so. */
	int64_t told_after_ns;
	/* Nothing was drawn for a while, so frame_ns does not tell how long it took to draw. */
	bool after_pause;
};

/* All zeros is a valid start. */
struct grtrace_frames {
	/* The selected ones, by CRTC. */
	struct grtrace_display **displays;
	size_t nr_displays;
	/* The selected frame that missed the most vblanks. Its number is 0 if none missed any. */
	struct grtrace_frame worst;
	/* Selected frames of GRTRACE_LATE_FRAME_NS or more, on displays that count no vblanks. */
	int64_t nr_long_frames;
	struct grtrace_frame longest;
	/* Selected or not. */
	int64_t nr_frames;

	const struct grtrace_selection *selection;
	struct grtrace_display *all;
	size_t nr_all;
	struct grtrace_spill *frame_spill, *vblank_spill;
	struct grtrace_busy_frames busy;
	struct grtrace_late_signals late_signals;
};

static inline bool grtrace_frame_is_late(const struct grtrace_frame *frame)
{
	return frame->missed_vblanks > 0;
}

/* Only for a late frame: from the first vblank that it missed to the last. */
static inline struct grtrace_interval grtrace_frame_missed_time(const struct grtrace_frame *frame)
{
	return (struct grtrace_interval){ frame->present_ns -
						  frame->missed_vblanks * frame->period_ns,
					  frame->present_ns - frame->period_ns };
}

typedef int (*grtrace_frame_fn)(void *data, const struct grtrace_frame *frame);
typedef int (*grtrace_vblank_fn)(void *data, const struct grtrace_display *display,
				 int64_t time_ns);

/* The figures are those of the selected frames. Free @frames even if this fails. */
int grtrace_frames_make(struct grtrace_frames *frames, struct grtrace_session *session);
/* Fails, saying how to record them, if the inputs have no display events. */
int grtrace_frames_expect_displays(const struct grtrace_frames *frames);
/* The selected frames and vblanks, in time order. A frame lasts as long as the call. */
int grtrace_frames_walk(struct grtrace_frames *frames, grtrace_frame_fn fn, void *data);
int grtrace_frames_walk_vblanks(struct grtrace_frames *frames, grtrace_vblank_fn fn, void *data);
/* The same for all frames, selected or not. */
int grtrace_frames_walk_all(struct grtrace_frames *frames, grtrace_frame_fn fn, void *data);
void grtrace_frames_free(struct grtrace_frames *frames);

#endif
