// SPDX-License-Identifier: GPL-2.0
/* Finds the process and thread that wrote each record, and hands the record to its part. */
#include "analysis/model/runtime/runtime.h"

#include <errno.h>

#include "analysis/model/capacity.h"
#include "analysis/model/runtime/launch.h"
#include "analysis/model/runtime/queue.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

#define LABEL_MAX 256

/* What records say of their writer: a container, and in it a pid or else an origin. */
struct source_key {
	int64_t pid;
	/* The container and the origin, each terminated. What follows is no part of the key. */
	char labels[2 * LABEL_MAX];
};

struct source_node {
	struct source_key key;
	struct process_node *process;
	/* With no pid: several processes write here, so these records belong to none of them. */
	bool shared;
	UT_hash_handle hh;
};

static char *put_label(char *out, const char *label)
{
	if (label && *label)
		out = mempcpy(out, label, strnlen(label, LABEL_MAX - 1));
	*out = '\0';
	return out + 1;
}

static struct source_node *find_source(struct grtrace_runtime_state *state, int64_t pid,
				       const struct grtrace_log_record *record)
{
	const char *origin = pid == GRTRACE_UNKNOWN ? record->origin : NULL;
	struct source_key key;
	size_t len;

	key.pid = pid;
	len = put_label(put_label(key.labels, record->container), origin) - (char *)&key;
	return grtrace_hash_get(state->sources, key, &key, len);
}

static struct process_node *new_process(struct grtrace_runtime_state *state, int64_t pid)
{
	struct process_node *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->index = state->nr_processes++;
	process->pid = pid;
	process->next = state->processes;
	state->processes = process;
	return process;
}

/* In ROCm 3 and 4, the records with no pid belong to the only process that has given one. */
static struct process_node *new_sparse_process(struct grtrace_runtime_state *state,
					       const struct grtrace_log_record *record)
{
	struct source_node *rest = find_source(state, GRTRACE_UNKNOWN, record);

	if (!rest)
		return NULL;
	if (rest->process && rest->process->pid != GRTRACE_UNKNOWN) {
		rest->process = NULL;
		rest->shared = true;
	}
	if (rest->shared)
		return new_process(state, record->pid);
	if (rest->process)
		rest->process->pid = record->pid;
	else
		rest->process = new_process(state, record->pid);
	return rest->process;
}

static struct thread_node *find_thread(struct process_node *process, uint64_t id)
{
	return id ? grtrace_hash_get(process->threads, id, &id, sizeof(id)) : &process->no_thread;
}

/* Sets the step's process and thread. */
static int identify(struct step *step, const struct grtrace_log_record *record)
{
	struct source_node *source = find_source(step->state, record->pid, record);

	if (!source)
		return grtrace_fail_memory();
	if (!source->process)
		source->process = record->sparse_pid ? new_sparse_process(step->state, record) :
						       new_process(step->state, record->pid);
	step->process = source->process;
	if (step->process)
		step->process->pid_stated |= !record->pid_from_name;
	step->thread = step->process ? find_thread(step->process, record->thread) : NULL;
	return step->thread ? 0 : grtrace_fail_memory();
}

static void forget_processes(struct grtrace_runtime_state *state)
{
	while (state->processes) {
		struct process_node *process = state->processes;

		state->processes = process->next;
		GRTRACE_HASH_FREE(process->threads);
		HASH_CLEAR(hh, process->queues);
		free(process->commands);
		free(process);
	}
	GRTRACE_HASH_FREE(state->sources);
}

int grtrace_runtime_init(struct grtrace_runtime *runtime)
{
	*runtime = (struct grtrace_runtime){ .state = calloc(1, sizeof(*runtime->state)) };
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

	grtrace_message_parse(&step.message, record);
	if (step.message.type == GRTRACE_MESSAGE_OTHER)
		return 0;
	step.state = runtime->state;
	step.time_ns = record->time_ns;
	err = identify(&step, record);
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
	forget_processes(state);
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
		forget_processes(state);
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
