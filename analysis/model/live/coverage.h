/* SPDX-License-Identifier: GPL-2.0 */
/* What the core's statistics do not tell: the work that they miss, and what buffers have lost. */
#ifndef GRTRACE_MODEL_LIVE_COVERAGE_H
#define GRTRACE_MODEL_LIVE_COVERAGE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grtrace_abi.h"

/* Where the counts of evictions and errors come from. */
enum grtrace_count_source {
	GRTRACE_COUNTS_KFD,
	GRTRACE_COUNTS_AMDGPU,
	GRTRACE_COUNTS_XID,
	GRTRACE_NR_COUNT_SOURCES,
};

/* A process, or one of its contexts, that has KFD queues. */
struct grtrace_queue_owner {
	int64_t pid;
	int64_t queues;
	/* The driver lists a process for a moment after its exit. */
	bool exiting;
	/* Empty in a PID namespace. */
	char comm[GRTRACE_COMM_LEN];
};

struct grtrace_coverage {
	/* User-mode queues. */
	int64_t kfd_queues;
	struct grtrace_queue_owner *owners;
	size_t nr_owners;
	bool has_nvidia;
	/* The source's driver is loaded, and some of its hooks are missing. */
	bool incomplete[GRTRACE_NR_COUNT_SOURCES];
	/* Drivers that are there and cannot be traced, with commas between their names. */
	int64_t nr_untraced;
	char untraced[256];
};

/* A trace buffer in which one of our events is enabled. */
struct grtrace_listener {
	/* Empty for the top one. */
	char instance[NAME_MAX + 1];
	int64_t held;
	int64_t lost;
};

struct grtrace_listeners {
	bool known;
	struct grtrace_listener *items;
	size_t count;
	int64_t lost;
};

#endif
