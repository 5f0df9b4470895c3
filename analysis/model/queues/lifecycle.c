// SPDX-License-Identifier: GPL-2.0
/*
 * Follows each user queue through the KFD events. An event may name it by its id, by its MQD, or
 * both, and those from inside its creation come before the one that tells of that.
 */
#include "analysis/model/queues/state.h"
#include "common/array.h"
#include "common/log.h"
#include "grtrace_mqd.h"

struct grtrace_queue *grtrace_queue_new(struct grtrace_queues *queues)
{
	struct grtrace_queue *queue = calloc(1, sizeof(*queue)), **slot;

	slot = queue ? grtrace_array_add(queues->queues, queues->nr_queues) : NULL;
	if (!slot) {
		free(queue);
		return NULL;
	}
	grtrace_kfd_record_init(&queue->is);
	queue->tid = queue->destroyed_ns = queue->first_ns = queue->last_ns = GRTRACE_UNKNOWN;
	queue->ioctl_ns = queue->create_kernel_ns = GRTRACE_UNKNOWN;
	queue->updates = queue->maps = queue->evictions = queue->evicted_ns = GRTRACE_UNKNOWN;
	queue->requested_ns = queue->created_ns = GRTRACE_UNKNOWN;
	queue->create_ns = queue->create_runtime_ns = GRTRACE_UNKNOWN;
	queue->streams = queue->most_streams = GRTRACE_UNKNOWN;
	queue->dispatches = queue->barriers = GRTRACE_UNKNOWN;
	*slot = queue;
	return queue;
}

/* Until an event tells of its creation, it is taken to be older than the trace. */
static struct grtrace_queue *add(struct grtrace_queues *queues,
				 const struct grtrace_kfd_entry *entry)
{
	struct grtrace_queues_state *state = queues->state;
	struct grtrace_queue *queue = grtrace_queue_new(queues), **slot;

	slot = queue ? grtrace_array_add(state->live, state->nr_live) : NULL;
	if (!slot)
		return NULL;
	queue->in_trace = queue->existing = true;
	queue->first_ns = queue->last_ns = entry->record.time_ns;
	queue->updates = queue->maps = 0;
	*slot = queue;
	return queue;
}

/* Unless @exactly, it went at some time before @record's. */
static void end(struct grtrace_queues_state *state, struct grtrace_queue *queue,
		const struct grtrace_kfd_record *record, bool exactly)
{
	queue->ended = true;
	queue->gone_by_ns = record->time_ns;
	queue->destroyed_ns = exactly ? record->time_ns : GRTRACE_UNKNOWN;
	for (size_t i = 0; i < state->nr_live; i++) {
		if (state->live[i] == queue)
			state->live[i] = state->live[--state->nr_live];
	}
}

static bool differ(long long a, long long b, long long unknown)
{
	return a != unknown && b != unknown && a != b;
}

/* GPUs have their MQDs at the same addresses, so whatever else is known must agree too. */
static bool is_queue(const struct grtrace_queue *queue, const struct grtrace_kfd_record *record)
{
	const struct grtrace_kfd_record *is = &queue->is;

	if (differ(is->pid, record->pid, GRTRACE_UNKNOWN))
		return false;
	if (is->pid == record->pid && is->queue_id >= 0 && record->queue_id >= 0)
		return is->queue_id == record->queue_id;
	return record->mqd_addr && is->mqd_addr == record->mqd_addr &&
	       !differ(is->gpu_id, record->gpu_id, GRTRACE_UNKNOWN) &&
	       (!record->has_registers || !is->has_registers || is->pid == record->pid ||
		is->cp_hqd_pq_base == record->cp_hqd_pq_base);
}

/* NULL unless just one fits. */
static struct grtrace_queue *find(const struct grtrace_queues_state *state,
				  const struct grtrace_kfd_record *record, bool *several)
{
	struct grtrace_queue *found = NULL;

	*several = false;
	for (size_t i = 0; i < state->nr_live && !*several; i++) {
		if (!is_queue(state->live[i], record))
			continue;
		*several = found;
		found = state->live[i];
	}
	return *several ? NULL : found;
}

static void fill(long long *to, long long from, long long unknown)
{
	if (*to == unknown)
		*to = from;
}

/* Adds to what is known of it. */
static void learn(struct grtrace_queue *queue, const struct grtrace_kfd_record *record)
{
	struct grtrace_kfd_record *is = &queue->is;

	fill(&is->pid, record->pid, GRTRACE_UNKNOWN);
	fill(&is->ns_pid, record->ns_pid, GRTRACE_UNKNOWN);
	fill(&is->pid_ns, record->pid_ns, 0);
	fill(&is->gpu_id, record->gpu_id, GRTRACE_UNKNOWN);
	fill(&is->queue_id, record->queue_id, GRTRACE_UNKNOWN);
	fill(&is->mqd_addr, record->mqd_addr, 0);
	fill(&is->type, record->type, 0);
	fill(&is->ring_base, record->ring_base, 0);
	fill(&is->ring_size, record->ring_size, GRTRACE_UNKNOWN);
	fill(&is->priority, record->priority, GRTRACE_UNKNOWN);
	fill(&is->read_ptr, record->read_ptr, 0);
	fill(&is->write_ptr, record->write_ptr, 0);
	fill(&is->doorbell, record->doorbell, GRTRACE_UNKNOWN);
	if (!is->comm[0])
		memcpy(is->comm, record->comm, sizeof(is->comm));
	if (record->time_ns > queue->last_ns)
		queue->last_ns = record->time_ns;
}

/* The runtime takes a queue's ring away just before it destroys it. That state is of no use. */
static void learn_mqd(struct grtrace_queue *queue, const struct grtrace_kfd_record *record)
{
	struct grtrace_kfd_record *is = &queue->is;

	fill(&is->gen, record->gen, 0);
	if (!record->has_registers || (is->has_registers && !record->cp_hqd_pq_base))
		return;
	is->has_registers = true;
	is->cp_hqd_pq_base = record->cp_hqd_pq_base;
	is->cp_hqd_pq_control = record->cp_hqd_pq_control;
	is->cp_hqd_ib_control = record->cp_hqd_ib_control;
	is->cp_hqd_vmid = record->cp_hqd_vmid;
	is->cp_hqd_pq_doorbell_control = record->cp_hqd_pq_doorbell_control;
	is->cp_hqd_pipe_priority = record->cp_hqd_pipe_priority;
	is->cp_hqd_queue_priority = record->cp_hqd_queue_priority;
	fill(&is->doorbell, grtrace_mqd_doorbell(record), GRTRACE_UNKNOWN);
	if (queue->existing || queue->unborn) {
		fill(&is->ring_base, grtrace_mqd_ring_base(record), 0);
		fill(&is->ring_size, grtrace_mqd_ring_size(record), GRTRACE_UNKNOWN);
	}
}

static int64_t call_start_ns(const struct grtrace_kfd_record *record)
{
	return record->time_ns - (record->duration_ns > 0 ? record->duration_ns : 0);
}

/* The entry that earlier events from inside this creation have made. */
static struct grtrace_queue *find_unborn(struct grtrace_queues_state *state,
					 const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;

	for (size_t i = 0; i < state->nr_live; i++) {
		struct grtrace_queue *queue = state->live[i];

		if ((queue->existing || queue->unborn) && queue->last_ns >= call_start_ns(record) &&
		    queue->is.pid == record->pid &&
		    (record->status ?
			     queue->tid == entry->tid && queue->first_ns >= call_start_ns(record) :
			     is_queue(queue, record)))
			return queue;
	}
	return NULL;
}

static int create(struct grtrace_queues *queues, const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;
	struct grtrace_queue *queue = find_unborn(queues->state, entry), *old;
	bool several;

	/* Its id is in use again, so its end was lost. */
	old = queue || record->status ? NULL : find(queues->state, record, &several);
	if (old)
		end(queues->state, old, record, false);
	queue = queue ? queue : add(queues, entry);
	if (!queue)
		return grtrace_fail_memory();
	queue->is.ring_base = 0;
	queue->is.ring_size = GRTRACE_UNKNOWN;
	learn(queue, record);
	queue->is.status = record->status;
	queue->existing = queue->unborn = false;
	queue->only_a_call = entry->only_a_call;
	queue->named = record->queue_id >= 0;
	queue->tid = entry->tid;
	queue->first_ns = call_start_ns(record);
	queue->ioctl_ns = record->time_ns;
	queue->create_kernel_ns = record->duration_ns;
	if (record->status) {
		queue->is.queue_id = queue->is.doorbell = GRTRACE_UNKNOWN;
		queue->is.mqd_addr = queue->is.has_registers = 0;
	}
	if (record->status || entry->only_a_call)
		end(queues->state, queue, record, false);
	return 0;
}

/* The list takes a while to make and to write. The queue may have come or gone in that time. */
static int take_listed(struct grtrace_queues *queues, const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;
	struct grtrace_queue *queue = NULL;

	for (size_t i = queues->nr_queues; !queue && i--;) {
		queue = queues->queues[i];
		if (!is_queue(queue, record) ||
		    (queue->ended && queue->destroyed_ns < record->time_ns))
			queue = NULL;
	}
	/* An earlier input's, whose id has been used again since. */
	if (queue && queue->last_ns < record->time_ns &&
	    (differ(queue->is.gpu_id, record->gpu_id, GRTRACE_UNKNOWN) ||
	     differ(queue->is.mqd_addr, record->mqd_addr, 0))) {
		end(queues->state, queue, record, false);
		queue = NULL;
	}
	queue = queue ? queue : add(queues, entry);
	if (!queue)
		return grtrace_fail_memory();
	learn(queue, record);
	if (entry->event == GRTRACE_KFD_MQD && !queue->is.has_registers)
		learn_mqd(queue, record);
	return 0;
}

/* An exit that names no queue is of those that the kernel could not name. */
static void end_unnamed(struct grtrace_queues_state *state, const struct grtrace_kfd_record *record)
{
	for (size_t i = state->nr_live; i--;) {
		struct grtrace_queue *queue = state->live[i];

		if (queue->is.pid == record->pid &&
		    (!queue->named || record->scope == GRTRACE_KFD_SCOPE_ALL)) {
			queue->is.cause = queue->maybe_gone ? 0 : GRTRACE_KFD_CAUSE_EXIT;
			end(state, queue, record, !queue->maybe_gone);
		}
	}
}

static void apply(struct grtrace_queues_state *state, struct grtrace_queue *queue,
		  const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;

	queue->named |= record->queue_id >= 0;
	learn(queue, record);
	if (entry->event == GRTRACE_KFD_MQD) {
		learn_mqd(queue, record);
		/* With no owner here, the queue's own end will have none either. */
		if (record->op == GRTRACE_KFD_OP_FREE && record->pid == GRTRACE_UNKNOWN)
			end(state, queue, record, true);
	} else if (entry->event == GRTRACE_KFD_MAP) {
		queue->maps += !record->status;
	} else if (entry->event == GRTRACE_KFD_UPDATE) {
		queue->updates++;
		if (record->priority >= 0 && record->ring_base)
			queue->is.priority = record->priority;
	} else if (entry->event == GRTRACE_KFD_DESTROY) {
		queue->is.cause = record->cause;
		end(state, queue, record, true);
	}
}

static bool tells_of_a_queue(const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;

	switch (entry->event) {
	case GRTRACE_KFD_UPDATE:
		return !record->status;
	case GRTRACE_KFD_DESTROY:
		return record->gone;
	case GRTRACE_KFD_MAP:
	case GRTRACE_KFD_UNMAP:
		return record->scope == GRTRACE_KFD_SCOPE_QUEUE;
	case GRTRACE_KFD_MQD:
		return record->kind != GRTRACE_KFD_MQD_KERNEL &&
		       record->op != GRTRACE_KFD_OP_ALLOCATE;
	default:
		return false;
	}
}

/* A queue of that process that has no id may be the one that is meant. */
static bool may_be_known(const struct grtrace_queues_state *state,
			 const struct grtrace_kfd_record *record)
{
	for (size_t i = 0; i < state->nr_live; i++) {
		const struct grtrace_kfd_record *is = &state->live[i]->is;

		if (is->pid == record->pid && (record->queue_id < 0 || is->queue_id < 0) &&
		    (!record->mqd_addr || !is->mqd_addr))
			return true;
	}
	return false;
}

/* For a destruction by id, where creations gave none. Returns the queue if just one can be meant. */
static struct grtrace_queue *find_unnamed(struct grtrace_queues_state *state,
					  const struct grtrace_kfd_record *record)
{
	struct grtrace_queue *found = NULL;
	int count = 0;

	for (size_t i = 0; i < state->nr_live; i++) {
		if (state->live[i]->is.pid == record->pid && state->live[i]->is.queue_id < 0) {
			found = state->live[i];
			count += 1 + (found->maybe_gone || found->existing);
			if (!found->maybe_gone)
				found->maybe_gone_ns = record->time_ns;
			found->maybe_gone = true;
		}
	}
	if (count != 1)
		return NULL;
	found->maybe_gone = false;
	return found;
}

int grtrace_queue_lifecycle_add(struct grtrace_queues *queues,
				const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;
	struct grtrace_queues_state *state = queues->state;
	struct grtrace_queue *queue;
	bool several;

	if (entry->existing)
		return take_listed(queues, entry);
	if (entry->event == GRTRACE_KFD_CREATE)
		return create(queues, entry);
	if (!tells_of_a_queue(entry))
		return 0;
	queue = find(state, record, &several);
	/* It takes the place of one whose end was lost. */
	if (queue && record->op == GRTRACE_KFD_OP_INIT && record->pid != GRTRACE_UNKNOWN) {
		end(state, queue, record, false);
		queue = NULL;
	}
	if (!queue && record->cause == GRTRACE_KFD_CAUSE_IOCTL && !record->mqd_addr)
		queue = find_unnamed(state, record);
	if (!queue && !several && record->pid != GRTRACE_UNKNOWN) {
		if ((record->queue_id < 0 && !record->mqd_addr) ||
		    (record->op != GRTRACE_KFD_OP_INIT && may_be_known(state, record))) {
			if (record->cause == GRTRACE_KFD_CAUSE_EXIT)
				end_unnamed(state, record);
			return 0;
		}
		queue = add(queues, entry);
		if (!queue)
			return grtrace_fail_memory();
		if (record->op == GRTRACE_KFD_OP_INIT) {
			queue->tid = entry->tid;
			queue->unborn = true;
			queue->existing = false;
		}
	}
	if (queue)
		apply(state, queue, entry);
	return 0;
}
