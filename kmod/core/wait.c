// SPDX-License-Identifier: GPL-2.0
/* Jobs and threads that are blocked on a fence. */
#include <linux/module.h>
#include <linux/sched.h>

#include "events.h"
#include "table.h"

#define NR_BUCKETS 1024
#define NR_THREADS 4096
/* How far from its first choice a thread looks for a place. */
#define THREAD_PROBES 8

/* Waiting jobs, by the fence that releases them. */
static struct wait_bucket {
	raw_spinlock_t lock;
	struct hlist_head jobs;
} buckets[NR_BUCKETS];

/* A thread reserves an entry by writing its tid. No other thread touches the other members. */
static struct thread_wait {
	atomic_t tid;
	struct grtrace_adapter *adapter;
	struct grtrace_fence fence;
	u64 since_ns;
} threads[NR_THREADS];

void grtrace_waits_init(void)
{
	size_t i;

	for (i = 0; i < NR_BUCKETS; i++)
		raw_spin_lock_init(&buckets[i].lock);
}

static struct wait_bucket *bucket_of(struct grtrace_fence fence)
{
	return &buckets[grtrace_fence_hash(fence) % NR_BUCKETS];
}

void grtrace_wait_close_now(struct grtrace_job *job, bool signaled)
{
	struct wait_bucket *bucket = bucket_of(job->wait_until);
	u64 now_ns;

	raw_spin_lock(&bucket->lock);
	hlist_del_init(&job->wait_node);
	raw_spin_unlock(&bucket->lock);

	now_ns = grtrace_now_ns();
	job->waited_ns += grtrace_span_ns(job->wait_since_ns, now_ns);
	grtrace_job_emit(job, WAIT, sync_wait_exit, job, &job->wait_fence, job->wait_since_ns,
			 now_ns, signaled);
	job->wait_since_ns = 0;
}

static void job_enter(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
		      struct grtrace_fence fence, struct grtrace_fence until)
{
	struct wait_bucket *bucket = bucket_of(until);
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock_or_add(&slot, adapter, id);

	/* The time waited is a part of the time before commit. */
	if (!IS_ERR(job) && !job->commit_ns &&
	    !(job->wait_since_ns && grtrace_fence_equal(job->wait_fence, fence))) {
		grtrace_wait_close(job, true);
		job->wait_fence = fence;
		job->wait_since_ns = grtrace_now_ns();
		raw_spin_lock(&bucket->lock);
		job->wait_until = until;
		hlist_add_head(&job->wait_node, &bucket->jobs);
		raw_spin_unlock(&bucket->lock);
		if (job->writes & BIT(GRTRACE_BIT_WAIT)) {
			grtrace_charge_events(2);
			grtrace_emit(sync_wait_enter, job, &fence, job->wait_since_ns);
		}
	}
	grtrace_table_unlock(&slot);
	/* Either the signaller finds us in the bucket, or our caller finds the fence signalled. */
	smp_mb();
}

static void job_exit(const struct grtrace_job_id *id, struct grtrace_fence fence, bool signaled)
{
	struct grtrace_slot slot;
	struct grtrace_job *job = grtrace_table_lock(&slot, id->fence);

	if (job && grtrace_fence_equal(job->wait_fence, fence))
		grtrace_wait_close(job, signaled);
	grtrace_table_unlock(&slot);
}

static struct grtrace_job *first_waiter(struct wait_bucket *bucket, struct grtrace_fence fence)
{
	struct grtrace_job *job = hlist_entry_safe(bucket->jobs.first, typeof(*job), wait_node);

	return job && grtrace_fence_equal(job->wait_until, fence) ? job : NULL;
}

/* Puts the fence's waiters first, so that those of others are passed once, not once for each. */
static void gather_waiters(struct wait_bucket *bucket, struct grtrace_fence fence)
{
	struct hlist_node *next;
	struct grtrace_job *job;

	hlist_for_each_entry_safe(job, next, &bucket->jobs, wait_node) {
		if (grtrace_fence_equal(job->wait_until, fence)) {
			__hlist_del(&job->wait_node);
			hlist_add_head(&job->wait_node, &bucket->jobs);
		}
	}
}

/* Finds the key of a job that waits until @fence. The shard lock comes first, so it is a copy. */
static bool find_waiter(struct wait_bucket *bucket, struct grtrace_fence fence,
			struct grtrace_fence *waiter)
{
	struct grtrace_job *job;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (!first_waiter(bucket, fence))
		gather_waiters(bucket, fence);
	job = first_waiter(bucket, fence);
	if (job)
		*waiter = job->fence;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return job;
}

static noinline void release_waiters(struct wait_bucket *bucket, struct grtrace_fence fence)
{
	struct grtrace_fence waiter;
	struct grtrace_slot slot;
	struct grtrace_job *job;

	/* Each round takes one job out of the bucket, unless another CPU just has. */
	while (find_waiter(bucket, fence, &waiter)) {
		job = grtrace_table_lock(&slot, waiter);
		if (job && grtrace_fence_equal(job->wait_until, fence))
			grtrace_wait_close(job, true);
		grtrace_table_unlock(&slot);
	}
}

void grtrace_fence_signaled(struct grtrace_adapter *adapter, struct grtrace_fence fence)
{
	struct wait_bucket *bucket = bucket_of(fence);

	if (!hlist_empty(&bucket->jobs))
		release_waiters(bucket, fence);
}
EXPORT_SYMBOL_GPL(grtrace_fence_signaled);

static struct thread_wait *thread_place(unsigned int probe)
{
	return &threads[(hash_32(current->pid, 16) + probe) % NR_THREADS];
}

static struct thread_wait *thread_find(void)
{
	unsigned int i;

	for (i = 0; i < THREAD_PROBES; i++) {
		if (atomic_read(&thread_place(i)->tid) == current->pid)
			return thread_place(i);
	}
	return NULL;
}

static void thread_release(struct thread_wait *wait)
{
	WRITE_ONCE(wait->adapter, NULL);
	atomic_set_release(&wait->tid, 0);
}

static void thread_enter(struct grtrace_adapter *adapter, struct grtrace_fence fence)
{
	struct thread_wait *wait;
	unsigned int i;

	/* A wait inside a wait is a part of the outer one. */
	if (!grtrace_level_reaches(GRTRACE_LEVEL_NORMAL) || thread_find() ||
	    !grtrace_keeps_thread_wait(fence))
		return;
	for (i = 0; i < THREAD_PROBES; i++) {
		wait = thread_place(i);
		if (atomic_cmpxchg(&wait->tid, 0, current->pid))
			continue;
		WRITE_ONCE(wait->adapter, adapter);
		wait->fence = fence;
		wait->since_ns = grtrace_now_ns();
		grtrace_emit(sync_wait_enter, NULL, &fence, wait->since_ns);
		return;
	}
	grtrace_lost(&fence, GRTRACE_ERROR_WAIT_OVERFLOW, current->tgid);
}

static void thread_exit(struct grtrace_adapter *adapter, struct grtrace_fence fence, bool signaled)
{
	struct thread_wait *wait = thread_find();

	if (!wait || READ_ONCE(wait->adapter) != adapter ||
	    !grtrace_fence_equal(wait->fence, fence))
		return;
	grtrace_emit(sync_wait_exit, NULL, &fence, wait->since_ns, grtrace_now_ns(), signaled);
	thread_release(wait);
}

/* The idle task's tid is the mark of a free place. */
static bool in_thread(void)
{
	return in_task() && current->pid;
}

void grtrace_sync_wait_enter(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			     struct grtrace_fence fence, struct grtrace_fence until)
{
	if (id)
		job_enter(adapter, id, fence, until);
	else if (in_thread())
		thread_enter(adapter, fence);
}
EXPORT_SYMBOL_GPL(grtrace_sync_wait_enter);

void grtrace_sync_wait_exit(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			    struct grtrace_fence fence, bool signaled)
{
	if (id)
		job_exit(id, fence, signaled);
	else if (in_thread())
		thread_exit(adapter, fence, signaled);
}
EXPORT_SYMBOL_GPL(grtrace_sync_wait_exit);

/* The adapter is detached, so these threads will not come back for their places. */
void grtrace_waits_forget(struct grtrace_adapter *adapter)
{
	size_t i;

	for (i = 0; i < NR_THREADS; i++) {
		if (READ_ONCE(threads[i].adapter) == adapter)
			thread_release(&threads[i]);
	}
}
