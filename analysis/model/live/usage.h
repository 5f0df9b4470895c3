/* SPDX-License-Identifier: GPL-2.0 */
/* What rings and processes did between two snapshots, or in all the time up to one. */
#ifndef GRTRACE_MODEL_LIVE_USAGE_H
#define GRTRACE_MODEL_LIVE_USAGE_H

#include <stdbool.h>

#include "analysis/read/snapshot.h"

/* Each is GRTRACE_UNKNOWN if there was no time, or no job, to take it from. */
enum grtrace_figure {
	GRTRACE_USAGE_JOBS,
	GRTRACE_USAGE_FAILED,
	/* These two are in hundredths. */
	GRTRACE_USAGE_JOBS_PER_S,
	GRTRACE_USAGE_DEPTH_MEAN,
	GRTRACE_USAGE_IN_FLIGHT,
	GRTRACE_USAGE_BUSY_NS,
	GRTRACE_USAGE_BASIS_POINTS,
	GRTRACE_USAGE_MEAN_NS,
	/* The middle of a bucket, and so within an eighth of the true value. */
	GRTRACE_USAGE_P50_NS,
	GRTRACE_USAGE_P90_NS,
	GRTRACE_USAGE_P99_NS,
	GRTRACE_USAGE_MAX_NS,
	GRTRACE_NR_USAGE_FIGURES,
};

struct grtrace_usage_row {
	/* Both are the later snapshot's. A process's ring is NULL if it has gone. */
	const struct grtrace_counters *counters;
	const struct grtrace_counters *ring;
	int64_t figures[GRTRACE_NR_USAGE_FIGURES];
	/* GRTRACE_USAGE_MAX_NS comes from a bucket. */
	bool max_estimated;
	/* In the row's time, these figures are only upper bounds. */
	bool busy_at_most;
	bool latency_at_most;
};

struct grtrace_usage_list {
	struct grtrace_usage_row *rows;
	size_t count;
	/* Once it is sorted, so many at its end had no job. */
	size_t nr_idle;
};

struct grtrace_usage {
	/* For how long the hooks were attached. */
	int64_t span_ns;
	/* Jobs that the core had no room for, and that are in no row. */
	int64_t overflowed;
	/* Jobs that count for their rings, and for no process. */
	int64_t unattributed;
	/* Times that the core had no room for a process that uses KFD. */
	int64_t kfd_overflowed;
	struct grtrace_usage_list rings;
	struct grtrace_usage_list processes;
};

enum grtrace_usage_order {
	GRTRACE_BY_UTIL,
	GRTRACE_BY_JOBS,
	GRTRACE_BY_DEPTH,
	GRTRACE_BY_LATENCY,
	GRTRACE_BY_ID,
};

/* Ended by NULL. */
extern const char *const grtrace_usage_order_names[];

/* @before may be NULL. The result points into @after, and is sorted by id. */
int grtrace_usage_init(struct grtrace_usage *usage, const struct grtrace_snapshot *before,
		       const struct grtrace_snapshot *after);
void grtrace_usage_sort(struct grtrace_usage *usage, enum grtrace_usage_order order);
void grtrace_usage_free(struct grtrace_usage *usage);

#endif
