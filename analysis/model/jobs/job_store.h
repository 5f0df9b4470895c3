/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the jobs of a trace of any length in a fixed amount of memory, and gives them in order. */
#ifndef GRTRACE_MODEL_JOBS_JOB_STORE_H
#define GRTRACE_MODEL_JOBS_JOB_STORE_H

#include "analysis/model/jobs/trace.h"

#define GRTRACE_JOB_STORE_MEMORY (4 << 20)

struct grtrace_job_store {
	/* Events are added to this. */
	struct grtrace_trace trace;

	size_t memory;
	struct grtrace_spill *spill;
	bool merged;
	struct grtrace_job *held;
};

/* @memory is in bytes. The store may not move. Free it even if this fails. */
int grtrace_job_store_init(struct grtrace_job_store *store, size_t memory);
/* After the last input: takes all the jobs into memory, and lists them in the trace. */
int grtrace_job_store_hold(struct grtrace_job_store *store);
/* After the last input: each job once, in the order of their first steps. It can be repeated. */
int grtrace_job_store_walk(struct grtrace_job_store *store, grtrace_job_fn fn, void *data);
/* The same in half the time, for a caller that reads neither inexact nor start_slack_ns. */
int grtrace_job_store_walk_times(struct grtrace_job_store *store, grtrace_job_fn fn, void *data);
void grtrace_job_store_free(struct grtrace_job_store *store);

#endif
