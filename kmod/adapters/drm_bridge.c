// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs of every driver on the DRM scheduler, and threads' waits on any fence.
 *
 * Only the scheduler's header is used. Calling into it would load gpu_sched along with us, and
 * keep it from unloading.
 */
#include <drm/gpu_scheduler.h>
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "fence.h"
#include "grtrace_compat.h"
#include "grtrace_kernel_jobs.h"
#include "grtrace_release.h"
#include "xe.h"

/* A queue is the address of a scheduler, plus one of these: it serves one context, or it may. */
#define ONE_CONTEXT 1UL
#define ENTITY_UNKNOWN 2UL
/* Between such a scheduler and its entity, xe has a few members of its own. */
#define MAX_ENTITY_GAP 512
/* In place of an owner, amdgpu gives its VM updates this, and its other jobs 0 or a count. */
#define AMDGPU_OWNER_VM 1

static struct grtrace_adapter scheduler;
static struct grtrace_adapter waits;

#define peek(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/* For a job that is first seen at its end. What lies behind the scheduler may be anything. */
static bool has_entity_behind(const struct drm_gpu_scheduler *sched)
{
	size_t gap;

	for (gap = 0; gap <= MAX_ENTITY_GAP; gap += sizeof(void *)) {
		const struct drm_sched_entity *entity = (void *)((u8 *)(sched + 1) + gap);
		const struct drm_gpu_scheduler *found;
		const struct drm_sched_rq *rq;

		if (peek(rq, entity->rq) && rq && peek(found, rq->sched) && found == sched)
			return true;
	}
	return false;
}

/* Such schedulers are named for their engine, and some for their number too: "rcs12". */
static void name_shared_engine(struct grtrace_ring_info *ring)
{
	size_t i;

	for (i = 0; i < sizeof(ring->shared_engine) - 1 && !isdigit(ring->name[i]); i++)
		ring->shared_engine[i] = ring->name[i];
	if (!ring->shared_engine[0])
		ring->shared_engine[0] = '?';
}

static void describe(const void *queue, struct grtrace_ring_info *ring)
{
	unsigned long tag = (unsigned long)queue & (ONE_CONTEXT | ENTITY_UNKNOWN);
	const struct drm_gpu_scheduler *sched = (void *)((u8 *)queue - tag);
	const struct device *dev = grtrace_sched_device(sched);

	ring->id = (unsigned long)sched;
	strscpy(ring->device, dev ? dev_name(dev) ?: "" : "", sizeof(ring->device));
	strscpy(ring->name, sched->name ?: "", sizeof(ring->name));
	if (tag == ONE_CONTEXT || (tag == ENTITY_UNKNOWN && has_entity_behind(sched)))
		name_shared_engine(ring);
}

/*
 * Where firmware shares an engine between contexts, the driver gives each context a scheduler, and
 * keeps its one entity right behind that. The entities of a hardware ring belong to open files, and
 * lie elsewhere. @entity may be NULL.
 */
static struct grtrace_job_id job_id(const struct drm_sched_fence *s_fence,
				    const struct drm_sched_entity *entity)
{
	unsigned long gap = (unsigned long)entity - (unsigned long)(s_fence->sched + 1);
	unsigned long tag = gap <= MAX_ENTITY_GAP ? ONE_CONTEXT : 0;

	return (struct grtrace_job_id){
		.fence = grtrace_fence_key(&s_fence->finished),
		.queue = (u8 *)s_fence->sched + (entity ? tag : ENTITY_UNKNOWN),
	};
}

static bool driver_is(const struct drm_gpu_scheduler *sched, const char *name)
{
	const struct device *dev = grtrace_sched_device(sched);

	return dev && !strcmp(dev_driver_string(dev), name);
}

/* Returns NULL for a process's job. */
static const char *kernel_owner(const struct drm_sched_fence *s_fence)
{
	unsigned long owner = (unsigned long)s_fence->owner;

#ifdef GRTRACE_HAVE_SCHED_CLIENT_ID
	/* xe's own queues belong to no client, and so did amdgpu's before it reserved ids. */
	if (s_fence->drm_client_id)
		return grtrace_kernel_job_owner(s_fence->drm_client_id);
	if (driver_is(s_fence->sched, "xe"))
		return GRTRACE_KERNEL_OTHER;
#endif
	if (owner == AMDGPU_OWNER_VM)
		return GRTRACE_KERNEL_VM_UPDATE;
	/* A process's job has a kernel pointer there. Other drivers leave it NULL for all jobs. */
	if (owner <= INT_MAX && driver_is(s_fence->sched, "amdgpu"))
		return GRTRACE_KERNEL_OTHER;
	return NULL;
}

static void on_queue(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct grtrace_job_id id = job_id(job->s_fence, entity);

	id.kernel_owner = kernel_owner(job->s_fence);
	grtrace_submit(&scheduler, &id, grtrace_now_ns());
}

/* Every scheduler fence has the operations of one of our own job's two. */
static const struct drm_sched_fence *as_sched_fence(const struct dma_fence *fence,
						    const struct drm_sched_fence *own)
{
	const struct dma_fence_ops *ops = grtrace_fence_ops(fence);

	if (ops == grtrace_fence_ops(&own->finished))
		return container_of(fence, struct drm_sched_fence, finished);
	if (ops == grtrace_fence_ops(&own->scheduled))
		return container_of(fence, struct drm_sched_fence, scheduled);
	return NULL;
}

/*
 * Before 6.17 this fires for every dependency, ahead of the scheduler's own sorting, which is
 * repeated here: it skips the entity's own fences, and on the same ring it waits only until the
 * other job is committed. Later kernels fire it with the fence that they really wait for.
 */
static void on_dependency(void *data, struct drm_sched_job *job, struct dma_fence *fence)
{
	const struct drm_sched_fence *own = job->s_fence;
	const struct drm_sched_fence *other = as_sched_fence(fence, own);
	struct grtrace_job_id id = job_id(own, job->entity);
	const struct dma_fence *until = fence;
	struct grtrace_fence name;

	if (fence->context == own->scheduled.context || fence->context == own->finished.context)
		return;
	if (other && other->sched == own->sched && !fence->error &&
	    !test_bit(DMA_FENCE_FLAG_USER_BITS, &fence->flags)) /* DRM_SCHED_FENCE_DONT_PIPELINE */
		until = &other->scheduled;
	if (grtrace_fence_done(until))
		return;
	/* Name another job by its key, whichever of its fences is meant. */
	name = grtrace_fence_key(other ? &other->finished : fence);
	grtrace_sync_wait_enter(&scheduler, &id, name, grtrace_fence_key(until));
	if (grtrace_fence_done(until))
		grtrace_sync_wait_exit(&scheduler, &id, name, true);
}

static void on_run(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct grtrace_job_id id = job_id(job->s_fence, entity);

	/* The job has just joined the list of those on the hardware. */
	grtrace_commit(&scheduler, &id,
		       READ_ONCE(job->sched->GRTRACE_SCHED_PENDING.next) ==
			       &job->GRTRACE_SCHED_JOB_NODE);
}

/*
 * The scheduler listens to the hardware fence only after run_job(), and may find it signalled. It
 * does that in a task, so there the fence's own time is used. Returns 0 for now.
 */
static u64 end_time_ns(const struct dma_fence *parent)
{
	if (!in_task() || IS_ERR_OR_NULL(parent) ||
	    !test_bit(DMA_FENCE_FLAG_TIMESTAMP_BIT, &parent->flags))
		return 0;
	return min_t(u64, ktime_to_ns(parent->timestamp), grtrace_now_ns());
}

static void on_done(void *data, struct drm_sched_fence *s_fence)
{
	struct grtrace_job_id id = job_id(s_fence, NULL);
	const struct dma_fence *parent = READ_ONCE(s_fence->parent);
	/* 6.1 never copies the hardware fence's error to the finished fence. */
	int status = IS_ERR_OR_NULL(parent) ? 0 : parent->error;
	/* A reset either takes a job's hardware fence away, or cancels it. */
	bool ran = !IS_ERR_OR_NULL(parent) && status != -ECANCELED;

	/* After a fatal error amdgpu finishes jobs early. No signal would come for a new one. */
	if (grtrace_fence_done(&s_fence->finished))
		id.queue = NULL;
	status = status ?: s_fence->finished.error;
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
	struct drm_gpu_scheduler *sched = container_of(work, typeof(*sched), work_tdr.work);
	struct list_head *first = READ_ONCE(sched->GRTRACE_SCHED_PENDING.next);
	struct grtrace_job_id id = { .queue = sched };
	struct drm_sched_fence *s_fence;
	struct dma_fence finished;

	/* xe sets the timeout to zero to tear a queue down, which is no hang. */
	if (!READ_ONCE(sched->timeout))
		return 0;
	if (first == &sched->GRTRACE_SCHED_PENDING ||
	    !peek(s_fence,
		  list_entry(first, struct drm_sched_job, GRTRACE_SCHED_JOB_NODE)->s_fence) ||
	    !s_fence || !peek(finished, s_fence->finished))
		return 0;
	/* Read the job before looking at the list again. */
	smp_rmb();
	if (READ_ONCE(sched->GRTRACE_SCHED_PENDING.next) != first || grtrace_fence_done(&finished))
		return 0;
	id.fence = grtrace_fence_key(&finished);
	grtrace_error(&scheduler, &id, GRTRACE_ERROR_TIMEOUT, -ETIME);
	return 0;
}

/* A reset ends with this call, and the jobs that it has spared are run again. */
int grtrace_bridge_on_restart(struct kprobe *probe, struct pt_regs *regs)
{
	struct drm_gpu_scheduler *sched = (void *)regs_get_kernel_argument(regs, 0);

	if (!list_empty(&sched->GRTRACE_SCHED_PENDING))
		grtrace_ring_restarted(&scheduler, sched);
	return 0;
}

static const char *decline_foreign(const struct module *driver)
{
	if (driver && test_bit(TAINT_OOT_MODULE, &driver->taints))
		return "it was built outside the kernel tree, so the kernel's headers may not describe its structures";
	return NULL;
}

static struct grtrace_hook scheduler_hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .tracepoint = { "drm_sched_job_done", "drm_sched_process_job" }, .probe = on_done },
	{ .tracepoint = { "drm_sched_job_run", "drm_run_job" }, .probe = on_run },
	{ .tracepoint = { "drm_sched_job_unschedulable", "drm_sched_job_wait_dep" },
	  .probe = on_dependency },
	{ .tracepoint = { "drm_sched_job_queue", "drm_sched_job" }, .probe = on_queue },
	{ .function = "drm_sched_job_timedout", .on_entry = on_timeout, .optional = true },
	{ .function = "drm_sched_start", .on_entry = grtrace_bridge_on_restart, .optional = true },
};

static struct grtrace_adapter scheduler = {
	.name = "drm_bridge",
	.driver = "gpu_sched",
	.hooks = scheduler_hooks,
	.nr_hooks = ARRAY_SIZE(scheduler_hooks),
	.decline = decline_foreign,
	.describe = describe,
	.reports_issues = true,
	.queues_outlive_contexts = true,
};

static const char *decline_amd(const struct module *driver)
{
	return "AMD's DKMS scheduler lays out its structures differently from the kernel's headers";
}

/* It has the same tracepoints as gpu_sched. This entry is here to say why they are not used. */
static struct grtrace_adapter amd_scheduler = {
	.name = "drm_bridge",
	.driver = "amd_sched",
	.decline = decline_amd,
};

static void on_wait_start(void *data, struct dma_fence *fence)
{
	struct grtrace_fence key = grtrace_fence_key(fence);

	if (!grtrace_fence_done(fence))
		grtrace_sync_wait_enter(&waits, NULL, key, key);
}

static void on_wait_end(void *data, struct dma_fence *fence)
{
	grtrace_sync_wait_exit(&waits, NULL, grtrace_fence_key(fence), grtrace_fence_done(fence));
}

static struct grtrace_hook wait_hooks[] = {
	{ .tracepoint = { "dma_fence_wait_end" }, .probe = on_wait_end },
	{ .tracepoint = { "dma_fence_wait_start" }, .probe = on_wait_start },
};

static struct grtrace_adapter waits = {
	.name = "fence_waits",
	.hooks = wait_hooks,
	.nr_hooks = ARRAY_SIZE(wait_hooks),
};

static int __init bridge_init(void)
{
	int err = grtrace_release_check();

	if (err)
		return err;
	grtrace_adapter_register(&scheduler);
	grtrace_adapter_register(&amd_scheduler);
	grtrace_adapter_register(&waits);
	grtrace_xe_init();
	return 0;
}

static void __exit bridge_exit(void)
{
	grtrace_xe_exit();
	grtrace_adapter_unregister(&waits);
	grtrace_adapter_unregister(&amd_scheduler);
	grtrace_adapter_unregister(&scheduler);
}

module_init(bridge_init);
module_exit(bridge_exit);

MODULE_DESCRIPTION("grtrace adapter for the DRM scheduler");
MODULE_LICENSE("GPL");
