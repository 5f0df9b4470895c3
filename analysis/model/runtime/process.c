// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/runtime/process.h"

#include "common/log.h"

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

int grtrace_runtime_identify(struct step *step, const struct grtrace_log_record *record)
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

void grtrace_runtime_forget_processes(struct grtrace_runtime_state *state)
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
