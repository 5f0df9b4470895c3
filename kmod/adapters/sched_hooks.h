/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hooks on a DRM scheduler. They are compiled once for the kernel's scheduler, whose offsets
 * are constants, and once for AMD's, whose offsets are known only once it is loaded.
 *
 * The file that includes this one defines load(variable), which reads the scheduler's memory, and
 * SCHED_START, the name of drm_sched_start(). It also defines the functions declared below.
 */
#include <linux/ptrace.h>
#include <linux/workqueue.h>

#include "fence.h"
#include "grtrace_kernel_jobs.h"
#include "grtrace_layout.h"
#include "xe.h"

/* In place of an owner, amdgpu gives its VM updates this, and its other jobs 0 or a count. */
#define AMDGPU_OWNER_VM 1

struct drm_gpu_scheduler;
struct drm_sched_entity;
struct drm_sched_fence;
struct drm_sched_job;

enum sched_member {
	JOB_SCHED,
	JOB_FENCES,
	JOB_ENTITY,
	JOB_NODE,
	FENCE_SCHEDULED,
	FENCE_FINISHED,
	FENCE_PARENT,
	FENCE_SCHED,
	FENCE_OWNER,
	FENCE_CLIENT_ID,
	SCHED_PENDING,
	SCHED_TIMEOUT,
	SCHED_TIMEOUT_WORK,
	NR_SCHED_MEMBERS
};

static struct grtrace_adapter scheduler;

/* Negative for a member that this scheduler lacks. */
static __always_inline int offset_of(enum sched_member member);
/* What the adapter's describe() is given. @entity may be NULL. */
static const void *queue_of(const struct drm_gpu_scheduler *sched,
			    const struct drm_sched_entity *entity);
static bool driver_is(const struct drm_gpu_scheduler *sched, const char *name);

static __always_inline const void *at(const void *object, enum sched_member member)
{
	int offset = offset_of(member);

	return offset < 0 ? NULL : (const u8 *)object + offset;
}

/* The opposite of at(). */
static __always_inline const void *holder(const void *address, enum sched_member member)
{
	int offset = offset_of(member);

	return offset < 0 ? NULL : (const u8 *)address - offset;
}

/* Reads a member that is a pointer. A list's head gives its first node. */
static __always_inline const void *follow(const void *object, enum sched_member member)
{
	return load(*(const void *const *)at(object, member));
}

static __always_inline struct grtrace_fence key_of(const struct dma_fence *fence)
{
	u64 ctx = load(fence->context), seqno = load(fence->seqno);

	return (struct grtrace_fence){ .ctx = ctx, .seqno = seqno };
}

static __always_inline bool has_flag(const struct dma_fence *fence, unsigned int bit)
{
	return load(fence->flags) & BIT(bit);
}

static __always_inline bool is_done(const struct dma_fence *fence)
{
	return has_flag(fence, DMA_FENCE_FLAG_SIGNALED_BIT);
}

static __always_inline struct grtrace_job_id job_id(const struct drm_sched_fence *s_fence,
						    const struct drm_sched_entity *entity)
{
	return (struct grtrace_job_id){
		.fence = key_of(at(s_fence, FENCE_FINISHED)),
		.queue = queue_of(follow(s_fence, FENCE_SCHED), entity),
	};
}

/* Returns NULL for a process's job. */
static const char *kernel_owner(const struct drm_sched_fence *s_fence)
{
	unsigned long owner;

	if (offset_of(FENCE_CLIENT_ID) >= 0) {
		u64 client_id = load(*(const u64 *)at(s_fence, FENCE_CLIENT_ID));

		/* xe's own queues belong to no client, and so did amdgpu's before it reserved ids. */
		if (client_id)
			return grtrace_kernel_job_owner(client_id);
		if (driver_is(follow(s_fence, FENCE_SCHED), "xe"))
			return GRTRACE_KERNEL_OTHER;
	}
	owner = (unsigned long)follow(s_fence, FENCE_OWNER);
	if (owner == AMDGPU_OWNER_VM)
		return GRTRACE_KERNEL_VM_UPDATE;
	/* A process's job has a kernel pointer there. Other drivers leave it NULL for all jobs. */
	if (owner <= INT_MAX && driver_is(follow(s_fence, FENCE_SCHED), "amdgpu"))
		return GRTRACE_KERNEL_OTHER;
	return NULL;
}

static void on_queue(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	const struct drm_sched_fence *s_fence = follow(job, JOB_FENCES);
	struct grtrace_job_id id = job_id(s_fence, entity);

	id.kernel_owner = kernel_owner(s_fence);
	grtrace_submit(&scheduler, &id, grtrace_now_ns());
}

/* Whether @fence has the operations of the fence @member of @own. */
static __always_inline bool is_like(const struct dma_fence *fence,
				    const struct drm_sched_fence *own, enum sched_member member)
{
	const struct dma_fence *model = at(own, member);

	return grtrace_fence_ops(fence) == (const void __force *)load(model->ops);
}

/* Every fence of this scheduler has the operations of one of our own job's two. */
static const struct drm_sched_fence *as_sched_fence(const struct dma_fence *fence,
						    const struct drm_sched_fence *own)
{
	if (is_like(fence, own, FENCE_FINISHED))
		return holder(fence, FENCE_FINISHED);
	if (is_like(fence, own, FENCE_SCHEDULED))
		return holder(fence, FENCE_SCHEDULED);
	return NULL;
}

/*
 * Before 6.17 this fires for every dependency, ahead of the scheduler's own sorting, which is
 * repeated here: it skips the entity's own fences, and on the same ring it waits only until the
 * other job is committed. Later kernels fire it with the fence that they really wait for.
 */
static void on_dependency(void *data, struct drm_sched_job *job, struct dma_fence *fence)
{
	const struct drm_sched_fence *own = follow(job, JOB_FENCES);
	const struct dma_fence *scheduled = at(own, FENCE_SCHEDULED), *until = fence;
	const struct drm_sched_fence *other = as_sched_fence(fence, own);
	struct grtrace_job_id id = job_id(own, follow(job, JOB_ENTITY));
	struct grtrace_fence name;

	if (fence->context == load(scheduled->context) || fence->context == id.fence.ctx)
		return;
	if (other && follow(other, FENCE_SCHED) == follow(own, FENCE_SCHED) && !fence->error &&
	    !has_flag(fence, DMA_FENCE_FLAG_USER_BITS)) /* DRM_SCHED_FENCE_DONT_PIPELINE */
		until = at(other, FENCE_SCHEDULED);
	if (is_done(until))
		return;
	/* Name another job by its key, whichever of its fences is meant. */
	name = key_of(other ? at(other, FENCE_FINISHED) : fence);
	grtrace_sync_wait_enter(&scheduler, &id, name, key_of(until));
	if (is_done(until))
		grtrace_sync_wait_exit(&scheduler, &id, name, true);
}

static void on_run(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct grtrace_job_id id = job_id(follow(job, JOB_FENCES), entity);

	/* The job has just joined the list of those on the hardware. */
	grtrace_commit(&scheduler, &id,
		       follow(follow(job, JOB_SCHED), SCHED_PENDING) == at(job, JOB_NODE));
}

/*
 * The scheduler listens to the hardware fence only after run_job(), and may find it signalled. It
 * does that in a task, so there the fence's own time is used. Returns 0 for now.
 */
static u64 end_time_ns(const struct dma_fence *parent)
{
	if (!in_task() || IS_ERR_OR_NULL(parent) || !has_flag(parent, DMA_FENCE_FLAG_TIMESTAMP_BIT))
		return 0;
	return min_t(u64, ktime_to_ns(load(parent->timestamp)), grtrace_now_ns());
}

static void on_done(void *data, struct drm_sched_fence *s_fence)
{
	struct grtrace_job_id id = job_id(s_fence, NULL);
	const struct dma_fence *finished = at(s_fence, FENCE_FINISHED);
	const struct dma_fence *parent = follow(s_fence, FENCE_PARENT);
	/* 6.1 never copies the hardware fence's error to the finished fence. */
	int status = IS_ERR_OR_NULL(parent) ? 0 : load(parent->error);
	/* A reset either takes a job's hardware fence away, or cancels it. */
	bool ran = !IS_ERR_OR_NULL(parent) && status != -ECANCELED;

	/* After a fatal error amdgpu finishes jobs early. No signal would come for a new one. */
	if (is_done(finished))
		id.queue = NULL;
	status = status ?: load(finished->error);
	if (unlikely(status) && grtrace_xe_is_teardown(id.fence.ctx, status))
		status = 0;
	grtrace_end_at(&scheduler, &id, status, ran, end_time_ns(parent));
}

static void on_signaled(void *data, struct dma_fence *fence)
{
	/* If this is a job's scheduled fence, which signals after run_job(), its key is the next. */
	struct grtrace_fence finished = { fence->context + 1, fence->seqno };
	int status = fence->error;

	grtrace_issue(&scheduler, finished);
	if (unlikely(status) && grtrace_xe_is_teardown(fence->context, status))
		status = 0;
	grtrace_complete(&scheduler, grtrace_fence_key(fence), status);
	grtrace_fence_signaled(&scheduler, grtrace_fence_key(fence));
}

/*
 * The job that timed out heads the pending list. The list's lock is not ours to take in a probe,
 * so the job may be freed as we look: read it warily, and check that it is still the first.
 */
static int on_timeout(struct kprobe *probe, struct pt_regs *regs)
{
	struct work_struct *work = (struct work_struct *)regs_get_kernel_argument(regs, 0);
	const struct drm_gpu_scheduler *sched = holder(to_delayed_work(work), SCHED_TIMEOUT_WORK);
	const struct list_head *first = follow(sched, SCHED_PENDING);
	struct grtrace_job_id id = { .queue = sched };
	const struct drm_sched_fence *s_fence;
	struct dma_fence finished;

	/* xe sets the timeout to zero to tear a queue down, which is no hang. */
	if (!load(*(const long *)at(sched, SCHED_TIMEOUT)))
		return 0;
	if (first == at(sched, SCHED_PENDING) ||
	    !grtrace_peek(s_fence, at(holder(first, JOB_NODE), JOB_FENCES)) || !s_fence ||
	    !grtrace_peek(finished, at(s_fence, FENCE_FINISHED)))
		return 0;
	/* Read the job before looking at the list again. */
	smp_rmb();
	if (follow(sched, SCHED_PENDING) != first || grtrace_fence_done(&finished))
		return 0;
	id.fence = grtrace_fence_key(&finished);
	grtrace_error(&scheduler, &id, GRTRACE_ERROR_TIMEOUT, -ETIME);
	return 0;
}

/* A reset ends with this call, and the jobs that it has spared are run again. */
static int on_restart(struct kprobe *probe, struct pt_regs *regs)
{
	const struct drm_gpu_scheduler *sched = (void *)regs_get_kernel_argument(regs, 0);

	if (follow(sched, SCHED_PENDING) != at(sched, SCHED_PENDING))
		grtrace_ring_restarted(&scheduler, sched);
	return 0;
}

static struct grtrace_hook scheduler_hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .tracepoint = { "drm_sched_job_done", "drm_sched_process_job" }, .probe = on_done },
	{ .tracepoint = { "drm_sched_job_run", "drm_run_job" }, .probe = on_run },
	{ .tracepoint = { "drm_sched_job_unschedulable", "drm_sched_job_wait_dep" },
	  .probe = on_dependency },
	{ .tracepoint = { "drm_sched_job_queue", "drm_sched_job" }, .probe = on_queue },
	{ .function = "drm_sched_job_timedout", .on_entry = on_timeout, .optional = true },
	{ .function = SCHED_START, .on_entry = on_restart, .optional = true },
};
