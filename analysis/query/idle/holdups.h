/* SPDX-License-Identifier: GPL-2.0 */
/* Divides a gap by what held up its job once that was submitted. Memory is flat. */
#ifndef GRTRACE_QUERY_IDLE_HOLDUPS_H
#define GRTRACE_QUERY_IDLE_HOLDUPS_H

#include "analysis/query/idle/gaps.h"
#include "analysis/query/threads/thread_time.h"

/* A part of a gap. Any of it that lies before the job's submission is left to the thread. */
struct grtrace_holdup {
	const struct grtrace_gap *gap;
	struct grtrace_interval time;
	/* Launch, dependency, evicted or unknown. */
	enum grtrace_idle_reason reason;
	/* For a dependency: the process whose job was waited for, if the trace has that job. */
	struct grtrace_task by;
	/* For a launch: when a slow launch call returned, or 0. */
	int64_t launched_ns;
};

/* The holdup lasts as long as the call. */
typedef int (*grtrace_holdup_fn)(void *data, const struct grtrace_holdup *holdup);

/* The holdups cover exactly the gaps of grtrace_gaps_walk(), in no order. */
int grtrace_holdups_walk(struct grtrace_session *session, const struct grtrace_measured *measured,
			 grtrace_holdup_fn fn, void *data);

#endif
