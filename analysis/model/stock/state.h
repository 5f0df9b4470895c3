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
#define STOCK_GROUPS 4096
/* How many of a ring's latest ends are kept. */
#define STOCK_ENDS 8
#define STOCK_LABEL_LEN 20
/* An end that follows the last one's events within this was noticed by the same interrupt. */
#define STOCK_SAME_INTERRUPT_NS 20000
/* The table of contexts also holds other things, whose tags have one of these bits. */
#define STOCK_TAG_ENTITY (UINT64_C(1) << 63)
#define STOCK_TAG_HARDWARE (UINT64_C(1) << 40)
#define STOCK_TAG_KTHREAD (UINT64_C(1) << 41)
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

/* A job that may have gone since. Its memory stays until the end, but may be another job's. */
struct stock_ref {
	struct stock_job *job;
	int64_t serial;
};

struct stock_wait {
	struct stock_key fence;
	int64_t from_ns;
	int64_t to_ns;
	/*
	 * If the other job was on the waiter's scheduler, the wait ended at its commit instead.
	 * other_ring is NULL where the trace has already shown which it was.
	 */
	int64_t other_commit_ns;
	const struct stock_ring *other_ring;
	/* It may be one of the jobs that others wait for to the end, even on its own ring. */
	bool other_may_block;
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
	/* When run_job() returned, which the scheduled fence's signal tells. */
	int64_t ready_ns;
	/* The stock's, when it ended. */
	int64_t stray_ns;
	uint64_t entity;
	/* The id of its entity's previous job, and when that was queued. */
	uint64_t earlier_id;
	int64_t earlier_ns;
	/* The next request that leaves i915's port with it. */
	struct stock_job *merged;
	/* The scheduler's count of jobs on the ring at its commit, with itself; or 0. */
	int on_ring;
	/* In a mixed pool: its group, and the one whose row it is in. */
	int group;
	int row;
	int kthread;
	uint32_t hardware_ctx;
	/* How many jobs there had been when it came. */
	int64_t serial;
	struct stock_wait *waits;
	size_t nr_waits;
	/* The numbers of its records, if the caller asked for them. */
	int64_t *records;
	size_t nr_records;
	/* The job of its open wait. */
	struct stock_ref awaited;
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
	/* The scheduler counted nothing on the ring when it was queued. */
	bool found_idle : 1;
	bool has_id : 1;
	bool has_earlier : 1;
	/* Two events agree on its key. */
	bool key_confirmed : 1;
	/* It has hardware_ctx, from the fence that its run_job() made. */
	bool made_fence : 1;
	/* Its scheduled fence has signalled. */
	bool returned : 1;
	/* Its hardware fence was seen to signal; and right after that of its ring's last job. */
	bool has_signal : 1;
	bool follows_last : 1;
	/* It was over, or was skipped, by the time that run_job() returned. */
	bool ended_in_run : 1;
	/* The evidence on its ring conflicts. */
	bool unplaced : 1;
	/* Its start does not rest on the order of its ring's jobs. */
	bool placed_apart : 1;
	/* Its t_exec may hold other work; its end was noticed with that of the job ahead. */
	bool shared : 1;
	bool batched : 1;
	/* It ended just after the job ahead; a batch beside it has a job with no start. */
	bool ends_batch : 1;
	bool hides_batch : 1;
	/* The next end on its ring may be missing. */
	bool before_gap : 1;
	bool by_amdgpu : 1;
	bool by_program : 1;
	bool by_kernel : 1;
	/* It is in the first port of an engine of i915's. */
	bool in_port : 1;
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
	/* That job has a ring of the same name; and had not been committed. */
	bool may_pipeline : 1;
	bool expects_commit : 1;
	/* The event of its open wait fits another GPU's job too. */
	bool contested : 1;
	bool wait_unknown : 1;
};

/* One scheduler, engine or queue; or a pool, of the schedulers that have one device and name. */
struct stock_ring {
	struct stock_ring *next;
	struct stock_name *name;
	char device[GRTRACE_DEVICE_LEN];
	int id;
	struct stock_jobs committed;
	struct stock_jobs passed;
	int64_t last_end_ns;
	bool last_end_rough : 1;
	struct stock_ref last_job;
	/* That job's commit is not in the trace, so its device is a guess. */
	bool last_was_headless : 1;
	/* A job may have ended then, or before. */
	int64_t doubt_ns;
	/* The latest ends, in a circle. */
	int64_t ends_ns[STOCK_ENDS];
	size_t nr_ends;
	/* The entity of the job that ended last. */
	uint64_t last_entity;
	/* Its count of jobs on the hardware has agreed with ours. */
	bool counts_jobs : 1;
	/* It stands for several engines, so nothing says what ran behind what. */
	bool is_virtual : 1;

	/* For a proven ring: its pool, which holds its device. NULL for any other. */
	struct stock_ring *pool;
	uint64_t entity_before;
	/* Of its hardware fences: the context, the last to signal, and the last that was a job's. */
	uint32_t context;
	uint32_t signalled;
	uint32_t claimed;
	bool has_context : 1;
	/* When the last signalled, and the last that was not seen to be a job's. */
	int64_t signalled_ns;
	int64_t unclaimed_ns;
	/* A job has ended on it; one has named its device. */
	bool used : 1;
	bool vouched : 1;
	/* The thread that handled its last end, when it had done so, and whether it went straight
	 * on. */
	int64_t noticed_by;
	int64_t noticed_ns;
	bool same_interrupt : 1;
	bool labelled;
	char label[STOCK_LABEL_LEN];

	/* For a pool: its proven rings, and how many of them are used. */
	struct stock_ring *proven;
	int nr_proven;
	const struct stock_ring *last_proven;
	/* The first to be passed on without a label. */
	const struct stock_ring *plain;
	/* Two of them were in use at once; one has had the jobs of two entities in turn. */
	bool concurrent : 1;
	bool serves_entities : 1;
	/* Their hardware fences are amdgpu's; have the scheduler's name as their timeline. */
	bool is_amdgpu : 1;
	bool names_timeline : 1;
	/* The jobs that stay in the pool are of several schedulers. */
	bool mixed : 1;
	/* Two of its jobs have had one id. */
	bool has_twins : 1;
	struct stock_recent *recent;
	/* The end of the last job to be passed on, and the commit of the last to end. */
	int64_t passed_on_ns;
	int64_t last_commit_ns;
	/* The old scheduler's ids: the first and the highest to be queued, and the last to end. */
	bool has_ids : 1;
	uint64_t first_id;
	uint64_t top_id;
	int64_t top_id_ns;
	uint64_t ended_id;
};

/* Entities of a mixed pool that share a scheduler. Each group is a tree. */
struct stock_group {
	int parent;
	/* The group that it seems to belong with, and how often in a row. */
	int candidate;
	int votes;
	int number;
	bool labelled;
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
	/* Programs submit to it through amdgpu's ioctl. */
	bool has_ioctls;
	uint64_t first_ioctl_id;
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
	/* The last job to show that, and whether the job before agreed. */
	uint64_t entity_seqno;
	bool entity_is_sure;
	bool has_finished;
	uint32_t finished_seqno;
	int64_t last_end_ns;
	bool by_program;
	struct stock_ring *proven;
	/* The tag of a hardware context that contradicted that ring, and at which job. */
	uint64_t rival;
	uint64_t rival_seqno;
	/* For an entity on one ring name: the ids that it last queued and committed, and its group.
	 */
	bool has_id;
	uint64_t last_id;
	int64_t last_id_ns;
	uint64_t committed_id;
	bool committed_queued;
	int group;
};

/* A signal of a fence that is not the scheduler's. */
struct stock_signal {
	struct stock_key key;
	int64_t at_ns;
	int64_t record;
	/* No job has taken it for its hardware fence, and the thread has done nothing else since. */
	bool fresh;
	/* The rest is only for a context that no ring has yet. This is its previous signal. */
	int64_t before_ns;
	bool is_amdgpu;
	uint32_t timeline;
};

/* Events that belong together come one after the other in a thread. It leaves these notes. */
struct stock_thread {
	int64_t tid;
	char comm[GRTRACE_COMM_LEN];
	/* A scheduler's fence that may be the first of a pair. */
	bool has_created;
	struct stock_key created;
	int64_t created_record;
	/* The latest last. */
	struct stock_key armed[STOCK_GANG];
	int nr_armed;
	/* The pointers of the jobs whose scheduled and finished fences signal next, or 0. */
	uint64_t ran;
	uint64_t done;
	int64_t stray_before_ns;
	/* The job that it last ran. */
	struct stock_ref running;
	struct stock_signal signal;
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
	grtrace_stock_record_fn record_fn;
	void *record_data;
	int err;
	/* The number of the record in hand, and of the last record that was given to a job. */
	int64_t number;
	int64_t attributed;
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
	/* When a fence that is not the scheduler's last signalled. */
	int64_t hardware_ns;
	/* Events are known to be missing. */
	bool has_gaps;
	/* An interrupt has ended several jobs. */
	bool has_batches;
	struct stock_ref last_ended;
	int nr_ids, nr_groups, nr_labels, nr_numbered;
	uint64_t nr_made_up;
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
/* The kinds that make jobs of fences that are not the scheduler's. */
#define STOCK_DRIVER_KINDS (1U << GRTRACE_STOCK_EMIT | ~0U << GRTRACE_STOCK_I915_QUEUE)
#define STOCK_VALUE(stock, slot) ((stock)->record->value[GRTRACE_SLOT_##slot])
#define STOCK_TEXT(stock, slot) ((stock)->record->text[GRTRACE_SLOT_##slot])
#define STOCK_HAS(stock, slot) grtrace_stock_has((stock)->record, GRTRACE_SLOT_##slot)

static inline struct stock_ref stock_ref_to(struct stock_job *job)
{
	return (struct stock_ref){ job, job ? job->serial : 0 };
}

/* NULL if the job has gone. */
static inline struct stock_job *stock_deref(struct stock_ref ref)
{
	return ref.job && ref.job->serial == ref.serial && !ref.job->dropped ? ref.job : NULL;
}

static inline bool stock_saw(const struct stock_job *job, enum grtrace_step step)
{
	return job->at_ns[step] != GRTRACE_UNKNOWN;
}

/* The earliest time at which it can have begun to execute, were its ring idle. */
static inline int64_t stock_ready_ns(const struct stock_job *job)
{
	return job->ready_ns != GRTRACE_UNKNOWN && !job->ended_in_run ? job->ready_ns :
									job->at_ns[GRTRACE_COMMIT];
}

/* Where ends have an event of their own, a start that rests on a signal shows a missing one. */
static inline bool stock_start_is_rough(const struct grtrace_stock *stock,
					const struct stock_job *job)
{
	return job->rough_start && job->by_scheduler && STOCK_SAW(stock, DONE);
}

/* Its entity's tag in the table of contexts, or 0. */
static inline uint64_t stock_entity(const struct stock_job *job)
{
	return job->entity || !job->keyed ? job->entity : (uint32_t)job->key.ctx;
}

static inline const struct stock_name *stock_real_name(const struct stock_name *name)
{
	return name->alias ? name->alias : name;
}

/* The tag of an entity on the rings of one name. */
static inline uint64_t stock_member_tag(uint64_t entity, const struct stock_name *name)
{
	return entity + (name ? (uint64_t)stock_real_name(name)->id << 48 : 0);
}

static inline const struct stock_name *stock_job_name(const struct stock_job *job)
{
	const struct stock_name *name = job->ring ? job->ring->name : job->name;

	return name ? stock_real_name(name) : NULL;
}

/* A job's ring is proven, or is the pool itself. */
static inline struct stock_ring *stock_pool_of(const struct stock_job *job)
{
	return job->ring && job->ring->pool ? job->ring->pool : job->ring;
}

static inline const char *stock_device(const struct stock_ring *ring)
{
	return ring->pool ? ring->pool->device : ring->device;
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

/* The one that was indexed before @job, under the same numbers. */
static inline struct stock_job *stock_find_next(struct stock_job *job, enum stock_index index)
{
	struct stock_link *own = &job->links[index], *link = LIST_NEXT(own, chain);

	while (link && (link->high != own->high || link->low != own->low))
		link = LIST_NEXT(link, chain);
	return link ? (struct stock_job *)(link - index) : NULL;
}

static inline struct stock_job *stock_find_key(const struct grtrace_stock *stock,
					       struct stock_key key)
{
	return stock_find(stock, STOCK_BY_KEY, (uint32_t)key.ctx, (uint32_t)key.seqno);
}

/* table.c. What returns NULL for want of memory also sets stock->err. */
void *stock_allocate(struct grtrace_stock *stock, size_t size);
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
uint32_t stock_name_hash(const char *text);
/* NULL for an empty name. One too many sets stock->err. */
struct stock_name *stock_name_of(struct grtrace_stock *stock, const char *text);
struct stock_ring *stock_ring_new(struct grtrace_stock *stock, struct stock_name *name);
/* With no @device, the only ring of that name, or NULL if there are several. */
struct stock_ring *stock_ring_of(struct grtrace_stock *stock, struct stock_name *name,
				 const char *device);
/* Makes a proven ring in @pool. */
struct stock_ring *stock_ring_prove(struct grtrace_stock *stock, struct stock_ring *pool);
struct stock_context *stock_context_find(struct grtrace_stock *stock, uint64_t tag);
struct stock_context *stock_context_of(struct grtrace_stock *stock, uint64_t tag);
struct stock_thread *stock_thread(struct grtrace_stock *stock);
/* The job that this thread has just run, if it is not over. */
struct stock_job *stock_running(struct grtrace_stock *stock);
void stock_tables_free(struct grtrace_stock *stock);

void stock_add_record(struct grtrace_stock *stock, struct stock_job *job, int64_t number);
void stock_report_record(struct grtrace_stock *stock, int64_t number, struct stock_key key);
/* Drops @from, which has turned out to be a part of @to. */
void stock_job_merge(struct grtrace_stock *stock, struct stock_job *from, struct stock_job *to);

/* The record in hand belongs to @job, which may be NULL. */
static inline void stock_attribute(struct grtrace_stock *stock, struct stock_job *job)
{
	if (stock->record_fn && job && stock->attributed != stock->number) {
		stock->attributed = stock->number;
		stock_add_record(stock, job, stock->number);
	}
}

/* steps.c. Each takes the time of the record in hand, unless it is given one. */
void stock_submit(struct grtrace_stock *stock, struct stock_job *job);
void stock_commit(struct grtrace_stock *stock, struct stock_job *job);
void stock_uncommit(struct stock_job *job);
/* It turns out to be on @ring, and keeps its commit. */
void stock_move(struct grtrace_stock *stock, struct stock_job *job, struct stock_ring *ring);
/* It is yet to be committed, to @ring. */
void stock_restart_on(struct stock_job *job, struct stock_name *name, struct stock_ring *ring);
/* It ended on @ring then, which the next job's start may follow. */
void stock_ring_end(struct stock_ring *ring, int64_t end_ns, bool rough);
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
/* Whether @job ends now because run_job() returned a fence that has signalled, or none. */
bool stock_ends_in_run(struct grtrace_stock *stock, const struct stock_job *job);
/* Whether @key's context can be that of @entity, which is 0 if unknown. */
bool stock_may_have_key(struct grtrace_stock *stock, uint64_t entity, struct stock_key key);
/* @job, which had only a pointer, has @key. */
void stock_identify(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key);

/* hardware.c. Each of the first four may move @job to a proven ring. */
void stock_follow_entity(struct grtrace_stock *stock, struct stock_job *job);
/* At its run event. */
void stock_follow_kthread(struct grtrace_stock *stock, struct stock_job *job);
/* At the event that tells its end, before stock_end(). */
void stock_prove_at_end(struct grtrace_stock *stock, struct stock_job *job);
/* Before it is passed on. This serves its label, and comes too late for its start. */
void stock_prove_at_last(struct grtrace_stock *stock, struct stock_job *job);
void stock_on_hardware_init(struct grtrace_stock *stock);
void stock_on_hardware_signal(struct grtrace_stock *stock, struct stock_thread *thread);
bool stock_after_hardware(const struct grtrace_stock *stock, const struct stock_thread *thread);
/* Learns what kind of ring a proven one is, from a job that ends on it. */
void stock_count_end(struct stock_ring *ring, const struct stock_job *job);

/* pool.c */
/* Before @job is indexed by @id. */
void stock_pool_add_id(struct grtrace_stock *stock, struct stock_job *job, uint64_t id);
void stock_pool_commit_id(struct grtrace_stock *stock, const struct stock_job *job);
/* Whether every earlier job of @job's entity has been committed. */
bool stock_is_first_in_entity(struct grtrace_stock *stock, const struct stock_job *job);
/* These are for a job that is still in its pool: as it ends, and before it is passed on. */
void stock_pool_end(struct grtrace_stock *stock, struct stock_job *job);
void stock_pool_settle(struct grtrace_stock *stock, struct stock_job *job);

/* batch.c */
/* As @job ends, once it has its start. @first is whether it was the oldest on its ring. */
void stock_batch_check(struct grtrace_stock *stock, struct stock_job *job, bool first);
/* Whether @job may be beside a batch that its neighbours will not show. */
bool stock_batch_is_hidden(const struct grtrace_stock *stock, const struct stock_job *job);

/* label.c */
/* Whether the schedulers of @pool are hardware rings, rather than a queue for each context. */
bool stock_serves_hardware(const struct stock_ring *pool);
/* Sets the device and ring names in stock->out. */
void stock_label(struct grtrace_stock *stock, const struct stock_job *job);

/* owner.c */
void stock_owner_from_client(struct grtrace_stock *stock, struct stock_job *job);
void stock_owner_from_ioctl(struct grtrace_stock *stock, struct stock_job *job);
void stock_owner_settle(struct grtrace_stock *stock, struct stock_job *job);

/* fence.c */
void stock_on_init(struct grtrace_stock *stock);
void stock_on_emit(struct grtrace_stock *stock);
void stock_on_signal(struct grtrace_stock *stock);

/* i915.c */
void stock_on_i915(struct grtrace_stock *stock);
/* Returns true, having completed it, if a request's signal is too late to be its end. */
bool stock_i915_signals_late(struct grtrace_stock *stock, struct stock_job *job);
/*
 * A request that may have taken turns with others starts no later than its context's last end, so
 * that its t_exec is an upper bound. Returns whether @job, which is ending, is such a one.
 */
bool stock_i915_bound_start(struct grtrace_stock *stock, struct stock_job *job);

/* virtio.c */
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
/* The job that had a made-up key, @from, has its own. */
void stock_wait_rename(struct grtrace_stock *stock, struct stock_key from, struct stock_key to);
/* Decides the waits whose end depends on whether two jobs shared a scheduler. */
void stock_wait_settle(const struct grtrace_stock *stock, struct stock_job *job);

/* emit.c. Passes it on, unless it is no job or one of our modules', and drops it. */
void stock_emit(struct grtrace_stock *stock, struct stock_job *job);
/* With no @job it is a thread's. */
void stock_emit_wait(struct grtrace_stock *stock, const struct stock_job *job,
		     const struct stock_wait *wait);
/* A later job of its context is over. */
bool stock_has_later_end(struct grtrace_stock *stock, const struct stock_job *job);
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
