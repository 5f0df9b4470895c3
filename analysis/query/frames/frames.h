/* SPDX-License-Identifier: GPL-2.0 */
/* Each display's period and frame times, and what each frame waited for. */
#ifndef GRTRACE_QUERY_FRAMES_FRAMES_H
#define GRTRACE_QUERY_FRAMES_FRAMES_H

#include "analysis/query/summary/durations.h"
#include "analysis/session/session.h"

/* With GRTRACE_LOAD_JOBS or GRTRACE_LOAD_PHASES, which give the same figures. */
#define GRTRACE_LOAD_FOR_FRAMES (GRTRACE_LOAD_DISPLAYS | GRTRACE_LOAD_THREADS)

/* Any figure may be GRTRACE_UNKNOWN. */
struct grtrace_display {
	/* Empty if the trace does not tell. */
	char device[GRTRACE_DEVICE_LEN];
	int crtc;
	int64_t vblanks;
	int64_t period_ns;
	int64_t frames;
	/* The vblanks that frames missed, and the frames that missed any. */
	int64_t missed;
	int64_t late_frames;
	struct grtrace_durations frame_times;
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
	/* The job that it waited for. */
	bool has_job;
	struct grtrace_job job;
};

/* All zeros is a valid start. */
struct grtrace_frames {
	struct grtrace_display **displays;
	size_t nr_displays;
	/* The selected frame that missed the most vblanks. Its number is 0 if none missed any. */
	struct grtrace_frame worst;
};

typedef int (*grtrace_frame_fn)(void *data, const struct grtrace_frame *frame);
typedef int (*grtrace_vblank_fn)(void *data, const struct grtrace_display *display,
				 int64_t time_ns);

/* The figures are those of the selected frames. Free @frames even if this fails. */
int grtrace_frames_make(struct grtrace_frames *frames, struct grtrace_session *session);
/* The selected frames and vblanks, in time order. A frame lasts as long as the call. */
int grtrace_frames_walk(struct grtrace_frames *frames, grtrace_frame_fn fn, void *data);
int grtrace_frames_walk_vblanks(struct grtrace_frames *frames, grtrace_vblank_fn fn, void *data);
void grtrace_frames_free(struct grtrace_frames *frames);

#endif
