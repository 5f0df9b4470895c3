/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Some drivers, such as virtio-gpu, notice a job's end in a worker thread. While that worker is
 * preempted, a job that is over still seems to execute. This finds the frames that were delayed so.
 */
#ifndef GRTRACE_QUERY_FRAMES_LATE_SIGNAL_H
#define GRTRACE_QUERY_FRAMES_LATE_SIGNAL_H

#include "analysis/session/session.h"

struct grtrace_frame;

/* The thread that signalled a job's fence. */
struct grtrace_signaller {
	/* Its tid is 0 if there is none. */
	struct grtrace_task thread;
	/* From when it last became runnable, or from the job's start, until the job's end. */
	struct grtrace_interval awake;
	/* The part of that time in which it was preempted. */
	int64_t preempted_ns;
};

/* All zeros is a valid start. */
struct grtrace_late_signals {
	/* For each frame whose job seems to have executed for long, in order. */
	struct grtrace_signaller *signallers;
	size_t count;
};

/* @frames holds struct grtrace_frame. */
int grtrace_late_signals_find(struct grtrace_late_signals *signals, struct grtrace_spill *frames,
			      struct grtrace_session *session);
/* Takes the same frames in order, and gives each its preempted signaller. @cursor starts at 0. */
void grtrace_late_signals_apply(const struct grtrace_late_signals *signals, size_t *cursor,
				struct grtrace_frame *frame);

#endif
