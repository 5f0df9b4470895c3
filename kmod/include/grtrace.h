/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the core offers to adapters.
 *
 * Registration sleeps. Everything else is for use inside hooks: it neither sleeps nor allocates,
 * works in any context but NMI, and keeps no pointer that it is given except the adapter's.
 */
#ifndef GRTRACE_H
#define GRTRACE_H

#include <linux/kprobes.h>
#include <linux/list.h>
#include <linux/types.h>

#include "grtrace_abi.h"
#include "grtrace_kfd.h"
#include "grtrace_tsg.h"

struct module;
struct tracepoint;

/**
 * struct grtrace_hook - one place in a driver or the kernel to be called from
 * @tracepoint: the names that the tracepoint has had; the first one found is used
 * @probe: its probe, which takes an unused void pointer and then the tracepoint's arguments
 * @function: instead of a tracepoint, a function of the adapter's driver
 * @on_entry: called on entry to @function
 * @on_call: instead of that, the entry handler of a return probe on @function
 * @on_return: its handler, which runs unless @on_call gave other than 0
 * @call_size: the room that those two share, in the instance's data
 * @optional: the adapter works without this hook
 * @often_absent: many builds of the driver lack it, and are traced as well as they can be
 */
struct grtrace_hook {
	const char *tracepoint[2];
	void *probe;
	const char *function;
	kprobe_pre_handler_t on_entry;
	kretprobe_handler_t on_call;
	kretprobe_handler_t on_return;
	size_t call_size;
	bool optional;
	bool often_absent;

	/* private: the core's */
	struct tracepoint *found;
	struct kretprobe kretprobe; /* without @on_return, only its kprobe */
	bool attached;
};

/*
 * A kprobe that is not on ftrace's site runs its handler as an NMI, where the core's locks cannot
 * be taken; or it becomes a jump, which the kernel mishandles if the driver goes soon after it.
 */
#define GRTRACE_KPROBES_ARE_SAFE IS_ENABLED(CONFIG_KPROBES_ON_FTRACE)

/* The kernel skips a kprobe that interrupts another's handler, or has too many calls at once. */
static inline unsigned long grtrace_kretprobe_missed(const struct kretprobe *probe)
{
	return READ_ONCE(probe->nmissed) + READ_ONCE(probe->kp.nmissed);
}

/**
 * struct grtrace_ring_info - a hardware queue, as an adapter describes it
 * @id: tells apart queues that share @device and @name; never recorded
 * @device: the device's name
 * @name: the ring's name
 * @engine: leave it unknown to have it inferred from @name
 * @time_sliced: its contexts take turns unseen, so a job's end tells nothing of another's jobs
 * @shared_engine: if not empty, it takes turns unseen with the rings of @device that name the same
 * @pinned: that name stands for several engines, and this ring has one that no other pinned ring has
 */
struct grtrace_ring_info {
	u64 id;
	char device[GRTRACE_DEVICE_LEN];
	char name[GRTRACE_RING_LEN];
	enum grtrace_engine engine;
	bool time_sliced;
	bool pinned;
	char shared_engine[16];
};

/**
 * struct grtrace_adapter - one source of events
 * @name: shown in the adapters parameter
 * @driver: the module that @hooks are in, unless it is built in; NULL for the kernel itself
 * @never_built_in: @driver is always a module, though the kernel may have the same tracepoints
 * @hooks: attached in this order while grtrace is in use and the driver is present. List a
 *	job's last step first, so that a job that is seen at all is seen to complete.
 * @nr_hooks: their number
 * @decline: optional; returns why this build of the driver (NULL if built in) must be left alone
 * @describe: fills in a zeroed ring description for a queue that the adapter passed to the core
 * @reports_issues: its commit comes before the driver's work, and grtrace_issue() after that
 * @measures_starts: it calls grtrace_start(), so starts are inferred only for jobs that lack one
 * @measures_switches: it calls grtrace_ctx_switch(), so none are inferred
 * @queues_outlive_contexts: for the jobs of one fence context, one queue pointer always means the
 *	same ring. @describe is then not called for each job.
 * @misses_ends: a job that it completes with no end may have ended long before
 * @misses_waits: its jobs wait for fences unseen, so their time on fences is unknown
 * @attach: optional; sets probes that @hooks cannot describe, after those. If it cannot set them
 *	all it names one in @missing and returns an error, and the adapter goes on without it.
 * @detach: optional; removes them, and waits for their handlers
 */
struct grtrace_adapter {
	const char *name;
	const char *driver;
	bool never_built_in;
	struct grtrace_hook *hooks;
	unsigned int nr_hooks;
	const char *(*decline)(const struct module *driver);
	void (*describe)(const void *queue, struct grtrace_ring_info *ring);
	bool reports_issues;
	bool measures_starts;
	bool measures_switches;
	bool queues_outlive_contexts;
	bool misses_ends;
	bool misses_waits;
	int (*attach)(const struct module *driver, const char **missing);
	void (*detach)(void);

	/* private: the core's */
	struct list_head node;
	bool attached;
	bool has_own_probes;
	bool overflowed;
	const char *failed_hook;
	int failure;
};

struct grtrace_fence {
	u64 ctx;
	u64 seqno;
};

/**
 * struct grtrace_job_id - names a job
 * @fence: the fence that signals when it is finished
 * @queue: passed to the adapter's describe() if the job is new to the core. With NULL, a job
 *	that the core does not know is ignored.
 * @kernel_owner: for grtrace_submit(), if the driver makes the job for its own purposes: one of the
 *	names in grtrace_kernel_jobs.h
 */
struct grtrace_job_id {
	struct grtrace_fence fence;
	const void *queue;
	const char *kernel_owner;
};

void grtrace_adapter_register(struct grtrace_adapter *adapter);
/* On return no hook of the adapter is running, and its jobs in flight are forgotten. */
void grtrace_adapter_unregister(struct grtrace_adapter *adapter);
/* Whether its driver is loaded now. It sleeps. */
bool grtrace_adapter_has_driver(const struct grtrace_adapter *adapter);

/* Lets a hook that runs often skip the work for an event that would not be written. */
bool grtrace_level_reaches(enum grtrace_level level);
/* The clock of every time that the core takes or is given. */
u64 grtrace_now_ns(void);

/*
 * The steps of a job. Any may be the first that the core hears of it, and one that is reported
 * twice counts once, so several adapters may report the same job. The adapter that reported it
 * first completes it.
 */

/* The current process, unless @id names another owner, queued the job at @time_ns. */
void grtrace_submit(struct grtrace_adapter *adapter, const struct grtrace_job_id *id, u64 time_ns);
/* Set @ring_idle only if it is certain that no other job is on the hardware ring. */
void grtrace_commit(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
		    bool ring_idle);
/* The driver has given the job to the hardware. Cheap for a fence that is no job's. */
void grtrace_issue(struct grtrace_adapter *adapter, struct grtrace_fence fence);
void grtrace_start(struct grtrace_adapter *adapter, const struct grtrace_job_id *id);
/* The job is taken off the hardware before it has begun. Its next commit puts it back. */
void grtrace_withdrawn(struct grtrace_adapter *adapter, struct grtrace_fence fence);
/* The same for one that had begun. That settles an inferred start, and makes t_exec a bound. */
void grtrace_preempted(struct grtrace_adapter *adapter, struct grtrace_fence fence);
/*
 * Clear @by_hardware if the driver ended the job itself: skipped it, cancelled it in a reset, or
 * gave it no fence. Its start is then unknown, unless that was measured or the job timed out.
 */
void grtrace_end(struct grtrace_adapter *adapter, const struct grtrace_job_id *id, int status,
		 bool by_hardware);
/* The same, for an end that the driver noticed at @time_ns, before the adapter could. */
void grtrace_end_at(struct grtrace_adapter *adapter, const struct grtrace_job_id *id, int status,
		    bool by_hardware, u64 time_ns);
/* A @status of 0 keeps the one given to grtrace_end(). Cheap for a fence that is no job's. */
void grtrace_complete(struct grtrace_adapter *adapter, struct grtrace_fence fence, int status);

/* Whether @fence is that of a job in flight that @adapter reported first. As cheap as that. */
bool grtrace_job_is_own(const struct grtrace_adapter *adapter, struct grtrace_fence fence);

/*
 * Job @id, or the current thread if that is NULL, is blocked on @fence. A job is released by
 * grtrace_fence_signaled(@until), which need not be @fence, or by its own next step. The fence may
 * signal at any moment: test it again after this call, and call the exit if it has.
 */
void grtrace_sync_wait_enter(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			     struct grtrace_fence fence, struct grtrace_fence until);
/* Does nothing unless that job or thread is known to be waiting on @fence. */
void grtrace_sync_wait_exit(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
			    struct grtrace_fence fence, bool signaled);
/* Call it after the fence is marked as signalled, with a full barrier in between. */
void grtrace_fence_signaled(struct grtrace_adapter *adapter, struct grtrace_fence fence);

/* The ring runs again after a reset, whose time is in the t_exec of a job that had started. */
void grtrace_ring_restarted(struct grtrace_adapter *adapter, const void *queue);
/* The ring of job @next left context @prev_ctx to run it. */
void grtrace_ctx_switch(struct grtrace_adapter *adapter, const struct grtrace_job_id *next,
			u64 prev_ctx);
/* @queue may be NULL. The meaning of @source is the driver's. */
void grtrace_irq(struct grtrace_adapter *adapter, const void *queue, u32 source);
/* For one that belongs to no ring. */
void grtrace_device_irq(const char *device, u32 source);
/* For trouble other than a job's final status. A zero fence in @id names no job. */
void grtrace_error(struct grtrace_adapter *adapter, const struct grtrace_job_id *id,
		   enum grtrace_error_kind kind, int status);

/**
 * struct grtrace_incident - trouble of a whole device
 * @kind: a reset or a fault
 * @status: 0 or a negative errno
 * @fence: of the job that caused it, or zero
 * @pid: of the process that did, or GRTRACE_UNKNOWN
 * @ring_id: of that job, or 0
 * @address: on the GPU, or GRTRACE_UNKNOWN
 * @device: its name, which may be empty
 */
struct grtrace_incident {
	enum grtrace_error_kind kind;
	int status;
	struct grtrace_fence fence;
	pid_t pid;
	u16 ring_id;
	u64 address;
	char device[GRTRACE_DEVICE_LEN];
};

/* Fills in the job, and its process and ring if it is still in flight. */
void grtrace_incident_blame(struct grtrace_incident *incident, struct grtrace_fence fence);
void grtrace_incident(const struct grtrace_incident *incident);

/* Writes the fields of @record that @event has. */
void grtrace_kfd_emit(enum grtrace_kfd_event event, const struct grtrace_kfd_record *record);
void grtrace_tsg_emit(enum grtrace_tsg_event event, const struct grtrace_tsg_record *record);

/*
 * For the statistics: a process's queues on one GPU have stopped. @key, the driver's pointer to the
 * process, stands in for an unknown @pid. Pass the result, which may be NULL, to
 * grtrace_kfd_eviction_end() when the queues run again or go, or before the adapter detaches.
 */
struct grtrace_kfd_tally *grtrace_kfd_eviction_begin(pid_t pid, const void *key,
						     enum grtrace_kfd_trigger trigger);
void grtrace_kfd_eviction_end(struct grtrace_kfd_tally *tally);

#endif
