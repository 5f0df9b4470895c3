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

#include "table.h"

#define MAX_JOBS_LIMIT (1U << 20)

static unsigned int max_jobs = 16384;
module_param(max_jobs, uint, 0444);
MODULE_PARM_DESC(max_jobs, "room for jobs in flight, 64 to 1048576 (default 16384)");

struct grtrace_table grtrace_table;
static struct grtrace_job *jobs;

int grtrace_table_init(void)
{
	unsigned int i, count;

	if (max_jobs < GRTRACE_NR_SHARDS || max_jobs > MAX_JOBS_LIMIT) {
		pr_err("max_jobs must be from %u to %u\n", GRTRACE_NR_SHARDS, MAX_JOBS_LIMIT);
		return -EINVAL;
	}
	count = roundup_pow_of_two(max_jobs);
	grtrace_table.last_bucket = count - 1;
	jobs = vzalloc(array_size(max_jobs, sizeof(*jobs)));
	grtrace_table.buckets = vzalloc(array_size(count, sizeof(struct hlist_head)));
	if (!jobs || !grtrace_table.buckets) {
		grtrace_table_exit();
		return -ENOMEM;
	}
	for (i = 0; i < GRTRACE_NR_SHARDS; i++)
		raw_spin_lock_init(&grtrace_table.shards[i].lock);
	for (i = 0; i < max_jobs; i++)
		hlist_add_head(&jobs[i].node, &grtrace_table.shards[i % GRTRACE_NR_SHARDS].free);
	return 0;
}

void grtrace_table_exit(void)
{
	vfree(grtrace_table.buckets);
	vfree(jobs);
}

static bool has_just_completed(const struct grtrace_shard *shard, struct grtrace_fence fence)
{
	unsigned int i;

	for (i = 0; i < GRTRACE_NR_RECENT; i++) {
		if (shard->recent[i].seqno == fence.seqno && shard->recent[i].ctx == fence.ctx &&
		    i < shard->nr_recent)
			return true;
	}
	return false;
}

static void clear(struct grtrace_job *job)
{
	job->slow_ns = 0;
	job->thinned = false;
	job->hidden = false;
	job->decision = GRTRACE_DECISION_WRITTEN;
	job->status = 0;
	job->end_ns = 0;
	job->waited_ns = 0;
	job->wait_since_ns = 0;
	job->timed_out = false;
	job->withdrawn = false;
	job->behind_unseen = false;
	job->overtaken = false;
	job->shared = false;
	job->batched = false;
	job->with_run_job = false;
	job->start_kind = GRTRACE_ORIGIN_UNKNOWN;
	job->commit_ns = 0;
	job->issue_ns = 0;
	job->ahead_end_ns = 0;
	job->ahead_interrupt = 0;
	job->start_ns = 0;
}

/*
 * Adds a job that grtrace_table_lock() did not find; @submit_ns is 0 at any later step. Returns
 * -ENOSPC if there is no room for it or its ring, or -ENOENT if it is to be ignored.
 *
 * Once a submit has found no room, a job that we do not know may be that one. It has been counted,
 * and would be traced by half, so from then on the adapter's jobs come in only by their submits.
 */
struct grtrace_job *grtrace_table_add(const struct grtrace_slot *slot,
				      struct grtrace_adapter *adapter,
				      const struct grtrace_job_id *id, u64 submit_ns)
{
	struct grtrace_shard *shard = slot->shard;
	struct grtrace_job *job;

	if (!id->queue || has_just_completed(shard, id->fence))
		return ERR_PTR(-ENOENT);
	if (hlist_empty(&shard->free) || (!submit_ns && READ_ONCE(adapter->overflowed)))
		return ERR_PTR(-ENOSPC);
	job = hlist_entry(shard->free.first, struct grtrace_job, node);
	job->fence = id->fence;
	job->adapter = adapter;
	job->submit_ns = submit_ns;
	if (!grtrace_origin_get(job, id))
		return ERR_PTR(-ENOSPC);

	clear(job);
	job->arrived_ns = submit_ns ?: grtrace_now_ns();
	__hlist_del(&job->node);
	hlist_add_head(&job->node, slot->bucket);
	grtrace_decide_on_arrival(job);
	grtrace_stats_arrive(job);
	shard->counts.seen++;
	shard->counts.in_flight++;
	if (job->thinned) {
		shard->counts.thinned_in_flight++;
		shard->counts.hidden_in_flight += job->hidden;
	}
	return job;
}

/* The same for a job whose submit was not seen, which is rare. */
noinline struct grtrace_job *grtrace_table_add_late(const struct grtrace_slot *slot,
						    struct grtrace_adapter *adapter,
						    const struct grtrace_job_id *id)
{
	return grtrace_table_add(slot, adapter, id, 0);
}

/* Counts a job that found no room. Returns false if another adapter has just had it counted. */
bool grtrace_table_note_overflow(struct grtrace_shard *shard, struct grtrace_fence fence)
{
	if (shard->counts.overflowed && grtrace_fence_equal(shard->last_overflow, fence))
		return false;
	shard->last_overflow = fence;
	shard->counts.seen++;
	shard->counts.overflowed++;
	return true;
}

static void free_job(struct grtrace_shard *shard, struct grtrace_job *job)
{
	if (job->process)
		grtrace_place_put(&job->process->users);
	grtrace_place_put(&job->ring->users);
	__hlist_del(&job->node);
	hlist_add_head(&job->node, &shard->free);
	shard->counts.in_flight--;
	if (job->thinned) {
		shard->counts.thinned_in_flight--;
		shard->counts.hidden_in_flight -= job->hidden;
	}
}

/* For a job that has completed, and is on no other list. */
void grtrace_table_remove(struct grtrace_shard *shard, struct grtrace_job *job)
{
	shard->recent[shard->nr_recent++ % GRTRACE_NR_RECENT] = job->fence;
	shard->counts.decisions[job->decision]++;
	free_job(shard, job);
}

/* Removes the adapter's jobs, after @release has taken each off the other lists. May sleep. */
void grtrace_table_drain(struct grtrace_adapter *adapter, void (*release)(struct grtrace_job *))
{
	struct grtrace_slot slot;
	struct hlist_node *next;
	struct grtrace_job *job;
	unsigned int i;

	for (i = 0; i <= grtrace_table.last_bucket; i++) {
		if (hlist_empty(&grtrace_table.buckets[i]))
			continue;
		grtrace_table_lock_bucket(&slot, i);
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
	unsigned int decision;

	memset(counts, 0, sizeof(*counts));
	for (shard = grtrace_table.shards; shard < grtrace_table.shards + GRTRACE_NR_SHARDS;
	     shard++) {
		raw_spin_lock_irq(&shard->lock);
		counts->seen += shard->counts.seen;
		counts->in_flight += shard->counts.in_flight;
		counts->thinned_in_flight += shard->counts.thinned_in_flight;
		counts->hidden_in_flight += shard->counts.hidden_in_flight;
		counts->overflowed += shard->counts.overflowed;
		counts->abandoned += shard->counts.abandoned;
		for (decision = 0; decision < GRTRACE_NR_DECISIONS; decision++)
			counts->decisions[decision] += shard->counts.decisions[decision];
		raw_spin_unlock_irq(&shard->lock);
	}
}

/* Returns the first bucket from this one on that has a job, or -1. */
long grtrace_table_seek(unsigned long bucket)
{
	for (; bucket <= grtrace_table.last_bucket; bucket++) {
		if (!hlist_empty(&grtrace_table.buckets[bucket]))
			return bucket;
	}
	return -1;
}

/* Returns false if the bucket has no @nth job. */
bool grtrace_table_copy(unsigned int bucket, unsigned int nth, struct grtrace_job_copy *copy)
{
	struct grtrace_slot slot;
	struct grtrace_job *job;

	grtrace_table_lock_bucket(&slot, bucket);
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
	for (i = 0; i < GRTRACE_NR_SHARDS; i++)
		used += READ_ONCE(grtrace_table.shards[i].counts.in_flight);
	return scnprintf(buf, PAGE_SIZE, "%llu\n", used);
}

static const struct kernel_param_ops in_flight_ops = {
	.set = grtrace_param_read_only,
	.get = in_flight_show,
};
module_param_cb(jobs_in_flight, &in_flight_ops, NULL, 0400);
MODULE_PARM_DESC(jobs_in_flight, "read only: the jobs in the table now");
