/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairs the entries and returns that the function_graph tracer records. Each call gives two events:
 * one with event->function when it is entered, which is no record and so has no row in a timeline,
 * and one with event->call when it returns.
 */
#ifndef GRTRACE_READ_CALLS_H
#define GRTRACE_READ_CALLS_H

#include "analysis/read/event.h"

#define GRTRACE_FUNCTION_MAX 128

/* Set fn and data in a zeroed one. */
struct grtrace_calls {
	grtrace_event_fn fn;
	void *data;

	struct grtrace_call_stack *stacks;
	/* Several threads' calls are mixed, and nothing tells them apart. */
	bool cannot_pair;
};

/* What one record of the tracer says. Its leaf, in text, both enters and returns. */
struct grtrace_call_step {
	bool enters, returns;
	/* Any measure of nesting that is larger for a callee, or GRTRACE_UNKNOWN. */
	int depth;
	int64_t duration_ns;
	/* Empty for a return that does not name its function. */
	char function[GRTRACE_FUNCTION_MAX];
};

/* @record gives the stamp, CPU and thread. */
int grtrace_calls_add(struct grtrace_calls *calls, const struct grtrace_event *record,
		      const struct grtrace_call_step *step);
/* Says which thread made the calls that @cpu has had so far with no thread. */
int grtrace_calls_name_thread(struct grtrace_calls *calls, int cpu, int64_t tid);
/* Passes on the calls that have not returned by @stamp_ns, the trace's end. */
int grtrace_calls_finish(struct grtrace_calls *calls, int64_t stamp_ns);
/* Forgets the open calls, and frees their memory. After lost events, any may have returned. */
void grtrace_calls_forget(struct grtrace_calls *calls);

#endif
