/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The columns that come before the event on a line of trace text. Those in braces may be missing.
 *
 *	TASK-TID {(TGID)} [CPU] {FLAGS} SECONDS:			tracefs
 *	{INSTANCE:} TASK-TID [CPU] {FLAGS} SECONDS: {(+DELTA)}		trace-cmd report
 *	{TASK} {{TGID/}TID} {[CPU]} {MODE} {DATE} SECONDS: {PERIOD} SYSTEM:	perf script
 *	TASK TID CPU SECONDS: {PERIOD} SYSTEM:				perf script -L
 *	TASK-TID CPUFLAGS MICROSECONDSus:				the latency format
 *	TASK-TID CPUFLAGS SECONDS:					trace-cmd report -l
 *	TASK TID CPU FLAGS COUNT INDEX [STAMP] TIME (+DELTA):		the verbose latency format
 *
 * graph.h has the columns of the function_graph tracer.
 */
#ifndef GRTRACE_READ_TEXT_HEAD_H
#define GRTRACE_READ_TEXT_HEAD_H

#include "analysis/read/event.h"

enum grtrace_text_style { GRTRACE_TEXT_FTRACE, GRTRACE_TEXT_PERF, GRTRACE_TEXT_GRAPH };

/* A number is GRTRACE_UNKNOWN, and the name empty, if the line has no such column. */
struct grtrace_text_task {
	int32_t tid;
	int32_t tgid;
	char comm[GRTRACE_COMM_LEN];
};

struct grtrace_text_head {
	int64_t stamp_ns;
	struct grtrace_text_task task;
	int32_t cpu;
	/* For function_graph: the thread that earlier lines of this CPU turn out to be from. */
	int32_t earlier_tid;
	enum grtrace_text_style style;
	bool in_ticks;
	/* The line has a column of flags, and that shows no interrupt. */
	bool in_task;
	/* Where the column "SECONDS:" begins on the line, or 0. */
	uint16_t seconds_at;
};

/* Returns the event's name and text, or NULL if @line has none of these layouts. */
const char *grtrace_text_head_parse(const char *line, struct grtrace_text_head *head);

/* Reads "TASK-TID", with any blanks around it, from the text between @start and @end. */
void grtrace_text_task_parse(const char *start, const char *end, struct grtrace_text_task *task);

#endif
