/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs the entries and returns of HIP's calls in one ROCm log. */
#ifndef GRTRACE_MODEL_RUNTIME_LOG_CALLS_H
#define GRTRACE_MODEL_RUNTIME_LOG_CALLS_H

#include "analysis/read/log_record.h"

struct grtrace_log_thread {
	/* As the log has it. */
	int64_t pid;
	/* Such as "HIP 0x7f01 [rank3]". */
	char name[120];
	/* From 1, and counted on from log to log. */
	int64_t number;
	/* The caller's. */
	bool builds_graph;
};

struct grtrace_log_call {
	const struct grtrace_log_thread *thread;
	const char *name;
	/* NULL if the entry, or the return, is missing or may be another call's. */
	const char *arguments;
	const char *result;
	int64_t from_ns;
	/* Unknown unless it has both. */
	int64_t to_ns;
};

/* The caller fills in the first two, and zeroes the rest. */
struct grtrace_log_calls {
	void (*fn)(void *data, const struct grtrace_log_call *call);
	void *data;

	struct grtrace_log_caller *callers;
	int64_t nr_threads;
};

/* Returns NULL, having said why, if there is no memory. It lasts until the log's end. */
struct grtrace_log_thread *grtrace_log_calls_thread(struct grtrace_log_calls *calls,
						    const struct grtrace_log_record *record);
/* For a record of that thread that has a time, and is an entry or a return. */
int grtrace_log_calls_add(struct grtrace_log_calls *calls, struct grtrace_log_thread *thread,
			  const struct grtrace_log_record *record);
/* After each log, whatever came of it. */
void grtrace_log_calls_end(struct grtrace_log_calls *calls);

#endif
