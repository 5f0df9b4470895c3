// SPDX-License-Identifier: GPL-2.0
/*
 * The jobs in flight, by fence. All memory is taken at load. The table is cut into shards, each
 * with its own lock and its own free jobs, so that no job takes a global lock.
 */
#define pr_fmt(fmt) "grtrace: " fmt

#include <linux/log2.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "core.h"

#define NR_SHARDS 64U
#define NR_RECENT 4U
#define MAX_JOBS_LIMIT (1U << 20)

struct grtrace_shard {
	raw_spinlock_t lock;
	struct hlist_head free;
	/* Just completed: a second adapter's late word of one must not make a new job. */
	struct grtrace_fence recent[NR_RECENT];
	unsigned int next_recent;
	/* Under the same lock as the jobs, so that they always add up. */
	struct grtrace_counts counts;
	struct grtrace_fence last_overflow;
} ____cacheline_aligned;

static unsigned int max_jobs = 16384;
module_param(max_jobs, uint, 0444);
MODULE_PARM_DESC(max_jobs, "room for jobs in flight, 64 to 1048576 (default 16384)");

static struct grtrace_shard shards[NR_SHARDS];
static struct grtrace_job *jobs;
/* Bucket i belongs to shard i % NR_SHARDS. */
static struct hlist_head *buckets;
static unsigned int nr_buckets;

int grtrace_table_init(void)
{
	unsigned int i;

	if (max_jobs < NR_SHARDS || max_jobs > MAX_JOBS_LIMIT) {
		pr_err("max_jobs must be from %u to %u\n", NR_SHARDS, MAX_JOBS_LIMIT);
		return -EINVAL;
	}
	nr_buckets = roundup_pow_of_two(max_jobs);
	jobs = vzalloc(array_size(max_jobs, sizeof(*jobs)));
	buckets = vzalloc(array_size(nr_buckets, sizeof(*buckets)));
	if (!jobs || !buckets) {
		grtrace_table_exit();
		return -ENOMEM;
	}
	for (i = 0; i < NR_SHARDS; i++)
		raw_spin_lock_init(&shards[i].lock);
	for (i = 0; i < max_jobs; i++)
		hlist_add_head(&jobs[i].node, &shards[i % NR_SHARDS].free);
	return 0;
}

void grtrace_table_exit(void)
{
	vfree(buckets);
	vfree(jobs);
}

static unsigned int bucket_of(struct grtrace_fence fence)
{
	return grtrace_fence_hash(fence) & (nr_buckets - 1);
}

static void lock_bucket(struct grtrace_slot *slot, unsigned int index) __acquires(slot->shard->lock)
{
	slot->bucket = &buckets[index];
	slot->shard = &shards[index % NR_SHARDS];
	raw_spin_lock_irqsave(&slot->shard->lock, slot->flags);
}

void grtrace_table_unlock(struct grtrace_slot *slot) __releases(slot->shard->lock)
{
	raw_spin_unlock_irqrestore(&slot->shard->lock, slot->flags);
}

/* Takes no lock: a job is added before its fence can signal, and most fences are no job's. */
bool grtrace_table_may_hold(struct grtrace_fence fence)
{
	return !hlist_empty(&buckets[bucket_of(fence)]);
}

/* Returns the job or NULL, with @slot locked either way. */
struct grtrace_job *grtrace_table_lock(struct grtrace_slot *slot, struct grtrace_fence fence)
	__acquires(slot->shard->lock)
{
	struct grtrace_job *job;

	lock_bucket(slot, bucket_of(fence));
	hlist_for_each_entry(job, slot->bucket, node) {
		if (grtrace_fence_equal(job->fence, fence))
			break;
	}
	return job;
}

/*
 * Adds a job that grtrace_table_lock() did not find. Returns -ENOSPC if there is no room for it or
 * its ring, or -ENOENT if it is to be ignored.
 */
struct grtrace_job *grtrace_table_add(struct grtrace_slot *slot, struct grtrace_adapter *adapter,
				      const struct grtrace_job_id *id)
{
	struct grtrace_shard *shard = slot->shard;
	struct grtrace_ring *ring;
	struct grtrace_job *job;
	unsigned int i;

	if (!id->queue)
		return ERR_PTR(-ENOENT);
	for (i = 0; i < min(shard->next_recent, NR_RECENT); i++) {
		if (grtrace_fence_equal(shard->recent[i], id->fence))
			return ERR_PTR(-ENOENT);
	}
	if (hlist_empty(&shard->free))
		return ERR_PTR(-ENOSPC);
	ring = grtrace_ring_get(adapter, id->queue);
	if (!ring)
		return ERR_PTR(-ENOSPC);

	job = hlist_entry(shard->free.first, struct grtrace_job, node);
	hlist_del(&job->node);
	*job = (struct grtrace_job){
		.fence = id->fence,
		.adapter = adapter,
		.ring = ring,
		.pid = GRTRACE_UNKNOWN,
		.ns_pid = GRTRACE_UNKNOWN,
	};
	INIT_LIST_HEAD(&job->ring_node);
	hlist_add_head(&job->node, slot->bucket);
	shard->counts.seen++;
	shard->counts.in_flight++;
	return job;
}

void grtrace_table_note_thinned(struct grtrace_slot *slot)
{
	slot->shard->counts.thinned_in_flight++;
}

/* Counts a job that found no room. Returns false if another adapter has just had it counted. */
bool grtrace_table_note_overflow(struct grtrace_slot *slot, struct grtrace_fence fence)
{
	struct grtrace_shard *shard = slot->shard;

	if (shard->counts.overflowed && grtrace_fence_equal(shard->last_overflow, fence))
		return false;
	shard->last_overflow = fence;
	shard->counts.seen++;
	shard->counts.overflowed++;
	return true;
}

static void free_job(struct grtrace_shard *shard, struct grtrace_job *job)
{
	grtrace_ring_put(job->ring);
	hlist_del(&job->node);
	hlist_add_head(&job->node, &shard->free);
	shard->counts.in_flight--;
	shard->counts.thinned_in_flight -= job->thinned;
}

/* For a job that has completed, and is on no other list. */
void grtrace_table_remove(struct grtrace_slot *slot, struct grtrace_job *job)
{
	struct grtrace_shard *shard = slot->shard;

	shard->recent[shard->next_recent++ % NR_RECENT] = job->fence;
	shard->counts.fates[job->fate]++;
	free_job(shard, job);
}

/* Removes the adapter's jobs, after @release has taken each off the other lists. May sleep. */
void grtrace_table_drain(struct grtrace_adapter *adapter, void (*release)(struct grtrace_job *))
{
	struct grtrace_slot slot;
	struct hlist_node *next;
	struct grtrace_job *job;
	unsigned int i;

	for (i = 0; i < nr_buckets; i++) {
		if (hlist_empty(&buckets[i]))
			continue;
		lock_bucket(&slot, i);
		hlist_for_each_entry_safe(job, next, slot.bucket, node) {
			if (job->adapter == adapter) {
				release(job);
				slot.shard->counts.abandoned++;
				free_job(slot.shard, job);
			}
		}
		grtrace_table_unlock(&slot);
		cond_resched();
	}
}

void grtrace_table_count(struct grtrace_counts *counts)
{
	struct grtrace_shard *shard;
	unsigned int fate;

	memset(counts, 0, sizeof(*counts));
	for (shard = shards; shard < shards + NR_SHARDS; shard++) {
		raw_spin_lock_irq(&shard->lock);
		counts->seen += shard->counts.seen;
		counts->in_flight += shard->counts.in_flight;
		counts->thinned_in_flight += shard->counts.thinned_in_flight;
		counts->overflowed += shard->counts.overflowed;
		counts->abandoned += shard->counts.abandoned;
		for (fate = 0; fate < GRTRACE_NR_FATES; fate++)
			counts->fates[fate] += shard->counts.fates[fate];
		raw_spin_unlock_irq(&shard->lock);
	}
}

/* Returns the first bucket from this one on that has a job, or -1. */
long grtrace_table_seek(unsigned long bucket)
{
	for (; bucket < nr_buckets; bucket++) {
		if (!hlist_empty(&buckets[bucket]))
			return bucket;
	}
	return -1;
}

/* Returns false if the bucket has no @nth job. */
bool grtrace_table_copy(unsigned int bucket, unsigned int nth, struct grtrace_job_copy *copy)
{
	struct grtrace_slot slot;
	struct grtrace_job *job;

	lock_bucket(&slot, bucket);
	hlist_for_each_entry(job, slot.bucket, node) {
		if (nth--)
			continue;
		raw_spin_lock(&job->ring->lock);
		copy->job = *job;
		raw_spin_unlock(&job->ring->lock);
		copy->ring = job->ring->info;
		copy->time_ns = grtrace_now_ns();
		break;
	}
	grtrace_table_unlock(&slot);
	return job;
}

/* It takes no lock, as it can be read before the module's init has made them. */
static int in_flight_show(char *buf, const struct kernel_param *kp)
{
	u64 used = 0;
	size_t i;

	grtrace_adapters_settle();
	for (i = 0; i < NR_SHARDS; i++)
		used += READ_ONCE(shards[i].counts.in_flight);
	return scnprintf(buf, PAGE_SIZE, "%llu\n", used);
}

static const struct kernel_param_ops in_flight_ops = {
	.set = grtrace_param_read_only,
	.get = in_flight_show,
};
module_param_cb(jobs_in_flight, &in_flight_ops, NULL, 0400);
MODULE_PARM_DESC(jobs_in_flight, "read only: the jobs in the table now");
