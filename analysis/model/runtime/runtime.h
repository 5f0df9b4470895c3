/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the hardware queues of all processes from the records of the ROCm runtime's log. */
#ifndef GRTRACE_MODEL_RUNTIME_RUNTIME_H
#define GRTRACE_MODEL_RUNTIME_RUNTIME_H

#include "analysis/model/runtime/hw_queue.h"
#include "analysis/read/log_record.h"

struct grtrace_runtime {
	/* Valid after grtrace_runtime_finish(), in order of first_ns. */
	struct grtrace_runtime_queue *queues;
	size_t nr_queues;
	/* Of all records. */
	int64_t first_ns;
	int64_t last_ns;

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
