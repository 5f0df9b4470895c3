/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the jobs of a trace of any length in a fixed amount of memory, and gives them in order. */
#ifndef GRTRACE_MODEL_JOBS_JOB_STORE_H
#define GRTRACE_MODEL_JOBS_JOB_STORE_H

#include "analysis/model/jobs/trace.h"

#define GRTRACE_JOB_STORE_MEMORY (4 << 20)

struct grtrace_job_store {
	/* Feed it as any trace, without grtrace_trace_finish(). Its own list of jobs stays empty. */
	struct grtrace_trace trace;

	size_t memory;
	struct grtrace_spill *spill;
	bool merged;
};

/* @memory is in bytes. The store may not move. Free it even if this fails. */
int grtrace_job_store_init(struct grtrace_job_store *store, size_t memory);
/*
 * After the last input: each job once, in the order of their first steps. It can be repeated.
 * Without grtrace_job_store_init(), it gives the jobs of the finished trace.
 */
int grtrace_job_store_walk(struct grtrace_job_store *store, grtrace_job_fn fn, void *data);
/* The same in half the time, for a caller that reads neither inexact nor start_slack_ns. */
int grtrace_job_store_walk_times(struct grtrace_job_store *store, grtrace_job_fn fn, void *data);
void grtrace_job_store_free(struct grtrace_job_store *store);

#endif
