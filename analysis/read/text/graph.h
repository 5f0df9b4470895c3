/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The text of the function_graph tracer. Each column in braces has an option in tracefs.
 *
 *	{SECONDS |} {MICROSECONDS us |} {CPU)} {TASK-TID |} {FLAGS |} {DURATION us |} STEP
 *
 * STEP is indented by its depth. It is "NAME() {", "NAME();" for a call with no traced callees,
 * "}", or an event inside a C comment. trace-cmd prints the last two columns after its usual ones.
 */
#ifndef GRTRACE_READ_TEXT_GRAPH_H
#define GRTRACE_READ_TEXT_GRAPH_H

#include "analysis/read/calls.h"
#include "analysis/read/text/head.h"

#define GRTRACE_GRAPH_CPUS 1024

/* Without the column TASK-TID, only a line at each switch names a CPU's thread. Starts zeroed. */
struct grtrace_graph_threads {
	struct grtrace_graph_cpu {
		bool is_known;
		int32_t earlier_tid;
		struct grtrace_text_task task;
	} cpus[GRTRACE_GRAPH_CPUS];
};

/*
 * Returns the last two columns, or NULL if @line is no step. @threads is NULL unless the text is
 * known to be this tracer's. A line then needs more columns to be taken for a step.
 */
const char *grtrace_graph_head_parse(const char *line, struct grtrace_graph_threads *threads,
				     struct grtrace_text_head *head);
/* Both take the last two columns. This returns the text after the start of a comment, or NULL. */
const char *grtrace_graph_comment(const char *text);
/* This also reads what 'trace-cmd report' prints for the two events with -N or -R. */
bool grtrace_graph_step_parse(const char *text, struct grtrace_call_step *step);

#endif
