/* SPDX-License-Identifier: GPL-2.0 */
/* Divides one frame's time between its threads, its jobs and the wait for its flip. */
#ifndef GRTRACE_QUERY_FRAMES_PARTS_H
#define GRTRACE_QUERY_FRAMES_PARTS_H

#include "analysis/query/explain/causes.h"
#include "analysis/query/frames/frames.h"
#include "analysis/query/threads/thread_time.h"

/* The sum of a frame's time that one thread, or one job, spent in one way. */
struct grtrace_frame_part {
	enum grtrace_frame_side {
		GRTRACE_SIDE_CPU,
		GRTRACE_SIDE_GPU,
		GRTRACE_SIDE_DISPLAY,
	} side;
	/* An enum grtrace_idle_reason on the CPU's side, and an enum grtrace_reason on the GPU's. */
	int reason;
	int64_t duration_ns;
	/* Whose time it is, and who preempted, woke or delayed it. A job's owner has no tid. */
	struct grtrace_task who, by;
	/* On the GPU's side. It points into the frame. */
	const struct grtrace_job *job;
	char marker[128];
};

/* All zeros is a valid start. The longest comes first, and they add up to the frame's time. */
struct grtrace_frame_parts {
	struct grtrace_frame_part *list;
	size_t count;
};

/*
 * There are none if @frame has no job. A job that is not among @causes, which may be NULL, is one
 * part with the reason unknown. Needs GRTRACE_LOAD_FOR_THREAD_TIME. Free the list even if this
 * fails.
 */
int grtrace_frame_parts_make(struct grtrace_frame_parts *parts, struct grtrace_session *session,
			     const struct grtrace_frame *frame,
			     const struct grtrace_causes *causes);

#endif
