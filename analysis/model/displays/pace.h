/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides from the rhythm of one display's flips which of them were late. A flip can be late only
 * in an animation, and is measured against that animation's pace. grtrace-frames(1) has the rule.
 */
#ifndef GRTRACE_MODEL_DISPLAYS_PACE_H
#define GRTRACE_MODEL_DISPLAYS_PACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GRTRACE_PACE_HISTORY 64
#define GRTRACE_PACE_HELD 24
/* After this long without a flip, an animation is over. */
#define GRTRACE_PACE_PAUSE_NS 500000000
/* On a display that counts no vblanks, a frame of an animation is late if it takes this long. */
#define GRTRACE_LATE_FRAME_NS 100000000

/* A completed page flip. The last four figures may be GRTRACE_UNKNOWN. */
struct grtrace_flip {
	/* From 0, in the order in which the displays were first seen. */
	size_t display;
	int crtc;
	uint32_t seq;
	/* The display's at that time, or GRTRACE_UNKNOWN. */
	int64_t period_ns;
	/* When it reached the screen, and when its client was told. */
	int64_t present_ns;
	int64_t delivered_ns;
	/* The time and the vblanks since the display's previous flip. */
	int64_t frame_ns;
	int64_t vblanks;
	/* The vblanks that a frame of its animation usually takes, and how many more it took. */
	int64_t pace;
	int64_t missed_vblanks;
	/* Its frame_ns is no pause. This is known even if the driver counts no vblanks. */
	bool in_animation;
	/* Some buffer lost events since the previous flip. */
	bool after_loss;
	/* Each of its vblanks has a record, so the buffer that gets the flips was recording. */
	bool saw_vblanks;
};

/* The flip lasts as long as the call. A negative errno is returned to the caller. */
typedef int (*grtrace_flip_fn)(void *data, const struct grtrace_flip *flip);

/* Set the first two members and zero the rest. */
struct grtrace_pace {
	grtrace_flip_fn fn;
	void *data;

	/* The vblanks of the animation's last quick frames, as a ring. */
	uint8_t history[GRTRACE_PACE_HISTORY];
	size_t nr_quick;
	/* Quick frames earn it and stalls spend it, so that rare updates are no animation. */
	int credit;
	struct grtrace_flip held[GRTRACE_PACE_HELD];
	size_t nr_held;
};

/* Sets the flip's pace, missed_vblanks and in_animation, and passes it on now or later. */
int grtrace_pace_add(struct grtrace_pace *pace, const struct grtrace_flip *flip);
/* There has been no flip up to @now_ns. */
int grtrace_pace_wait(struct grtrace_pace *pace, int64_t now_ns);
int grtrace_pace_finish(struct grtrace_pace *pace);

#endif
