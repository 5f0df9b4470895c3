// SPDX-License-Identifier: GPL-2.0
/*
 * What is known of the driver's objects, each found by the driver's pointer to it. They are few
 * and are seldom looked for, so a table is a dense array of keys.
 */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "kfd.h"

/* Deeper evictions than this come from wrong offsets. */
#define MAX_DEPTH 1000

struct table {
	size_t item_size;
	unsigned int capacity;
	/* No key lies at or beyond this. */
	unsigned int end;
	const void **keys;
	u8 *items;
};

struct thread {
	struct kfd_call *top;
	/* One that dies in the driver leaves its entry behind, for the next at that address. */
	u64 start_time;
};

static struct table threads = { sizeof(struct thread), 512 };
static struct table processes = { sizeof(struct kfd_process), 512 };
static struct table tenants = { sizeof(struct kfd_tenant), 4096 };
static struct table queues = { sizeof(struct kfd_queue), 4096 };
static struct table *const tables[] = { &threads, &processes, &tenants, &queues };

int kfd_known_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(tables); i++) {
		struct table *table = tables[i];

		table->keys = kvcalloc(table->capacity, sizeof(void *), GFP_KERNEL);
		table->items = kvcalloc(table->capacity, table->item_size, GFP_KERNEL);
		if (!table->keys || !table->items) {
			kfd_known_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void kfd_known_exit(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(tables); i++) {
		kvfree(tables[i]->keys);
		kvfree(tables[i]->items);
	}
}

static unsigned int index_of(const struct table *table, const void *key)
{
	unsigned int index = 0;

	while (index < table->end && table->keys[index] != key)
		index++;
	return index;
}

static void *find(const struct table *table, const void *key)
{
	unsigned int index = key ? index_of(table, key) : table->end;

	return index < table->end ? table->items + index * table->item_size : NULL;
}

/* Returns a zeroed item, or NULL if there is no room. */
static void *add(struct table *table, const void *key)
{
	unsigned int index = index_of(table, NULL);

	if (!key)
		return NULL;
	if (index == table->capacity) {
		kfd_overflow();
		return NULL;
	}
	if (index == table->end)
		WRITE_ONCE(table->end, index + 1);
	table->keys[index] = key;
	return memset(table->items + index * table->item_size, 0, table->item_size);
}

static void drop(struct table *table, const void *item)
{
	if (!item)
		return;
	table->keys[((const u8 *)item - table->items) / table->item_size] = NULL;
	while (table->end && !table->keys[table->end - 1])
		WRITE_ONCE(table->end, table->end - 1);
}

static void *next(const struct table *table, unsigned int *index)
{
	while (*index < table->end) {
		if (table->keys[(*index)++])
			return table->items + (*index - 1) * table->item_size;
	}
	return NULL;
}

void kfd_known_clear(void)
{
	struct kfd_tenant *tenant;
	unsigned int index = 0;
	size_t i;

	while ((tenant = next(&tenants, &index)))
		kfd_tenant_end_eviction(tenant);
	for (i = 0; i < ARRAY_SIZE(tables); i++)
		WRITE_ONCE(tables[i]->end, 0);
}

/* The current thread's innermost call. */
struct kfd_call **kfd_thread_find(void)
{
	struct thread *thread = find(&threads, current);

	if (thread && thread->start_time != current->start_time) {
		drop(&threads, thread);
		thread = NULL;
	}
	return thread ? &thread->top : NULL;
}

struct kfd_call **kfd_thread_add(void)
{
	struct thread *thread = add(&threads, current);

	if (!thread)
		return NULL;
	thread->start_time = current->start_time;
	return &thread->top;
}

void kfd_thread_drop(void)
{
	drop(&threads, find(&threads, current));
}

/* Without the lock. It is true if the current thread is in a call. */
bool kfd_threads_exist(void)
{
	return READ_ONCE(threads.end);
}

struct kfd_process *kfd_process_get(const void *p)
{
	struct kfd_process *process = find(&processes, p);

	if (!process) {
		process = add(&processes, p);
		if (process)
			process->owner = kfd_unknown_queue.owner;
	}
	if (process && process->owner.pid == GRTRACE_UNKNOWN)
		kfd_owner_of_leader(&process->owner, kfd_follow(p, KFD_process_thread));
	return process;
}

void kfd_process_drop(struct kfd_process *process)
{
	drop(&processes, process);
}

/* The one whose queues the current thread is taking down. */
struct kfd_process *kfd_process_exiting(void)
{
	struct kfd_process *process;
	unsigned int index = 0;

	while ((process = next(&processes, &index)) && process->exiting != current)
		;
	return process;
}

static int gpu_id_of(const void *dqm)
{
	int gpu_id = kfd_read_gpu_id(dqm, KFD_dqm_node);
	const struct kfd_queue *queue;
	unsigned int index = 0;

	while (gpu_id == GRTRACE_UNKNOWN && (queue = next(&queues, &index))) {
		if (queue->dqm == dqm)
			gpu_id = queue->gpu_id;
	}
	return gpu_id;
}

/* Takes from @about what it does not know yet, and from the driver its depth of eviction. */
struct kfd_tenant *kfd_tenant_get(const void *dqm, const void *qpd, const struct kfd_queue *about)
{
	struct kfd_tenant *tenant = find(&tenants, qpd);
	u64 depth;

	/* An eviction that ends after its process has left an entry, and the address is reused. */
	if (tenant && kfd_owners_differ(&tenant->owner, &about->owner)) {
		kfd_tenant_drop(qpd);
		tenant = NULL;
	}
	if (!tenant) {
		tenant = add(&tenants, qpd);
		if (!tenant)
			return NULL;
		tenant->owner = kfd_unknown_queue.owner;
		tenant->gpu_id = GRTRACE_UNKNOWN;
	}
	if (about->owner.pid != GRTRACE_UNKNOWN)
		tenant->owner = about->owner;
	if (tenant->gpu_id == GRTRACE_UNKNOWN)
		tenant->gpu_id = about->dqm == dqm ? about->gpu_id : gpu_id_of(dqm);
	/* The count is believed only if the same offsets lead to the process. */
	tenant->exact = kfd_owner_of_leader(&tenant->owner, kfd_follow(kfd_process_of_qpd(qpd),
								       KFD_process_thread)) &&
			kfd_read(qpd, KFD_qpd_evicted, &depth) && depth < MAX_DEPTH;
	if (tenant->exact)
		tenant->depth = depth;
	return tenant;
}

const struct kfd_tenant *kfd_tenant_of_pdd(const void *pdd)
{
	const struct kfd_tenant *tenant;
	unsigned int index = 0;

	while ((tenant = next(&tenants, &index)) && tenant->pdd != pdd)
		;
	return tenant;
}

void kfd_tenant_end_eviction(struct kfd_tenant *tenant)
{
	grtrace_kfd_eviction_end(tenant->tally);
	tenant->tally = NULL;
	tenant->since_ns = 0;
}

void kfd_tenant_drop(const void *qpd)
{
	struct kfd_tenant *tenant = find(&tenants, qpd);

	if (tenant)
		kfd_tenant_end_eviction(tenant);
	drop(&tenants, tenant);
}

struct kfd_queue *kfd_queue_find(const void *q)
{
	return find(&queues, q);
}

/* A queue from before tracing began is added with what the offsets give, or with nothing. */
struct kfd_queue *kfd_queue_get(const void *q)
{
	struct kfd_queue *queue = find(&queues, q);

	if (!queue) {
		queue = add(&queues, q);
		if (queue)
			*queue = kfd_unknown_queue;
	}
	if (queue && queue->queue_id == GRTRACE_UNKNOWN)
		kfd_queue_read(queue, q);
	return queue;
}

/* @index starts at 0. */
struct kfd_queue *kfd_queue_next(unsigned int *index)
{
	return next(&queues, index);
}

void kfd_queue_drop(const void *q)
{
	drop(&queues, find(&queues, q));
}

/* The call's own copy serves if the queue is gone, or found no room. */
struct kfd_queue *kfd_call_queue(struct kfd_call *call)
{
	return kfd_queue_find(call->q) ?: &call->about;
}
