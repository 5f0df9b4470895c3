/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the stock stage, and the record that it is handling. */
#ifndef GRTRACE_MODEL_STOCK_STAGE_H
#define GRTRACE_MODEL_STOCK_STAGE_H

#include "analysis/model/stock/job.h"
#include "analysis/model/stock/span.h"
#include "analysis/read/stock/stock.h"

#define STOCK_BUCKETS 8192
#define STOCK_NAME_BUCKETS 256
#define STOCK_CONTEXTS 4096
#define STOCK_THREADS 1024
#define STOCK_GROUPS 4096
/* amdgpu arms this many jobs of a gang before it queues the first. */
#define STOCK_GANG 4
/* Ring ids start here, above those of our modules. */
#define STOCK_NO_RING_ID 4096

/* A signal of a fence that is not the scheduler's. */
struct stock_signal {
	struct stock_key key;
	int64_t at_ns;
	int64_t record;
	/* No job has taken this as its hardware fence, and the thread has done nothing since. */
	bool fresh;
	/* The rest is set only while no ring has the context. This is its previous signal. */
	int64_t before_ns;
	bool is_amdgpu;
	uint32_t timeline;
};

/* Related events follow each other in one thread. These are the notes for its next event. */
struct stock_thread {
	int64_t tid;
	char comm[GRTRACE_COMM_LEN];
	/* A new fence of the scheduler's, which may be the first of a job's two. */
	bool has_created;
	struct stock_key created;
	int64_t created_record;
	/* The jobs that the thread is about to queue, the latest last. */
	struct stock_key armed[STOCK_GANG];
	int nr_armed;
	/* The pointers of the jobs whose scheduled and finished fences signal next, or 0. */
	uint64_t ran;
	uint64_t done;
	int64_t stray_before_ns;
	/* The job for which the thread last called run_job(). */
	struct stock_ref running;
	struct stock_signal signal;
	bool has_run;
	/* The last fence that the thread signalled was not the scheduler's. */
	bool after_hardware;
	bool has_emitted;
	struct stock_key emitted;
	bool waiting;
	struct stock_wait wait;
	/* The span's count of losses at the thread's last event. */
	int64_t losses;
};

struct grtrace_stock {
	grtrace_event_fn fn;
	void *data;
	int (*record_fn)(void *data, int64_t record, uint64_t ctx, uint64_t seqno);
	void *record_data;
	int err;
	/* The current record, its number, and the number of the last one given to a job. */
	const struct grtrace_event *event;
	const struct grtrace_stock_record *record;
	struct stock_thread *thread;
	int64_t now_ns;
	int64_t number;
	int64_t attributed;
	/* A bit for each enum grtrace_stock_kind seen so far. */
	uint32_t kinds;
	bool has_native;
	bool has_scheduled_jobs;
	/* Some jobs are known only by their pointers until they run. */
	bool has_pointers;
	/* Events are known to be missing. */
	bool has_gaps;
	/* One interrupt has ended several jobs. */
	bool has_batches;
	struct grtrace_source source;
	struct grtrace_stock_findings findings;
	struct grtrace_event out;

	struct stock_jobs in_flight, held, spare;
	size_t nr_in_flight, nr_held, nr_waiting, nr_without_commit, nr_given_up, nr_names;
	int64_t serial;
	/* The latest end of a job whose ring is not known. */
	int64_t stray_ns;
	/* The latest signal of a fence that is not the scheduler's. */
	int64_t hardware_ns;
	struct stock_ref last_ended;
	int nr_ids, nr_groups, nr_labels, nr_numbered;
	uint64_t nr_made_up;
	struct stock_block *blocks;
	struct stock_driver_state *driver_states;
	struct stock_name *last_name;
	struct stock_name *names[STOCK_NAME_BUCKETS];
	struct stock_context contexts[STOCK_CONTEXTS];
	struct stock_thread threads[STOCK_THREADS];
	struct stock_group groups[STOCK_GROUPS];
	struct stock_span span;
	/* The latest keys in our own events, which may come before a stock job has its key. */
	struct stock_key native_keys[STOCK_BUCKETS];
	LIST_HEAD(, stock_link) buckets[STOCK_NR_INDEXES][STOCK_BUCKETS];
};

#define STOCK_SAW(stock, kind) ((stock)->kinds & 1U << GRTRACE_STOCK_##kind)
/* The fields of the current record. */
#define STOCK_VALUE(stock, slot) ((stock)->record->value[GRTRACE_SLOT_##slot])
#define STOCK_TEXT(stock, slot) ((stock)->record->text[GRTRACE_SLOT_##slot])
#define STOCK_HAS(stock, slot) ((stock)->record->slots & 1U << GRTRACE_SLOT_##slot)

static inline struct stock_key stock_record_key(const struct grtrace_stock *stock)
{
	return (struct stock_key){ STOCK_VALUE(stock, CTX), STOCK_VALUE(stock, SEQNO) };
}

/* Neighbouring counts get neighbouring buckets, which keeps them in the cache. */
static inline size_t stock_bucket(uint64_t high, uint64_t low)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

	high = (high * golden + low / STOCK_BUCKETS) * golden;
	return (((high ^ high >> 32) * golden >> 32) + low) % STOCK_BUCKETS;
}

/* Where our own event with @key is remembered. */
static inline struct stock_key *stock_native_key(struct grtrace_stock *stock, struct stock_key key)
{
	return &stock->native_keys[stock_bucket((uint32_t)key.ctx, (uint32_t)key.seqno)];
}

#endif
