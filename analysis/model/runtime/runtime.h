/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the hardware queues of all processes from the records of the ROCm runtime's log. */
#ifndef GRTRACE_MODEL_RUNTIME_RUNTIME_H
#define GRTRACE_MODEL_RUNTIME_RUNTIME_H

#include "analysis/read/log_record.h"

/* The dispatches of one kernel on one queue. */
struct grtrace_kernel_tally {
	/* Empty if the log gave none. It lasts until grtrace_runtime_free(). */
	char *name;
	int64_t dispatches;
	/* As in its queue, of launches with this name or none. */
	bool more_dispatches;
	/* Of the first dispatch that gave them; 0 if none did. */
	uint32_t grid[3];
	uint32_t workgroup[3];
	/* Another dispatch had another grid or workgroup. */
	bool sizes_vary;
	/* From enqueue to dispatch, where both were logged. With none, the sum and max are 0. */
	int64_t nr_latencies;
	int64_t latency_sum_ns;
	int64_t latency_max_ns;
};

/* A hardware queue as the log tells of it. Times and counts may be unknown. */
struct grtrace_runtime_queue {
	/* Equal for queues of one process, even if its pid is unknown or is another's too. */
	int process;
	int64_t pid;
	/* If not, the pid is a number in the file's name, which may be something else. */
	bool pid_stated;
	/* The ring, or the hsa_queue_t in older releases; 0 for launches with no known queue. */
	uint64_t address;
	/* The hsa_queue_t, if the log gives both; else 0. */
	uint64_t handle;
	int64_t size_packets;
	int64_t priority;
	int64_t requested_ns;
	int64_t created_ns;
	int64_t destroyed_ns;
	/* Of the records that name it. */
	int64_t first_ns;
	int64_t last_ns;
	/* How often it was given to a stream, and the most streams that held it at once. */
	int64_t acquires;
	int64_t most_sharers;
	/* Unknown, rather than 0, unless the log would have shown them under this address. */
	int64_t dispatches;
	int64_t barriers;
	/* Some launches with no known queue may be its own. */
	bool more_dispatches;
	/* The most dispatched first. */
	struct grtrace_kernel_tally *kernels;
	size_t nr_kernels;
};

struct grtrace_runtime {
	/* Valid after grtrace_runtime_finish(), in order of first_ns. */
	struct grtrace_runtime_queue *queues;
	size_t nr_queues;

	struct grtrace_runtime_state *state;
};

int grtrace_runtime_init(struct grtrace_runtime *runtime);
/* A grtrace_log_fn. */
int grtrace_runtime_add(void *runtime, const struct grtrace_log_record *record);
/* Between files: the next one's processes are other processes, whatever their pids. */
int grtrace_runtime_end_input(struct grtrace_runtime *runtime);
int grtrace_runtime_finish(struct grtrace_runtime *runtime);
void grtrace_runtime_free(struct grtrace_runtime *runtime);

#endif
