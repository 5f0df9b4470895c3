/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A slow pace and a pause are not late by their rhythm. This finds those in which the drawing
 * thread never slept, so that it was trying to draw all the time.
 */
#ifndef GRTRACE_QUERY_FRAMES_BUSY_H
#define GRTRACE_QUERY_FRAMES_BUSY_H

#include "analysis/session/session.h"

struct grtrace_frame;

/* All zeros is a valid start. */
struct grtrace_busy_frames {
	/* For each frame in doubt, in order: how much more its thread may have rested. */
	int64_t *allowances_ns;
	size_t count;
};

/* @frames holds struct grtrace_frame. */
int grtrace_busy_frames_find(struct grtrace_busy_frames *busy, struct grtrace_spill *frames,
			     struct grtrace_session *session);
/* Takes the same frames in order, and makes the busy ones late. @cursor starts at 0. */
void grtrace_busy_frames_apply(const struct grtrace_busy_frames *busy, size_t *cursor,
			       struct grtrace_frame *frame);

#endif
