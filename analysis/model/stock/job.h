/* SPDX-License-Identifier: GPL-2.0 */
/* A job while the stock stage is assembling it. */
#ifndef GRTRACE_MODEL_STOCK_JOB_H
#define GRTRACE_MODEL_STOCK_JOB_H

#include "analysis/model/jobs/job.h"
#include "analysis/model/stock/ring.h"

/* An end that follows the previous one within this time was noticed by the same interrupt. */
#define STOCK_SAME_INTERRUPT_NS 20000

/* The ways to find a job. Each index has a key of two numbers. */
enum stock_index {
	STOCK_BY_KEY, /* ctx and seqno, of which dma_fence's events keep only 32 bits */
	STOCK_BY_POINTER,
	STOCK_BY_ID, /* which counter numbers the jobs, and the job's number */
	STOCK_BY_WAIT, /* the fence that the job waits for */
	STOCK_NR_INDEXES,
};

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
	/*
	 * If the other job was on the waiter's scheduler, the wait ended at that job's commit.
	 * @other_ring is NULL if the trace has already settled the question.
	 */
	int64_t other_commit_ns;
	const struct stock_ring *other_ring;
	/* The driver may make jobs wait until the other job's end, even on its own ring. */
	bool other_may_block;
};

struct grtrace_stock;

/* How one driver's jobs differ from the rest. Any member may be left out. */
struct stock_family {
	/* The jobs are the DRM scheduler's. */
	bool scheduled;
	/* An engine runs one job at a time, but not in the order of their commits. */
	bool any_order;
	/* Our adapter has other names for the rings. If a trace has our events, it has these jobs. */
	bool other_ring_names;
	/* Called as @job ends. Returns true if it has set the job's start. */
	bool (*place_start)(struct grtrace_stock *stock, struct stock_job *job);
	/* Called as @job's fence signals. Returns true if the signal is not the job's end. */
	bool (*take_signal)(struct grtrace_stock *stock, struct stock_job *job);
	/* Returns true if @job must not be passed on. */
	bool (*leave_out)(struct grtrace_stock *stock, const struct stock_job *job);
};

struct stock_job {
	struct stock_link links[STOCK_NR_INDEXES];
	/* In the stage's in_flight or held list. */
	TAILQ_ENTRY(stock_job) age;
	/* In its ring's committed or passed list. */
	TAILQ_ENTRY(stock_job) turn;
	const struct stock_family *family;
	/* How many jobs came before this one. */
	int64_t serial;
	struct stock_key key;
	int64_t at_ns[GRTRACE_NR_STEPS];
	/* When run_job() returned, which is when the scheduled fence signals. */
	int64_t ready_ns;
	/* With @timed: the GPU's own times, which replace the start and end that we infer. */
	struct grtrace_interval executed;
	/* Either may be NULL. Some events give only a name, which several rings may have. */
	struct stock_name *name;
	struct stock_ring *ring;
	/* The first job that overtook this one, and how many unfinished jobs this one overtook. */
	struct stock_job *passer;
	int passed;
	/* The scheduler's count of jobs on the ring at the commit, including this one; or 0. */
	int on_ring;
	/* The end of the job ahead, saved when this job is overtaken. */
	int64_t ahead_end_ns;
	/* The stage's stray_ns when the job ended. */
	int64_t stray_ns;
	uint64_t entity;
	/* With @has_earlier: the id of the entity's previous job, and when that was queued. */
	uint64_t earlier_id;
	int64_t earlier_ns;
	/* In a mixed pool: the job's group, and the group in whose row it is shown. */
	int group;
	int row;
	int kthread;
	/* Of its hardware fence: the context with @made_fence, and the seqno with @has_signal. */
	uint32_t hardware_ctx;
	uint32_t hardware_seqno;
	int pid;
	int tid;
	int status;
	char comm[GRTRACE_COMM_LEN];
	struct stock_wait *waits;
	size_t nr_waits;
	/* The job that the open wait is for. */
	struct stock_ref awaited;
	/* The numbers of the job's records, if the caller asked for them. */
	int64_t *records;
	size_t nr_records;
	/* For the driver's own use. */
	struct stock_job *driver_link;
	uint8_t driver_bits;
	/* Bits of enum grtrace_stock_flag that only the driver can know. */
	uint8_t flags;

	/* The job is over, and stays for later events that name it. */
	bool held : 1;
	bool dropped : 1;
	/* Our modules recorded the same job. */
	bool native : 1;
	bool keyed : 1;
	bool made_up : 1;
	/* Two events gave the same key. */
	bool key_confirmed : 1;
	bool had_pointer : 1;
	bool has_id : 1;
	bool has_earlier : 1;
	/* Only the creation of its fences was seen, so the job may never have been queued. */
	bool armed_only : 1;
	/* Only one signal was seen, which may be that of another job's scheduled fence. */
	bool unsure : 1;

	/* Events seen: the scheduler's queue event; its queue or run event; amdgpu's run event. */
	bool queued : 1;
	bool by_scheduler : 1;
	bool by_amdgpu : 1;
	/* The scheduled fence has signalled. */
	bool returned : 1;
	bool made_fence : 1;
	bool has_signal : 1;
	/* Who submitted the job, if that is known; and whether @pid is a process or a thread. */
	bool by_program : 1;
	bool by_kernel : 1;
	bool is_process : 1;

	bool in_turn : 1;
	bool was_passed : 1;
	/* The scheduler counted no job on the ring when this one was queued. */
	bool found_idle : 1;
	/* Its hardware fence directly follows that of the ring's previous job. */
	bool follows_last : 1;
	/* The job was over, or was skipped, by the time that run_job() returned. */
	bool ended_in_run : 1;
	/* The evidence about its ring conflicts. */
	bool unplaced : 1;
	/* Its start does not depend on the order of the ring's jobs. */
	bool placed_apart : 1;
	bool measured : 1;
	bool timed : 1;
	/* With @timed: the GPU ran other work inside @executed. */
	bool preempted : 1;
	/* Its end, or the end that gave its start, is only the signal of a finished fence. */
	bool rough_end : 1;
	bool rough_start : 1;
	/* Its t_exec may include other work. */
	bool shared : 1;
	/* Its end was noticed together with that of the job ahead. */
	bool batched : 1;
	/* It ended just after the job ahead. */
	bool ends_batch : 1;
	/* A batch beside it contains a job with no start. */
	bool hides_batch : 1;
	/* The next end on its ring may be missing. */
	bool before_gap : 1;

	bool wait_unknown : 1;
	/* The rest describes the open wait. The wait ends at the other job's commit. */
	bool until_commit : 1;
	/* The job is certain to be waiting. */
	bool blocked : 1;
	/* The other job was not over when the wait began. */
	bool expects : 1;
	/* The other job's ring has the same name; and that job had not been committed. */
	bool may_pipeline : 1;
	bool expects_commit : 1;
	/* The wait's event also fits a job of another GPU. */
	bool contested : 1;
};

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

/* The earliest time at which the job could start on an idle ring. */
static inline int64_t stock_ready_ns(const struct stock_job *job)
{
	return job->ready_ns != GRTRACE_UNKNOWN && !job->ended_in_run ? job->ready_ns :
									job->at_ns[GRTRACE_COMMIT];
}

/* The tag of the job's entity in the table of contexts, or 0. */
static inline uint64_t stock_entity(const struct stock_job *job)
{
	return job->entity || !job->keyed ? job->entity : (uint32_t)job->key.ctx;
}

static inline const struct stock_name *stock_job_name(const struct stock_job *job)
{
	const struct stock_name *name = job->ring ? job->ring->name : job->name;

	return name ? stock_real_name(name) : NULL;
}

/* The pool of the job's proven ring, or else the job's ring itself. */
static inline struct stock_ring *stock_pool_of(const struct stock_job *job)
{
	return job->ring && job->ring->pool ? job->ring->pool : job->ring;
}

static inline bool stock_is_in(const struct stock_job *job, enum stock_index index)
{
	return job->links[index].chain.le_prev;
}

/* The scheduler gives each entity two contexts: for scheduled fences, then for finished ones. */
static inline struct stock_key stock_shifted(struct stock_key key, int by)
{
	return (struct stock_key){ key.ctx + by, key.seqno };
}

/* dma_fence's events keep only 32 bits of each number. */
static inline bool stock_same_key(struct stock_key a, struct stock_key b)
{
	return (uint32_t)a.ctx == (uint32_t)b.ctx && (uint32_t)a.seqno == (uint32_t)b.seqno;
}

#endif
