/* SPDX-License-Identifier: GPL-2.0 */
/* The table of jobs in flight. Every step of a job looks it up, so that much is inline. */
#ifndef GRTRACE_TABLE_H
#define GRTRACE_TABLE_H

#include "core.h"

#define GRTRACE_NR_SHARDS 64U
#define GRTRACE_NR_RECENT 4U

struct grtrace_counts {
	u64 seen;
	u64 in_flight;
	u64 thinned_in_flight;
	u64 hidden_in_flight;
	u64 overflowed;
	u64 abandoned;
	u64 decisions[GRTRACE_NR_DECISIONS]; /* of completed jobs */
};

struct grtrace_shard {
	raw_spinlock_t lock;
	struct hlist_head free;
	/* Under the same lock as the jobs, so that they always add up. */
	struct grtrace_counts counts;
	/* Just completed: a second adapter's late word of one must not make a new job. */
	struct grtrace_fence recent[GRTRACE_NR_RECENT];
	u64 nr_recent;
	struct grtrace_fence last_overflow;
} ____cacheline_aligned;

struct grtrace_table {
	/* Bucket i belongs to shard i % GRTRACE_NR_SHARDS. */
	struct hlist_head *buckets;
	unsigned int last_bucket;
	struct grtrace_shard shards[GRTRACE_NR_SHARDS];
};

struct grtrace_slot {
	struct grtrace_shard *shard;
	struct hlist_head *bucket;
	unsigned long flags;
};

struct grtrace_job_copy {
	struct grtrace_job job;
	struct grtrace_ring_info ring;
	u64 time_ns;
};

extern struct grtrace_table grtrace_table;

static inline unsigned int grtrace_table_bucket(struct grtrace_fence fence)
{
	return grtrace_fence_hash(fence) & grtrace_table.last_bucket;
}

/* Takes no lock: a job is added before its fence can signal, and most fences are no job's. */
static inline bool grtrace_table_may_hold(struct grtrace_fence fence)
{
	return !hlist_empty(&grtrace_table.buckets[grtrace_table_bucket(fence)]);
}

static __always_inline void grtrace_table_lock_bucket(struct grtrace_slot *slot, unsigned int index)
	__acquires(slot->shard->lock)
{
	slot->bucket = &grtrace_table.buckets[index];
	slot->shard = &grtrace_table.shards[index % GRTRACE_NR_SHARDS];
	raw_spin_lock_irqsave(&slot->shard->lock, slot->flags);
}

/* Returns the job or NULL, with @slot locked either way. */
static __always_inline struct grtrace_job *grtrace_table_lock(struct grtrace_slot *slot,
							      struct grtrace_fence fence)
	__acquires(slot->shard->lock)
{
	struct grtrace_job *job;

	grtrace_table_lock_bucket(slot, grtrace_table_bucket(fence));
	hlist_for_each_entry(job, slot->bucket, node) {
		if (grtrace_fence_equal(job->fence, fence))
			break;
	}
	return job;
}

static __always_inline void grtrace_table_unlock(struct grtrace_slot *slot)
	__releases(slot->shard->lock)
{
	raw_spin_unlock_irqrestore(&slot->shard->lock, slot->flags);
}

int grtrace_table_init(void);
void grtrace_table_exit(void);
struct grtrace_job *grtrace_table_add_late(const struct grtrace_slot *slot,
					   struct grtrace_adapter *adapter,
					   const struct grtrace_job_id *id);
struct grtrace_job *grtrace_table_add(const struct grtrace_slot *slot,
				      struct grtrace_adapter *adapter,
				      const struct grtrace_job_id *id, u64 submit_ns);
bool grtrace_table_note_overflow(struct grtrace_shard *shard, struct grtrace_fence fence);
void grtrace_table_remove(struct grtrace_shard *shard, struct grtrace_job *job);
void grtrace_table_drain(struct grtrace_adapter *adapter, void (*release)(struct grtrace_job *));
void grtrace_table_count(struct grtrace_counts *counts);
long grtrace_table_seek(unsigned long bucket);
bool grtrace_table_copy(unsigned int bucket, unsigned int nth, struct grtrace_job_copy *copy);

/*
 * For any step but the submit. Returns the job, new if need be, or an error of grtrace_table_add().
 * @slot is locked in every case.
 */
static __always_inline struct grtrace_job *grtrace_table_lock_or_add(
	struct grtrace_slot *slot, struct grtrace_adapter *adapter, const struct grtrace_job_id *id)
	__acquires(slot->shard->lock)
{
	return grtrace_table_lock(slot, id->fence) ?: grtrace_table_add_late(slot, adapter, id);
}

#endif
