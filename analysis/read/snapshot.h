/* SPDX-License-Identifier: GPL-2.0 */
/* The core's statistics at one moment, from the text of its files (grtrace-stats(1)). */
#ifndef GRTRACE_READ_SNAPSHOT_H
#define GRTRACE_READ_SNAPSHOT_H

#include <stddef.h>
#include <stdint.h>

#include "grtrace_kfd.h"

#define GRTRACE_TRIGGER_NAME_LEN 24

enum grtrace_total {
	GRTRACE_TOTAL_TIME_NS,
	GRTRACE_TOTAL_ATTACHED,
	GRTRACE_TOTAL_OBSERVED_NS,
	GRTRACE_TOTAL_SEEN,
	GRTRACE_TOTAL_WRITTEN,
	GRTRACE_TOTAL_FILTERED,
	GRTRACE_TOTAL_SAMPLED_OUT,
	GRTRACE_TOTAL_RATE_LIMITED,
	GRTRACE_TOTAL_OVERFLOWED,
	GRTRACE_TOTAL_ABANDONED,
	GRTRACE_TOTAL_IN_FLIGHT,
	GRTRACE_TOTAL_KEPT_FAILED,
	GRTRACE_TOTAL_LOST_EVENTS,
	GRTRACE_TOTAL_EVENTS_RATE_LIMITED,
	GRTRACE_TOTAL_UNATTRIBUTED,
	GRTRACE_NR_TOTALS,
};

/* Their keys in the file "stats". */
extern const char *const grtrace_total_names[GRTRACE_NR_TOTALS];

/* Jobs with low_ns <= latency < high_ns. */
struct grtrace_bucket {
	uint64_t low_ns;
	uint64_t high_ns;
	uint64_t count;
};

/* A ring, or a process on a ring. Two sums can pass 2^64, and count how often they did. */
struct grtrace_counters {
	int64_t ring_id;
	/* Unknown for a ring. */
	int64_t pid;
	uint64_t generation;
	uint64_t time_ns;
	uint64_t jobs;
	uint64_t failed;
	uint64_t depth;
	uint64_t depth_ns;
	uint64_t depth_wraps;
	uint64_t busy_ns;
	/* 1 if that is an upper bound, and the last time at which it gained only a bound. */
	uint64_t busy_at_most;
	uint64_t busy_bound_ns;
	/* The same for the latencies. */
	uint64_t latency_at_most;
	uint64_t latency_bound_ns;
	uint64_t latency_count;
	uint64_t latency_sum_ns;
	uint64_t latency_wraps;
	uint64_t latency_max_ns;
	/* In rising order. */
	struct grtrace_bucket *buckets;
	size_t nr_buckets;
	char engine[16];
	char device[GRTRACE_DEVICE_LEN];
	char ring[GRTRACE_RING_LEN];
	char comm[GRTRACE_COMM_LEN];
};

/* Sorted by ring, pid and generation. */
struct grtrace_counters_list {
	struct grtrace_counters *items;
	size_t count;
};

struct grtrace_event_count {
	char name[48];
	uint64_t count;
};

struct grtrace_kfd_counts {
	uint64_t queues_created;
	uint64_t faults;
	uint64_t evicted_processes;
	uint64_t overflowed;
	struct grtrace_kfd_trigger_counts {
		const char *trigger;
		uint64_t evictions;
		uint64_t evicted_ns;
	} triggers[GRTRACE_KFD_NR_TRIGGERS];
};

/* A process that has had an eviction or a fault. */
struct grtrace_kfd_counters {
	int64_t pid;
	uint64_t generation;
	uint64_t exited;
	uint64_t evictions;
	uint64_t evicted_ns;
	uint64_t faults;
	uint64_t evicted;
	char trigger[GRTRACE_TRIGGER_NAME_LEN];
	char comm[GRTRACE_COMM_LEN];
};

struct grtrace_snapshot {
	uint64_t totals[GRTRACE_NR_TOTALS];
	struct grtrace_counters_list rings;
	struct grtrace_counters_list processes;
	struct grtrace_event_count *events;
	size_t nr_events;
	/* Timeouts, resets, faults and Xid errors, by the name of their kind. */
	struct grtrace_event_count *errors;
	size_t nr_errors;
	/* 0 if there has been none. */
	uint64_t last_xid;
	struct grtrace_kfd_counts kfd;
	struct grtrace_kfd_counters *kfd_processes;
	size_t nr_kfd_processes;
};

/* Returns a file's text, which the caller frees; or NULL with errno set, having said why. */
typedef char *(*grtrace_file_fn)(const char *name);

/* Says why it fails, and then leaves nothing to free. */
int grtrace_snapshot_read(struct grtrace_snapshot *snapshot, grtrace_file_fn read_file);
void grtrace_snapshot_free(struct grtrace_snapshot *snapshot);

/* The same run of counts as @like, or NULL if that has begun since. */
const struct grtrace_counters *grtrace_counters_find(const struct grtrace_counters_list *list,
						     const struct grtrace_counters *like);
const struct grtrace_counters *grtrace_snapshot_ring(const struct grtrace_snapshot *snapshot,
						     int64_t ring_id);

#endif
