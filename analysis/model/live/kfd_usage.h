/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that use KFD: their queues from the driver's list, and their counts from the core. */
#ifndef GRTRACE_MODEL_LIVE_KFD_USAGE_H
#define GRTRACE_MODEL_LIVE_KFD_USAGE_H

#include "analysis/model/live/coverage.h"
#include "analysis/read/snapshot.h"

struct grtrace_kfd_usage_row {
	int64_t pid;
	/* Unknown if the pid is. */
	int64_t queues;
	/* Between the snapshots. */
	int64_t evictions;
	int64_t evicted_ns;
	int64_t faults;
	/* Up to the later snapshot. */
	int64_t evictions_total;
	bool exited;
	/* The trigger of an eviction that has not ended, or empty. */
	char evicted_by[GRTRACE_TRIGGER_NAME_LEN];
	char comm[GRTRACE_COMM_LEN];
};

struct grtrace_kfd_usage {
	/* The longest evicted come first. */
	struct grtrace_kfd_usage_row *rows;
	size_t count;
	/* So many at the end have no queue, and nothing happened to them. */
	size_t nr_idle;
};

/* @before may be NULL. Find @coverage after @after was read. Any earlier rows are freed. */
int grtrace_kfd_usage_fill(struct grtrace_kfd_usage *usage, const struct grtrace_snapshot *before,
			   const struct grtrace_snapshot *after,
			   const struct grtrace_coverage *coverage);
void grtrace_kfd_usage_free(struct grtrace_kfd_usage *usage);

#endif
