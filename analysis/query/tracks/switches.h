/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every CPU ran, as context switches and wake-ups in time order. A viewer that knows these
 * events draws CPUs and threads' states by itself.
 */
#ifndef GRTRACE_QUERY_TRACKS_SWITCHES_H
#define GRTRACE_QUERY_TRACKS_SWITCHES_H

#include "analysis/session/session.h"

struct grtrace_switch {
	/* On CLOCK_MONOTONIC. */
	int64_t time_ns;
	int cpu;
	/* The first task wakes the second, which does not get the CPU yet. */
	bool is_wakeup;
	/* What becomes of the first task. */
	enum grtrace_thread_state state;
	/* No task has a CPU that is idle, or of which nothing is known. */
	struct grtrace_task from;
	struct grtrace_task to;
};

typedef int (*grtrace_switch_fn)(void *data, const struct grtrace_switch *event);

/*
 * Those of the selected time, whichever processes are selected. If threads get a CPU more than
 * @runs_max times, it gives nothing, and returns -E2BIG without a message.
 */
int grtrace_switches_walk(const struct grtrace_session *session, int64_t runs_max,
			  grtrace_switch_fn fn, void *data);

#endif
