/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The columns that begin each line of a trace's text.
 *
 *	TASK-TID (TGID) [CPU] FLAGS SECONDS.FRACTION:	tracefs; TGID and FLAGS may be missing
 *	INSTANCE: TASK-TID [CPU] SECONDS.FRACTION:	trace-cmd report
 *	TASK TGID/TID [CPU] SECONDS.FRACTION:		perf script; TGID may be missing
 */
#ifndef GRTRACE_READ_TEXT_HEAD_H
#define GRTRACE_READ_TEXT_HEAD_H

#include "analysis/read/event.h"

struct grtrace_text_task {
	/* Empty if unknown. */
	char comm[GRTRACE_COMM_LEN];
	int64_t tgid;
};

/* Sets the event's stamp, CPU and thread. Returns what follows, or NULL if it is no record. */
char *grtrace_text_head(char *line, struct grtrace_event *event, struct grtrace_text_task *task);

#endif
