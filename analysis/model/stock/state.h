/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the stock stage share. */
#ifndef GRTRACE_MODEL_STOCK_STATE_H
#define GRTRACE_MODEL_STOCK_STATE_H

#include <sys/queue.h>

#include "analysis/model/jobs/job.h"
#include "analysis/model/source.h"
#include "analysis/model/stock/stock.h"
#include "analysis/read/stock/stock.h"

#define STOCK_BUCKETS 8192
#define STOCK_NAME_BUCKETS 256
#define STOCK_CONTEXTS 4096
#define STOCK_THREADS 1024
#define STOCK_CPUS 8192
/* amdgpu arms this many jobs of a gang before it queues the first. */
#define STOCK_GANG 4
/* Above those of our modules. */
#define STOCK_NO_RING_ID 4096

/* The ways to find a job. Each has two numbers. */
enum stock_index {
	STOCK_BY_KEY, /* ctx and seqno, of which dma_fence events keep only 32 bits */
	STOCK_BY_POINTER,
	STOCK_BY_ID, /* what counts the jobs, and the count */
	STOCK_BY_WAIT, /* the fence that it waits for */
	STOCK_NR_INDEXES,
};

enum stock_family { STOCK_SCHEDULER, STOCK_I915, STOCK_VIRTIO, STOCK_EMITTED };

struct stock_key {
	uint64_t ctx;
	uint64_t seqno;
};

struct stock_link {
	LIST_ENTRY(stock_link) chain;
	uint64_t high;
	uint64_t low;
};

struct stock_wait {
	struct stock_key fence;
	int64_t from_ns;
	int64_t to_ns;
};

TAILQ_HEAD(stock_jobs, stock_job);

struct stock_job {
	struct stock_link links[STOCK_NR_INDEXES];
	/* In flight or held. */
	TAILQ_ENTRY(stock_job) age;
	TAILQ_ENTRY(stock_job) turn;
	struct stock_key key;
	int64_t at_ns[GRTRACE_NR_STEPS];
	/* Either may be NULL: some events give a name that several rings have. */
	struct stock_name *name;
	struct stock_ring *ring;
	/* The first job to end ahead of it, and how many that it was ahead of have not ended. */
	struct stock_job *passer;
	int passed;
	/* The end of the job ahead; kept once it has been passed. */
	int64_t ahead_end_ns;
	uint64_t entity;
	/* How many jobs there had been when it came. */
	int64_t serial;
	struct stock_wait *waits;
	size_t nr_waits;
	int pid;
	int tid;
	int status;
	enum stock_family family;
	char comm[GRTRACE_COMM_LEN];

	bool keyed : 1;
	bool made_up : 1;
	bool native : 1;
	/* The old scheduler has named it by its fence's address. */
	bool had_pointer : 1;
	bool is_process : 1;
	/* Only its fences' creation was seen, and it may never have been queued. */
	bool armed_only : 1;
	/* One signal was seen, which may be that of another job's scheduled fence. */
	bool unsure : 1;
	/* It had the scheduler's own queue event; that or its run event. */
	bool queued : 1;
	bool by_scheduler : 1;
	/* In its ring's committed or passed list. */
	bool in_turn : 1;
	bool was_passed : 1;
	bool held : 1;
	bool dropped : 1;
	/* The scheduler counted no other job on the ring when it committed this. */
	bool alone : 1;
	bool measured : 1;
	bool low_level : 1;
	bool retired : 1;
	/* Its end, or the end that gave its start, is only a finished fence's signal. */
	bool rough_end : 1;
	bool rough_start : 1;
	/* Its open wait ends with the other job's commit; is certain to be a wait. */
	bool until_commit : 1;
	bool blocked : 1;
	/* What it waits for is a job that had not got that far. */
	bool expects : 1;
	bool wait_unknown : 1;
};

/* One scheduler, engine or queue. */
struct stock_ring {
	struct stock_ring *next;
	struct stock_name *name;
	char device[GRTRACE_DEVICE_LEN];
	int id;
	struct stock_jobs committed;
	struct stock_jobs passed;
	int64_t last_end_ns;
	bool last_end_rough;
	/* A job may have ended then, or before. */
	int64_t doubt_ns;
	/* The old scheduler's ids: the highest, and a bit for it and each of the 63 before. */
	uint64_t last_job_id;
	uint64_t recent_ids;
	int64_t losses;
	/* Its count of jobs on the hardware has agreed with ours. */
	bool counts_jobs;
	/* It stands for several engines, so nothing says what ran behind what. */
	bool is_virtual;
};

struct stock_name {
	struct stock_name *next;
	char text[GRTRACE_RING_LEN];
	enum grtrace_engine engine;
	int id;
	struct stock_ring *rings;
	/* It is the address of a name; alias is that name, once known. */
	bool is_address;
	struct stock_name *alias;
	/* Its driver makes a scheduler of this name for each entity. */
	bool per_entity;
	/* Our modules trace a ring of this name. */
	bool native;
	/* The old scheduler names this ring's jobs. */
	bool has_pointers;
};

/* A context of finished fences, or an entity of the old scheduler. Old ones are forgotten. */
struct stock_context {
	uint64_t tag;
	int64_t used;
	struct stock_ring *ring;
	uint64_t made_up_ctx;
	/* The old scheduler's entity that it belongs to, or 0. */
	uint64_t entity;
	bool has_finished;
	uint32_t finished_seqno;
};

/* Events that belong together come one after the other in a thread. It leaves these notes. */
struct stock_thread {
	int64_t tid;
	char comm[GRTRACE_COMM_LEN];
	/* A scheduler's fence that may be the first of a pair. */
	bool has_created;
	struct stock_key created;
	/* The latest last. */
	struct stock_key armed[STOCK_GANG];
	int nr_armed;
	/* The pointers of the jobs whose scheduled and finished fences signal next, or 0. */
	uint64_t ran;
	uint64_t done;
	int64_t stray_before_ns;
	bool has_run;
	/* The last fence that it signalled was not the scheduler's. */
	bool after_hardware;
	bool has_emitted;
	struct stock_key emitted;
	bool waiting;
	struct stock_wait wait;
	/* The span's, when it was last seen. */
	int64_t losses;
};

struct stock_cpu {
	int64_t first_ns;
	int64_t last_ns;
	bool seen;
	bool lost;
};

struct stock_span {
	bool begun;
	int nr_cpus;
	int64_t first_ns;
	int64_t last_ns;
	/* The longest stretch before the latest gap, and the end of that gap. */
	int64_t best_from_ns;
	int64_t best_to_ns;
	int64_t since_ns;
	/* When the last buffer began that a job shows to have begun late. */
	int64_t whole_ns;
	int64_t holes;
	/* Some buffers were overwritten, and nothing says which. */
	bool overwritten;
	int64_t losses;
	struct stock_cpu cpus[STOCK_CPUS];
};

struct grtrace_stock {
	grtrace_event_fn fn;
	void *data;
	int err;
	/* The record in hand. */
	const struct grtrace_event *event;
	const struct grtrace_stock_record *record;
	int64_t now_ns;
	/* A bit for each kind so far. */
	uint32_t kinds;
	bool has_native;
	/* Some jobs are known only by their pointers until they run. */
	bool has_pointers;
	struct grtrace_source source;
	struct grtrace_stock_findings findings;
	struct grtrace_event out;

	struct stock_jobs in_flight, held, spare;
	size_t nr_in_flight, nr_held, nr_waiting, nr_headless, nr_given_up, nr_names;
	int64_t serial;
	/* A job ended then, on a ring that is not known. */
	int64_t stray_ns;
	int nr_ids;
	uint64_t nr_made_up;
	struct stock_name *last_name;
	struct stock_name *names[STOCK_NAME_BUCKETS];
	struct stock_context contexts[STOCK_CONTEXTS];
	struct stock_thread threads[STOCK_THREADS];
	struct stock_span span;
	/* The latest keys in our own events, which may come before a stock job has its key. */
	struct stock_key native_keys[STOCK_BUCKETS];
	LIST_HEAD(, stock_link) buckets[STOCK_NR_INDEXES][STOCK_BUCKETS];
};

#define STOCK_SAW(stock, kind) ((stock)->kinds & 1U << GRTRACE_STOCK_##kind)
/* The kinds that make jobs of fences that are not the scheduler's. */
#define STOCK_DRIVER_KINDS (1U << GRTRACE_STOCK_EMIT | ~0U << GRTRACE_STOCK_I915_QUEUE)
#define STOCK_VALUE(stock, slot) ((stock)->record->value[GRTRACE_SLOT_##slot])
#define STOCK_TEXT(stock, slot) ((stock)->record->text[GRTRACE_SLOT_##slot])
#define STOCK_HAS(stock, slot) grtrace_stock_has((stock)->record, GRTRACE_SLOT_##slot)

static inline bool stock_saw(const struct stock_job *job, enum grtrace_step step)
{
	return job->at_ns[step] != GRTRACE_UNKNOWN;
}

static inline bool stock_is_in(const struct stock_job *job, enum stock_index index)
{
	return job->links[index].chain.le_prev;
}

static inline struct stock_key stock_record_key(const struct grtrace_stock *stock)
{
	return (struct stock_key){ STOCK_VALUE(stock, CTX), STOCK_VALUE(stock, SEQNO) };
}

/* The scheduler gives each entity two contexts: for scheduled fences, then for finished ones. */
static inline struct stock_key stock_shifted(struct stock_key key, int by)
{
	return (struct stock_key){ key.ctx + by, key.seqno };
}

/* Neighbouring counts get neighbouring buckets, which keeps them in the cache. */
static inline size_t stock_bucket(uint64_t high, uint64_t low)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

	high = (high * golden + low / STOCK_BUCKETS) * golden;
	return (((high ^ high >> 32) * golden >> 32) + low) % STOCK_BUCKETS;
}

/* Its place in native_keys. */
static inline size_t stock_key_bucket(struct stock_key key)
{
	return stock_bucket((uint32_t)key.ctx, (uint32_t)key.seqno);
}

/* The one that was indexed last. */
static inline struct stock_job *stock_find(const struct grtrace_stock *stock,
					   enum stock_index index, uint64_t high, uint64_t low)
{
	struct stock_link *link = LIST_FIRST(&stock->buckets[index][stock_bucket(high, low)]);

	while (link && (link->high != high || link->low != low))
		link = LIST_NEXT(link, chain);
	return link ? (struct stock_job *)(link - index) : NULL;
}

static inline struct stock_job *stock_find_key(const struct grtrace_stock *stock,
					       struct stock_key key)
{
	return stock_find(stock, STOCK_BY_KEY, (uint32_t)key.ctx, (uint32_t)key.seqno);
}

/* table.c. What returns NULL for want of memory also sets stock->err. */
void stock_index(struct grtrace_stock *stock, struct stock_job *job, enum stock_index index,
		 uint64_t high, uint64_t low);
void stock_unindex(struct stock_job *job, enum stock_index index);
struct stock_job *stock_job_new(struct grtrace_stock *stock, enum stock_family family);
/* Finds the job of @key, or makes it. */
struct stock_job *stock_job_of(struct grtrace_stock *stock, struct stock_key key,
			       enum stock_family family);
void stock_job_set_key(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key);
/* Until its own is known. It is not indexed. */
void stock_job_make_key(struct grtrace_stock *stock, struct stock_job *job, uint64_t tag,
			uint64_t seqno);
/* Forgets it, and passes nothing on. */
void stock_job_drop(struct grtrace_stock *stock, struct stock_job *job);
void stock_job_release(struct grtrace_stock *stock, struct stock_job *job);
/* NULL for an empty name. One too many sets stock->err. */
struct stock_name *stock_name_of(struct grtrace_stock *stock, const char *text);
struct stock_ring *stock_ring_new(struct grtrace_stock *stock, struct stock_name *name);
/* With no @device, the only ring of that name, or NULL if there are several. */
struct stock_ring *stock_ring_of(struct grtrace_stock *stock, struct stock_name *name,
				 const char *device);
/* For a name that is per_entity. */
struct stock_ring *stock_ring_of_entity(struct grtrace_stock *stock, struct stock_name *name,
					struct stock_context *context, const char *device);
struct stock_context *stock_context_find(struct grtrace_stock *stock, uint64_t tag);
struct stock_context *stock_context_of(struct grtrace_stock *stock, uint64_t tag);
struct stock_thread *stock_thread(struct grtrace_stock *stock);
void stock_tables_free(struct grtrace_stock *stock);

/* steps.c. Each takes the time of the record in hand, unless it is given one. */
void stock_submit(struct grtrace_stock *stock, struct stock_job *job);
void stock_commit(struct grtrace_stock *stock, struct stock_job *job);
void stock_uncommit(struct stock_job *job);
void stock_end(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns);
void stock_complete(struct grtrace_stock *stock, struct stock_job *job);
/* A job may have ended on @ring by now; on any ring if that is NULL. */
void stock_doubt(struct grtrace_stock *stock, struct stock_ring *ring);
/* Its end will not come. */
void stock_abandon(struct grtrace_stock *stock, struct stock_job *job);

/* scheduler.c */
void stock_on_queue(struct grtrace_stock *stock);
void stock_on_run(struct grtrace_stock *stock);
void stock_on_done(struct grtrace_stock *stock);
void stock_on_amdgpu_cs(struct grtrace_stock *stock);
void stock_on_amdgpu_run(struct grtrace_stock *stock);
void stock_arm(struct grtrace_stock *stock, struct stock_key key);
/* @job, which had only a pointer, has @key. */
void stock_identify(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key);

/* fence.c */
void stock_on_init(struct grtrace_stock *stock);
void stock_on_emit(struct grtrace_stock *stock);
void stock_on_signal(struct grtrace_stock *stock);

/* drivers.c */
void stock_on_i915(struct grtrace_stock *stock);
/* Returns true, having completed it, if a request's signal is too late to be its end. */
bool stock_i915_signals_late(struct grtrace_stock *stock, struct stock_job *job);
void stock_on_virtio_queue(struct grtrace_stock *stock);
void stock_on_virtio_response(struct grtrace_stock *stock);

/* wait.c */
void stock_on_depend(struct grtrace_stock *stock);
void stock_on_wait_start(struct grtrace_stock *stock);
void stock_on_wait_end(struct grtrace_stock *stock);
/* @job no longer waits, though we did not see what it waited for. */
void stock_wait_close(struct grtrace_stock *stock, struct stock_job *job);
/* The job or fence of @key has finished, or has only been committed. */
void stock_wait_release(struct grtrace_stock *stock, struct stock_key key, bool finished);

/* emit.c. Passes it on, unless it is no job or one of our modules', and drops it. */
void stock_emit(struct grtrace_stock *stock, struct stock_job *job);
/* With no @job it is a thread's. */
void stock_emit_wait(struct grtrace_stock *stock, const struct stock_job *job,
		     const struct stock_wait *wait);
/* A later job of its ring or context is over, so its own end is not merely yet to come. */
bool stock_is_overdue(struct grtrace_stock *stock, const struct stock_job *job);

/* span.c */
void stock_span_begin_cpu(struct stock_span *span, struct stock_cpu *cpu, int64_t now_ns);
void stock_span_lose(struct stock_span *span, int cpu);
/* An event that should have come after @after_ns is missing. */
void stock_span_hole(struct stock_span *span, int64_t after_ns);
void stock_span_finish(struct stock_span *span, struct grtrace_stock_findings *findings);

static inline struct stock_cpu *stock_span_cpu(struct stock_span *span, int cpu)
{
	return &span->cpus[(unsigned int)cpu % STOCK_CPUS];
}

#endif
