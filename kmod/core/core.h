/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shared by the files of the core.
 *
 * Sleeping locks: event_mutex, tracepoint_module_list_mutex or settings_lock, then adapters_lock,
 * then aggregator_lock or the tracepoint and kprobe locks. Spinlocks: a job's shard, then a wait
 * bucket or a set of rings or processes, then a ring, then a shared engine. All of those are raw
 * and taken with interrupts off, as fences signal in hard interrupts.
 */
#ifndef GRTRACE_CORE_H
#define GRTRACE_CORE_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>

#include "grtrace.h"
#include "grtrace_settings.h"
#include "tally.h"

/* In the core a time of 0 was not seen; events say GRTRACE_UNKNOWN. */

#define GRTRACE_NR_RINGS 2048
#define GRTRACE_NR_PROCESSES 2048

#define GRTRACE_JOB_EVENTS ((u32)GENMASK(GRTRACE_BIT_WAIT, GRTRACE_BIT_SUBMIT))

#define GRTRACE_FILTERS(X)                              \
	X(4, GRTRACE_DECISION_BY_OFF, "by_off")         \
	X(5, GRTRACE_DECISION_BY_PID, "by_pid")         \
	X(6, GRTRACE_DECISION_BY_UID, "by_uid")         \
	X(7, GRTRACE_DECISION_BY_ENGINE, "by_engine")   \
	X(8, GRTRACE_DECISION_BY_RING, "by_ring")       \
	X(9, GRTRACE_DECISION_BY_CONTEXT, "by_context") \
	X(10, GRTRACE_DECISION_BY_EVENTS, "by_events")  \
	X(11, GRTRACE_DECISION_BY_LATENCY, "by_latency")

/* The decision to keep or drop a job's events, and the reason for it. */
enum grtrace_decision {
	GRTRACE_DECISION_WRITTEN,
	GRTRACE_DECISION_KEPT_FAILED,
	GRTRACE_DECISION_SAMPLED_OUT,
	GRTRACE_DECISION_RATE_LIMITED,
	GRTRACE_FILTERS(GRTRACE_AS_ENUM) GRTRACE_NR_DECISIONS
};

/* The same, as users see it. */
struct grtrace_outcomes {
	u64 written;
	u64 filtered;
	u64 sampled_out;
	u64 rate_limited;
};

/* The fields of the window event. */
struct grtrace_window {
	u64 time_ns;
	u64 window_ns;
	u64 count;
	s64 latency_min_ns;
	s64 latency_mean_ns;
	s64 latency_max_ns;
	u64 busy_ns;
	u64 depth_mean_milli;
	u64 depth_peak;
	bool busy_at_most;
	bool latency_at_most;
};

struct grtrace_open_window {
	u64 latency_min_ns;
	u64 latency_max_ns;
	u64 depth_peak;
	/* When it began, and the ring's tally then. */
	u64 since_ns;
	u64 jobs;
	u64 latency_count;
	u64 latency_sum_ns;
	u64 busy_ns;
	u64 depth_ns;
	u64 busy_bound_ns;
	u64 latency_bound_ns;
};

struct grtrace_ring {
	/* Under its set's lock; constant while users is above zero. */
	struct grtrace_adapter *adapter; /* NULL once that has detached */
	struct grtrace_ring_info info;
	u64 generation; /* when it took this place; 0 for a place never used */
	u64 observed_from_ns; /* for how long the hooks had been held by then */
	u16 id; /* the place's, for good */
	u8 device_size, name_size; /* with the final zero */
	bool inexact; /* its oldest committed job may be over, or not be the one that runs */

	atomic_t users;
	unsigned long last_used;

	raw_spinlock_t lock;
	struct list_head committed; /* jobs on the hardware ring, oldest first */
	unsigned int nr_issued; /* among those */
	unsigned int nr_switches; /* if time-sliced: neighbours there whose contexts differ */
	struct grtrace_shared_engine *engine; /* or NULL; set under its set's lock too */
	u64 shared_ns; /* a job that started before this has not had the ring to itself */
	bool unseen_ahead; /* it may hold a job, newer than all of those, that we do not know */
	bool has_ctx;
	u64 ctx; /* of the job that ran last */
	struct grtrace_process *running; /* the owner of the oldest committed job, unless inexact */
	/* Of the first job that ended in the latest interrupt. Its process may have given way. */
	u64 batch_start_ns;
	struct grtrace_process *batch_process;
	u64 decisions[GRTRACE_NR_DECISIONS];
	struct grtrace_open_window window;
	struct grtrace_tally tally;
	struct grtrace_window last_window;
} ____cacheline_aligned;

/* One process on one ring. */
struct grtrace_process {
	/* Under its set's lock. */
	struct grtrace_ring *ring;
	u64 ring_generation;
	u64 generation;
	u64 born_ns;
	pid_t pid;
	char comm[GRTRACE_COMM_LEN];
	unsigned long last_used;

	atomic_t users;
	/* Under the ring's lock. */
	unsigned int committed; /* counted only on an inexact ring */
	struct grtrace_tally tally;
} ____cacheline_aligned;

struct grtrace_owner {
	char comm[GRTRACE_COMM_LEN];
	pid_t pid;
	pid_t ns_pid;
	u8 comm_size; /* with the final zero */
};

/* grtrace_table_add() sets each field by name, as that is cheaper than clearing it all. */
struct grtrace_job {
	/* Constant while the job is in the table. */
	struct grtrace_fence fence;
	struct grtrace_adapter *adapter;
	struct grtrace_ring *ring;
	struct grtrace_process *process; /* or NULL */
	u64 arrived_ns; /* its submit, or else the first step that we saw */
	u64 slow_ns; /* if not 0, it is kept or dropped at completion; see struct grtrace_settings */
	bool thinned; /* it arrived while the settings thinned */
	bool hidden; /* and none of its steps is written, at least until it completes */

	/* Constant until it completes, by when it is off the ring's list. */
	u8 decision;
	u16 writes; /* a bit for each of its events that is written */

	/* Under the shard's lock. */
	int status;
	struct hlist_node node;
	u64 submit_ns;
	u64 end_ns;
	u64 waited_ns;
	u64 wait_since_ns;
	struct grtrace_fence wait_fence; /* means nothing while wait_since_ns is 0 */
	struct grtrace_owner owner;
	bool timed_out;
	bool withdrawn;

	/* Under the ring's lock while on its list, where another job's end may start this one. */
	bool behind_unseen;
	bool overtaken; /* the job behind it has ended first */
	bool shared, batched, with_run_job; /* as in grtrace_job_complete */
	enum grtrace_origin start_kind;
	struct list_head ring_node;
	u64 commit_ns;
	u64 issue_ns;
	u64 ahead_end_ns;
	u64 ahead_interrupt; /* in which that end was noticed, or 0 */
	u64 start_ns;

	/* While it waits; changed under the shard's lock and the wait bucket's. */
	struct hlist_node wait_node;
	struct grtrace_fence wait_until;
};

/*
 * Rings and processes have places in a cache, and a count of their users. A place with none may be
 * given to another: its count is -1 while that happens, and its generation changes.
 */
static inline void grtrace_place_put(atomic_t *users)
{
	/* Our accesses to the place come before its reuse. */
	smp_mb__before_atomic();
	atomic_dec(users);
}

static inline bool grtrace_place_take_over(atomic_t *users, u64 *generation)
{
	if (atomic_cmpxchg(users, 0, -1))
		return false;
	WRITE_ONCE(*generation, max(grtrace_now_ns(), *generation + 1));
	return true;
}

static inline void grtrace_place_reopen(atomic_t *users)
{
	/* Pairs with the increment of whoever then checks the generation. */
	atomic_set_release(users, 0);
}

/* For names in events. They are so short that this is several times cheaper than memcpy(). */
static __always_inline void grtrace_copy_name(char *to, const char *from, size_t size)
{
	size_t done;

	if (size < 4) {
		to[0] = from[0];
		to[size / 2] = from[size / 2];
		to[size - 1] = from[size - 1];
	} else if (size <= 8) {
		__builtin_memcpy(to, from, 4);
		__builtin_memcpy(to + size - 4, from + size - 4, 4);
	} else {
		__builtin_memcpy(to, from, 8);
		for (done = 8; done + 8 < size; done += 8)
			__builtin_memcpy(to + done, from + done, 8);
		__builtin_memcpy(to + size - 8, from + size - 8, 8);
	}
}

static inline bool grtrace_fence_equal(struct grtrace_fence a, struct grtrace_fence b)
{
	return a.ctx == b.ctx && a.seqno == b.seqno;
}

/* A context's consecutive fences get consecutive values, which fills buckets evenly. */
static inline u32 grtrace_fence_hash(struct grtrace_fence fence)
{
	return hash_64(fence.ctx, 32) + (u32)fence.seqno;
}

/* The fast clock can step back a little when it is adjusted; a duration never does. */
static inline s64 grtrace_span_ns(u64 from_ns, u64 to_ns)
{
	if (!from_ns || !to_ns)
		return GRTRACE_UNKNOWN;
	return to_ns > from_ns ? to_ns - from_ns : 0;
}

/* clang-format off */
#define GRTRACE_CORE_EVENTS(X)								\
	X(job_submit) X(job_commit) X(job_start) X(job_end) X(job_complete)		\
	X(sync_wait_enter) X(sync_wait_exit) X(ctx_switch) X(irq) X(error) X(window) X(thinning)
#define GRTRACE_AS_COUNTER(name)		GRTRACE_COUNT_##name,
#define GRTRACE_KFD_AS_COUNTER(name, ...)	GRTRACE_COUNT_kfd_##name,
#define GRTRACE_TSG_AS_COUNTER(name, ...)	GRTRACE_COUNT_##name,

enum grtrace_counter {
	GRTRACE_CORE_EVENTS(GRTRACE_AS_COUNTER)
	GRTRACE_KFD_EVENTS(GRTRACE_KFD_AS_COUNTER)
	GRTRACE_TSG_EVENTS(GRTRACE_TSG_AS_COUNTER)
	GRTRACE_COUNT_LOST,
	GRTRACE_COUNT_UNATTRIBUTED,
	GRTRACE_COUNT_RATE_LIMITED,
	GRTRACE_COUNT_KFD_QUEUES,
	/* The first of a counter for each kind of error that adapters report. */
	GRTRACE_COUNT_ERRORS,
	GRTRACE_NR_COUNTERS = GRTRACE_COUNT_ERRORS + GRTRACE_NR_ERRORS
};
/* clang-format on */

DECLARE_PER_CPU(u64, grtrace_counters[GRTRACE_NR_COUNTERS]);

#define grtrace_count(counter) this_cpu_inc(grtrace_counters[counter])

/* Writes an event, whatever the settings. */
#define grtrace_emit(event, ...)                              \
	do {                                                  \
		if (trace_grtrace_##event##_enabled()) {      \
			grtrace_count(GRTRACE_COUNT_##event); \
			trace_grtrace_##event(__VA_ARGS__);   \
		}                                             \
	} while (0)

/* Writes an event of @job, if the job is kept. */
#define grtrace_job_emit(job, bit, event, ...)              \
	do {                                                \
		if ((job)->writes & BIT(GRTRACE_BIT_##bit)) \
			grtrace_emit(event, __VA_ARGS__);   \
	} while (0)

/* main.c */
int grtrace_param_read_only(const char *text, const struct kernel_param *kp);

/* settings.c */
extern unsigned int grtrace_level; /* off, too, while not enabled */

/* marker.c. Waits until its probe has gone, if its event is no longer enabled. */
void grtrace_marker_settle(void);

/* adapter.c */
int grtrace_adapters_init(void);
void grtrace_adapters_exit(void);
void grtrace_adapters_hold(void);
void grtrace_adapters_release(void);
void grtrace_adapters_settle(void);
u64 grtrace_adapters_missed(void);
void grtrace_adapter_retry(struct grtrace_adapter *adapter);
bool grtrace_adapters_wanted(void);
u64 grtrace_adapters_observed_at(u64 time_ns);
bool grtrace_adapters_observed(u64 *time_ns, u64 *observed_ns);

/* layout.c */
int grtrace_layouts_init(void);
void grtrace_layouts_exit(void);

/* hook.c */
int grtrace_hook_attach(struct grtrace_hook *hook, const struct module *driver);
unsigned long grtrace_hook_missed(const struct grtrace_hook *hook);
void grtrace_hook_detach(struct grtrace_hook *hook);
bool grtrace_hooks_built_in(const struct grtrace_adapter *adapter);

/* origin.c */
bool grtrace_origin_get(struct grtrace_job *job, const struct grtrace_job_id *id);
u64 grtrace_origin_note_owner(struct grtrace_owner *owner, const char *kernel_owner);

/* ring.c */
void grtrace_rings_init(void);
struct grtrace_ring *grtrace_ring_get(struct grtrace_adapter *adapter, const void *queue);
u16 grtrace_ring_id(struct grtrace_adapter *adapter, const void *queue);
void grtrace_rings_forget(struct grtrace_adapter *adapter);
typedef void (*grtrace_ring_visitor)(struct grtrace_ring *ring, u64 now_ns, void *data);
bool grtrace_ring_visit(unsigned int id, grtrace_ring_visitor visit, void *data);

/* process.c */
void grtrace_processes_init(void);
struct grtrace_process *grtrace_process_get(const struct grtrace_job *job, u64 born_ns);
bool grtrace_process_copy(unsigned int index, struct grtrace_process *copy, u64 *time_ns);

/* execution.c */
void grtrace_execution_commit(struct grtrace_job *job, bool ring_idle, bool issued);
void grtrace_execution_issue(struct grtrace_job *job);
void grtrace_execution_recommit(struct grtrace_job *job);
void grtrace_execution_start(struct grtrace_job *job);
void grtrace_execution_preempted(struct grtrace_job *job);
void grtrace_execution_end(struct grtrace_job *job, bool ran, u64 end_ns);
void grtrace_execution_leave(struct grtrace_job *job, bool completed, u64 now_ns);
void grtrace_execution_unseen(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			      bool ended);
void grtrace_execution_restarted(struct grtrace_ring *ring);

/* sharing.c */
void grtrace_sharing_init(void);
void grtrace_sharing_join(struct grtrace_ring *ring, const struct grtrace_ring_info *info);
void grtrace_sharing_set_working(struct grtrace_ring *ring, bool working, u64 now_ns);
void grtrace_sharing_note_unseen(struct grtrace_ring *ring, u64 now_ns);
u64 grtrace_sharing_crowded_ns(const struct grtrace_ring *ring, u64 now_ns);

/* job.c */
void grtrace_lost(const struct grtrace_fence *fence, enum grtrace_error_kind kind, pid_t pid);
void grtrace_jobs_abandon(struct grtrace_adapter *adapter);

/* wait.c */
void grtrace_waits_init(void);
void grtrace_wait_close_now(struct grtrace_job *job, bool signaled);
void grtrace_waits_forget(struct grtrace_adapter *adapter);

/* Ends the job's wait, if it has one. The caller holds its shard lock. */
static inline void grtrace_wait_close(struct grtrace_job *job, bool signaled)
{
	if (job->wait_since_ns)
		grtrace_wait_close_now(job, signaled);
}

/* decision.c */
void grtrace_decide_on_arrival(struct grtrace_job *job);
void grtrace_decide_on_completion(struct grtrace_job *job, u64 now_ns);
bool grtrace_keeps_errors(const struct grtrace_job *job);
void grtrace_charge_events(unsigned int events);
bool grtrace_keeps_thread_wait(struct grtrace_fence fence);
bool grtrace_keeps_stray_switch(void);
bool grtrace_keeps_ring_event(enum grtrace_event_bit bit, enum grtrace_level level,
			      const struct grtrace_ring *ring);
bool grtrace_keeps_event(enum grtrace_event_bit bit, enum grtrace_level level);

/* thinning.c */
void grtrace_thinning_wake(void);
void grtrace_thinning_note_listener(void);
void grtrace_thinning_exit(void);

/* stats.c */
u64 grtrace_counter_read(enum grtrace_counter counter);
void grtrace_outcomes_of(const u64 *decisions, struct grtrace_outcomes *outcomes);
void grtrace_stats_arrive(struct grtrace_job *job);
void grtrace_stats_leave(struct grtrace_job *job, bool completed, u64 now_ns);
void grtrace_stats_ring_changed(const struct grtrace_job *job, u64 now_ns);
void grtrace_stats_ran(const struct grtrace_job *job);
void grtrace_stats_catch_up(struct grtrace_ring *ring, struct grtrace_process *process, u64 now_ns);

/* tsg.c */
extern unsigned int grtrace_last_xid;

/* aggregator.c */
void grtrace_window_open(struct grtrace_ring *ring, u64 since_ns);
void grtrace_aggregator_set(unsigned int ms);
void grtrace_aggregator_attached(bool now_attached);
void grtrace_aggregator_exit(void);

/* files.c */
void grtrace_files_init(void);
void grtrace_files_exit(void);

/* listings.c */
struct dentry;

void grtrace_listings_init(struct dentry *folder);
void grtrace_listings_exit(void);

#endif
