/* SPDX-License-Identifier: GPL-2.0 */
/* Decides whether the CPU or the GPU made a frame late, given the process that drew it. */
#ifndef GRTRACE_QUERY_FRAMES_BOUND_H
#define GRTRACE_QUERY_FRAMES_BOUND_H

#include "analysis/query/frames/drawer.h"
#include "analysis/query/frames/frames.h"

/*
 * Sets the frame's jobs, and its bound if it is late. If the rhythm of flips did not show it to be
 * late and the job does, this raises missed_vblanks. With @only_awaited, the process's other jobs
 * may be for other displays, and do not count where a worker waited for one.
 */
void grtrace_bound_decide(struct grtrace_frame *frame, struct grtrace_drawer *drawer,
			  struct grtrace_recent *recent, bool only_awaited);
/* Whether the late frame's job was submitted just after a job of @other that was itself late. */
bool grtrace_bound_may_follow(const struct grtrace_frame *frame,
			      const struct grtrace_drawer *other);

#endif
