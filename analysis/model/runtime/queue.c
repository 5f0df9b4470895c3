// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/runtime/queue.h"

#include <errno.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

static struct queue_node *new_queue(struct grtrace_runtime_state *state,
				    struct process_node *process, uint64_t address)
{
	struct queue_node *node = calloc(1, sizeof(*node));

	if (!node) {
		grtrace_fail_memory();
		return NULL;
	}
	if (grtrace_array_push(state->queues, state->nr_queues, node)) {
		free(node);
		return NULL;
	}
	node->queue = (struct grtrace_runtime_queue){
		.process = process->index,
		.address = address,
		.size_packets = GRTRACE_UNKNOWN,
		.priority = GRTRACE_UNKNOWN,
		.requested_ns = GRTRACE_UNKNOWN,
		.created_ns = GRTRACE_UNKNOWN,
		.destroyed_ns = GRTRACE_UNKNOWN,
		.first_ns = GRTRACE_UNKNOWN,
		.last_ns = GRTRACE_UNKNOWN,
		.acquires = GRTRACE_UNKNOWN,
		.most_sharers = GRTRACE_UNKNOWN,
	};
	node->process = process;
	node->index = state->nr_queues;
	return node;
}

static void widen(struct grtrace_runtime_queue *queue, int64_t time_ns)
{
	if (time_ns >= 0 && (queue->first_ns < 0 || time_ns < queue->first_ns))
		queue->first_ns = time_ns;
	queue->last_ns = MAX(queue->last_ns, time_ns);
}

static void retire(struct queue_node *node)
{
	struct process_node *process = node->process;

	if (node->deleted)
		return;
	node->deleted = true;
	process->nr_live--;
	process->sole = NULL;
	if (process->nr_live != 1)
		return;
	for (node = process->queues; node && !process->sole; node = node->hh.next) {
		if (!node->deleted)
			process->sole = node;
	}
}

static bool is_another(const struct queue_node *node, const struct grtrace_message *message)
{
	/* ROCm 3 and 4 log each deletion twice. */
	if (node->deleted)
		return message->type != GRTRACE_MESSAGE_DELETED;
	if (message->handle && node->queue.handle && message->handle != node->queue.handle)
		return true;
	return message->type == GRTRACE_MESSAGE_CREATED;
}

static struct queue_node *find_queue(struct step *step)
{
	const struct grtrace_message *message = &step->message;
	struct process_node *process = step->process;
	struct queue_node *node;

	HASH_FIND(hh, process->queues, &message->address, sizeof(message->address), node);
	if (node && is_another(node, message)) {
		/* With its deletion unseen, it may be another process's, and in use. */
		if (!node->deleted)
			process->from_start = false;
		retire(node);
		HASH_DELETE(hh, process->queues, node);
		node = NULL;
	}
	if (!node) {
		node = new_queue(step->state, process, message->address);
		if (!node)
			return NULL;
		HASH_ADD(hh, process->queues, queue.address, sizeof(message->address), node);
		if (!node->hh.tbl) {
			grtrace_fail_memory();
			return NULL;
		}
		process->sole = process->nr_live++ ? NULL : node;
	}
	if (message->handle)
		node->queue.handle = message->handle;
	widen(&node->queue, step->time_ns);
	return node;
}

static void request(struct step *step)
{
	struct thread_node *thread = step->thread;

	if (step->message.first_request && !step->process->queues)
		step->process->from_start = true;
	step->process->open_requests++;
	/* With no thread to go by, requests that overlap cannot be told apart. */
	thread->open_requests = thread->id ? 1 : thread->open_requests + 1;
	thread->requested_ns = thread->open_requests == 1 ? step->time_ns : GRTRACE_UNKNOWN;
}

/* Returns the time of the request that the step answers. */
static int64_t answer(struct step *step)
{
	struct thread_node *thread = step->thread;

	if (!thread->open_requests)
		return GRTRACE_UNKNOWN;
	thread->open_requests--;
	step->process->open_requests--;
	return thread->requested_ns <= step->time_ns ? thread->requested_ns : GRTRACE_UNKNOWN;
}

static void acquire(struct grtrace_runtime_queue *queue, int64_t sharers)
{
	queue->acquires = queue->acquires < 0 ? 1 : queue->acquires + 1;
	queue->most_sharers = MAX(queue->most_sharers, sharers);
}

int grtrace_runtime_queue_step(struct step *step)
{
	const struct grtrace_message *message = &step->message;
	int64_t requested_ns = GRTRACE_UNKNOWN;
	struct queue_node *node;

	if (message->type == GRTRACE_MESSAGE_REQUESTED)
		request(step);
	if (message->type == GRTRACE_MESSAGE_CREATED || message->type == GRTRACE_MESSAGE_REUSED)
		requested_ns = answer(step);
	if (!message->address)
		return 0;
	node = find_queue(step);
	if (!node)
		return -ENOMEM;

	switch (message->type) {
	case GRTRACE_MESSAGE_CREATED:
		node->queue.requested_ns = requested_ns;
		node->queue.created_ns = step->time_ns;
		node->queue.size_packets = message->size_packets;
		node->queue.priority = message->priority;
		/* Not every release, nor every kind of queue, logs the first acquire. */
		acquire(&node->queue, 1);
		node->created = node->fresh = true;
		break;
	case GRTRACE_MESSAGE_ACQUIRED:
		/* It ends a request, whose "created" line may be missing. */
		if (!node->fresh) {
			answer(step);
			acquire(&node->queue, message->sharers);
		}
		node->fresh = false;
		break;
	case GRTRACE_MESSAGE_REUSED:
		acquire(&node->queue, message->sharers);
		break;
	case GRTRACE_MESSAGE_RELEASED:
		if (message->sharers >= 0)
			node->queue.most_sharers =
				MAX(node->queue.most_sharers, message->sharers + 1);
		break;
	default:
		if (!node->deleted)
			node->queue.destroyed_ns = step->time_ns;
		retire(node);
	}
	return 0;
}

static struct queue_node *unplaced_queue(struct grtrace_runtime_state *state,
					 struct process_node *process)
{
	if (!process->unplaced)
		process->unplaced = new_queue(state, process, 0);
	return process->unplaced;
}

struct queue_node *grtrace_runtime_queue_of_packet(struct step *step)
{
	struct queue_node *node = step->message.address ?
					  find_queue(step) :
					  unplaced_queue(step->state, step->process);

	if (!node)
		return NULL;
	node->has_packets = true;
	if (node->created || node->queue.handle)
		step->process->packets_match = true;
	return node;
}

struct queue_node *grtrace_runtime_queue_certain(const struct process_node *process)
{
	return process->from_start && !process->open_requests ? process->sole : NULL;
}

static bool existed_during(const struct grtrace_runtime_queue *queue,
			   const struct grtrace_runtime_queue *launches)
{
	if (launches->first_ns == GRTRACE_UNKNOWN)
		return true;
	return queue->created_ns <= launches->last_ns &&
	       (queue->destroyed_ns == GRTRACE_UNKNOWN ||
		queue->destroyed_ns >= launches->first_ns);
}

/* Marks the counts to which launches with no known queue may belong. */
static void bound_dispatches(struct queue_node *node, const struct queue_node *unplaced)
{
	bool nameless = false;

	if (!unplaced || unplaced == node || !unplaced->tallies ||
	    !existed_during(&node->queue, &unplaced->queue))
		return;
	node->queue.more_dispatches = node->queue.dispatches != GRTRACE_UNKNOWN;
	for (const struct tally_node *each = unplaced->tallies; each; each = each->hh.next)
		nameless |= !each->tally.name[0];
	for (struct tally_node *each = node->tallies; each; each = each->hh.next)
		each->tally.more_dispatches =
			nameless ||
			grtrace_hash_find(unplaced->tallies, &each->tally.name, sizeof(char *));
}

void grtrace_runtime_queue_close(struct queue_node *node)
{
	const struct process_node *process = node->process;
	bool visible = node->has_packets || (process->packets_match && node->queue.address);

	node->queue.pid = process->pid;
	node->queue.pid_stated = process->pid_stated;
	if (!visible)
		node->queue.barriers = GRTRACE_UNKNOWN;
	if (!visible && !node->queue.dispatches)
		node->queue.dispatches = GRTRACE_UNKNOWN;
	bound_dispatches(node, process->unplaced);
}

struct name_node *grtrace_runtime_name(struct grtrace_runtime_state *state, const char *text,
				       size_t len)
{
	struct name_node *name = grtrace_hash_get(state->names, text, text, len);

	if (!name)
		grtrace_fail_memory();
	return name;
}

static struct grtrace_kernel_tally *find_tally(struct queue_node *queue, char *name)
{
	struct tally_node *node = grtrace_hash_get(queue->tallies, tally.name, &name, sizeof(name));

	if (node)
		return &node->tally;
	grtrace_fail_memory();
	return NULL;
}

/* Returns whether the two are known and differ. */
static bool note_size(uint32_t kept[3], const uint32_t size[3])
{
	if (!size[0])
		return false;
	if (!kept[0])
		memcpy(kept, size, 3 * sizeof(*size));
	return memcmp(kept, size, 3 * sizeof(*size)) != 0;
}

static void note_latency(struct grtrace_kernel_tally *tally, const struct launch *launch)
{
	int64_t latency_ns;

	if (!launch->has_packet || launch->enqueued_ns < 0 || launch->time_ns < launch->enqueued_ns)
		return;
	latency_ns = launch->time_ns - launch->enqueued_ns;
	if (latency_ns > INT64_MAX - tally->latency_sum_ns)
		return;
	tally->nr_latencies++;
	tally->latency_sum_ns += latency_ns;
	tally->latency_max_ns = MAX(tally->latency_max_ns, latency_ns);
}

int grtrace_runtime_tally(struct grtrace_runtime_state *state, struct process_node *process,
			  const struct launch *launch)
{
	struct name_node *name = launch->name ? launch->name : grtrace_runtime_name(state, "", 0);
	struct queue_node *node = launch->queue ? launch->queue : unplaced_queue(state, process);
	struct grtrace_kernel_tally *tally = name && node ? find_tally(node, name->text) : NULL;

	if (!tally)
		return -ENOMEM;
	widen(&node->queue, launch->time_ns);
	node->queue.dispatches++;
	tally->dispatches++;
	tally->sizes_vary |= note_size(tally->grid, launch->sizes.grid);
	tally->sizes_vary |= note_size(tally->workgroup, launch->sizes.workgroup);
	note_latency(tally, launch);
	return 0;
}

static int by_dispatches(const void *left, const void *right)
{
	const struct grtrace_kernel_tally *a = left, *b = right;

	return GRTRACE_COMPARE(b->dispatches, a->dispatches) ?: strcmp(a->name, b->name);
}

int grtrace_runtime_tally_finish(struct queue_node *node)
{
	struct grtrace_runtime_queue *queue = &node->queue;
	int err = 0;

	for (const struct tally_node *each = node->tallies; !err && each; each = each->hh.next)
		err = grtrace_array_push(queue->kernels, queue->nr_kernels, each->tally);
	grtrace_array_sort(queue->kernels, queue->nr_kernels, by_dispatches);
	GRTRACE_HASH_FREE(node->tallies);
	return err;
}
