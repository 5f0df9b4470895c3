// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/runtime/runtime.h"

#include <errno.h>

#include "analysis/model/capacity.h"
#include "analysis/model/runtime/launch.h"
#include "analysis/model/runtime/process.h"
#include "analysis/model/runtime/queue.h"
#include "analysis/model/runtime/tally.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

int grtrace_runtime_init(struct grtrace_runtime *runtime)
{
	*runtime = (struct grtrace_runtime){
		.first_ns = GRTRACE_UNKNOWN,
		.last_ns = GRTRACE_UNKNOWN,
		.state = calloc(1, sizeof(*runtime->state)),
	};
	return runtime->state ? 0 : grtrace_fail_memory();
}

static int add_barrier(struct step *step)
{
	struct queue_node *node = grtrace_runtime_queue_of_packet(step);

	if (!node)
		return -ENOMEM;
	node->queue.barriers++;
	return 0;
}

static int take_step(struct step *step)
{
	switch (step->message.type) {
	case GRTRACE_MESSAGE_REQUESTED:
	case GRTRACE_MESSAGE_CREATED:
	case GRTRACE_MESSAGE_ACQUIRED:
	case GRTRACE_MESSAGE_REUSED:
	case GRTRACE_MESSAGE_RELEASED:
	case GRTRACE_MESSAGE_DELETED:
		return grtrace_runtime_queue_step(step);
	case GRTRACE_MESSAGE_BARRIER:
		return add_barrier(step);
	default:
		return grtrace_runtime_launch_step(step);
	}
}

int grtrace_runtime_add(void *data, const struct grtrace_log_record *record)
{
	struct grtrace_runtime *runtime = data;
	struct step step;
	int err;

	grtrace_runtime_widen(&runtime->first_ns, &runtime->last_ns, record->time_ns);
	grtrace_message_parse(&step.message, record);
	if (step.message.type == GRTRACE_MESSAGE_OTHER)
		return 0;
	step.state = runtime->state;
	step.time_ns = record->time_ns;
	err = grtrace_runtime_identify(&step, record);
	if (!err)
		err = take_step(&step);
	if (!err)
		err = grtrace_capacity_check(GRTRACE_CAPACITY_PROCESSES, step.state->nr_processes);
	return err ? err : grtrace_capacity_check(GRTRACE_CAPACITY_QUEUES, step.state->nr_queues);
}

int grtrace_runtime_end_input(struct grtrace_runtime *runtime)
{
	struct grtrace_runtime_state *state = runtime->state;
	int err = 0;

	for (struct process_node *each = state->processes; each && !err; each = each->next)
		err = grtrace_runtime_launch_flush(state, each);
	while (state->nr_closed < state->nr_queues)
		grtrace_runtime_queue_close(state->queues[state->nr_closed++]);
	grtrace_runtime_forget_processes(state);
	return err;
}

/* An unknown time comes last. */
static int by_first(const void *left, const void *right)
{
	const struct queue_node *a = *(void *const *)left, *b = *(void *const *)right;

	return GRTRACE_COMPARE((uint64_t)a->queue.first_ns, (uint64_t)b->queue.first_ns) ?:
		       GRTRACE_COMPARE(a->index, b->index);
}

int grtrace_runtime_finish(struct grtrace_runtime *runtime)
{
	struct grtrace_runtime_state *state = runtime->state;
	int err = grtrace_runtime_end_input(runtime);

	grtrace_array_sort(state->queues, state->nr_queues, by_first);
	for (size_t i = 0; !err && i < state->nr_queues; i++)
		err = grtrace_runtime_tally_finish(state->queues[i]) ?:
			      grtrace_array_push(runtime->queues, runtime->nr_queues,
						 state->queues[i]->queue);
	return err;
}

void grtrace_runtime_free(struct grtrace_runtime *runtime)
{
	struct grtrace_runtime_state *state = runtime->state;

	if (state) {
		grtrace_runtime_forget_processes(state);
		for (size_t i = 0; i < state->nr_queues; i++) {
			GRTRACE_HASH_FREE(state->queues[i]->tallies);
			free(state->queues[i]->queue.kernels);
			free(state->queues[i]);
		}
		free(state->queues);
		GRTRACE_HASH_FREE(state->names);
	}
	free(state);
	free(runtime->queues);
	*runtime = (struct grtrace_runtime){};
}
