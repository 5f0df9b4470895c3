// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the ring and the owner of a new job.
 *
 * That means copying and comparing names, under two locks. But the next job of a context nearly
 * always has the same answers, so each CPU remembers them for a few contexts. The kernel never
 * reuses a fence context, so a queue that has since been freed cannot be taken for another.
 *
 * Callers have interrupts off.
 */
#include <linux/jhash.h>
#include <linux/jiffies.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "core.h"
#include "grtrace_kernel_jobs.h"

#define NR_MEMOS 8

struct memo {
	u64 ctx;
	const void *queue; /* compared, never followed */
	struct grtrace_ring *ring;
	u64 ring_generation;
	struct grtrace_process *process;
	u64 process_generation;
	u64 born_ns;
	struct grtrace_owner owner;
};

static DEFINE_PER_CPU(struct memo, memos[NR_MEMOS]);

/* These owners share a pid, so a hash of the name stands in for the time of birth. */
static u64 note_kernel_owner(struct grtrace_owner *owner, const char *name)
{
	owner->pid = GRTRACE_KERNEL_PID;
	owner->ns_pid = GRTRACE_KERNEL_PID;
	strscpy_pad(owner->comm, name, sizeof(owner->comm));
	owner->comm_size = strlen(owner->comm) + 1;
	return 1ULL << 32 | jhash(owner->comm, sizeof(owner->comm), 0);
}

/*
 * The owner is the process, whichever of its threads submits. An interrupt has none.
 * Returns when the process was born, or 0.
 */
noinline u64 grtrace_origin_note_owner(struct grtrace_owner *owner, const char *kernel_owner)
{
	u64 born_ns = 0;

	if (kernel_owner)
		return note_kernel_owner(owner, kernel_owner);
	if (!in_task())
		return 0;
	owner->pid = current->tgid;
	rcu_read_lock();
	if (pid_alive(current)) {
		owner->ns_pid = task_tgid_vnr(current);
		/* The name may be changing; the last byte stays zero. */
		memcpy(owner->comm, current->group_leader->comm, sizeof(owner->comm) - 1);
		owner->comm_size = strlen(owner->comm) + 1;
		born_ns = current->group_leader->start_time;
	}
	rcu_read_unlock();
	return born_ns;
}

/* With interrupts off this is inside an RCU read section. */
static bool is_current(const struct memo *memo)
{
	const struct task_struct *leader = current->group_leader;
	u64 now[2], then[2];

	if (!in_task() || current->tgid != memo->owner.pid || !pid_alive(current))
		return false;
	BUILD_BUG_ON(sizeof(now) != sizeof(memo->owner.comm));
	memcpy(now, leader->comm, sizeof(now));
	memcpy(then, memo->owner.comm, sizeof(then));
	return leader->start_time == memo->born_ns && now[0] == then[0] && now[1] == then[1];
}

/* A place that has a user is not given away, so what is checked after the increment stays true. */
static bool recall(struct grtrace_job *job, const struct memo *memo)
{
	struct grtrace_process *process = memo->process;
	struct grtrace_ring *ring = memo->ring;

	if (!atomic_inc_unless_negative(&ring->users))
		return false;
	if (ring->generation == memo->ring_generation && READ_ONCE(ring->adapter) == job->adapter &&
	    atomic_inc_unless_negative(&process->users)) {
		if (process->generation == memo->process_generation) {
			unsigned long now = jiffies;

			WRITE_ONCE(ring->last_used, now);
			WRITE_ONCE(process->last_used, now);
			job->ring = ring;
			job->process = process;
			job->owner = memo->owner;
			return true;
		}
		grtrace_place_put(&process->users);
	}
	grtrace_place_put(&ring->users);
	return false;
}

static noinline bool look_up(struct grtrace_job *job, const struct grtrace_job_id *id,
			     struct memo *memo)
{
	u64 born_ns;

	job->owner = (struct grtrace_owner){
		.pid = GRTRACE_UNKNOWN,
		.ns_pid = GRTRACE_UNKNOWN,
		.comm_size = 1,
	};
	job->process = NULL;
	job->ring = grtrace_ring_get(job->adapter, id->queue);
	if (!job->ring || !job->submit_ns)
		return job->ring;
	born_ns = grtrace_origin_note_owner(&job->owner, id->kernel_owner);
	if (born_ns)
		job->process = grtrace_process_get(job, born_ns);
	if (job->process && job->adapter->queues_outlive_contexts && !id->kernel_owner)
		*memo = (struct memo){
			.ctx = job->fence.ctx,
			.queue = id->queue,
			.ring = job->ring,
			.ring_generation = job->ring->generation,
			.process = job->process,
			.process_generation = job->process->generation,
			.born_ns = born_ns,
			.owner = job->owner,
		};
	return true;
}

/*
 * Sets the job's ring, and if it is being submitted its owner and process. Returns false if there
 * is no room for the ring. @id has a queue.
 */
bool grtrace_origin_get(struct grtrace_job *job, const struct grtrace_job_id *id)
{
	/* The scheduler takes two contexts for each entity. */
	struct memo *memo = this_cpu_ptr(&memos[(job->fence.ctx >> 1) % NR_MEMOS]);

	if (memo->ctx == job->fence.ctx && memo->queue == id->queue && job->submit_ns &&
	    !id->kernel_owner && is_current(memo) && recall(job, memo))
		return true;
	return look_up(job, id, memo);
}
