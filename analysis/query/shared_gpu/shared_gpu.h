/* SPDX-License-Identifier: GPL-2.0 */
/* How much time the processes on one GPU cost each other. grtrace-explain(1) has the method. */
#ifndef GRTRACE_QUERY_SHARED_GPU_SHARED_GPU_H
#define GRTRACE_QUERY_SHARED_GPU_SHARED_GPU_H

#include "analysis/model/table.h"
#include "analysis/session/session.h"

/* What the selected jobs of one process lost to another process, on one GPU. */
struct grtrace_shared_cost {
	/* A stream of each. */
	const struct grtrace_ring *victim;
	const struct grtrace_ring *culprit;
	/* For how long both executed. */
	int64_t overlap_ns;
	/* Without evidence that the two got in each other's way, the rest is not known. */
	bool is_known;
	/* How many jobs lost time, and their longer executions and later starts. */
	int64_t jobs;
	int64_t slower_ns;
	int64_t later_ns;
};

/* Time that one job lost to another process. Its length is estimated, and its place is a guess. */
struct grtrace_shared_loss {
	struct grtrace_interval time;
	/* Places in the session's phase list. */
	size_t job;
	size_t culprit;
};

/* All zeros is a valid start. */
struct grtrace_shared_gpus {
	/* The greatest first. */
	struct grtrace_shared_cost *costs;
	size_t nr_costs;
	/* Only if the session has phases: those of all jobs, by job and then by time. */
	struct grtrace_shared_loss *losses;
	size_t nr_losses;
};

/* With GRTRACE_LOAD_JOBS its memory does not grow with the jobs. Free it even if this fails. */
int grtrace_shared_gpus_make(struct grtrace_shared_gpus *shared, struct grtrace_session *session);
/* Scripts rely on these columns: add to them, change none. */
struct grtrace_table grtrace_shared_gpus_table(const struct grtrace_shared_gpus *shared);
void grtrace_shared_gpus_free(struct grtrace_shared_gpus *shared);

#endif
