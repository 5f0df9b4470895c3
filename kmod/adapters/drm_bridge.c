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

#include "amd_sched.h"
#include "fence.h"
#include "grtrace_compat.h"
#include "grtrace_release.h"
#include "xe.h"

#define load(variable) READ_ONCE(variable)
#define SCHED_START "drm_sched_start"

#include "sched_hooks.h"

/* A queue is the address of a scheduler, plus one of these: it serves one context, or it may. */
#define ONE_CONTEXT 1UL
#define ENTITY_UNKNOWN 2UL
/* Between such a scheduler and its entity, xe has a few members of its own. */
#define MAX_ENTITY_GAP 512

static struct grtrace_adapter waits;

static __always_inline int offset_of(enum sched_member member)
{
	static const int offsets[NR_SCHED_MEMBERS] = {
		[JOB_SCHED] = offsetof(struct drm_sched_job, sched),
		[JOB_FENCES] = offsetof(struct drm_sched_job, s_fence),
		[JOB_ENTITY] = offsetof(struct drm_sched_job, entity),
		[JOB_NODE] = offsetof(struct drm_sched_job, GRTRACE_SCHED_JOB_NODE),
		[FENCE_SCHEDULED] = offsetof(struct drm_sched_fence, scheduled),
		[FENCE_FINISHED] = offsetof(struct drm_sched_fence, finished),
		[FENCE_PARENT] = offsetof(struct drm_sched_fence, parent),
		[FENCE_SCHED] = offsetof(struct drm_sched_fence, sched),
		[FENCE_OWNER] = offsetof(struct drm_sched_fence, owner),
		[FENCE_CLIENT_ID] = GRTRACE_SCHED_CLIENT_ID_OFFSET,
		[SCHED_PENDING] = offsetof(struct drm_gpu_scheduler, GRTRACE_SCHED_PENDING),
		[SCHED_TIMEOUT] = offsetof(struct drm_gpu_scheduler, timeout),
		[SCHED_TIMEOUT_WORK] = offsetof(struct drm_gpu_scheduler, work_tdr),
	};

	return offsets[member];
}

/* For a job that is first seen at its end. What lies behind the scheduler may be anything. */
static bool has_entity_behind(const struct drm_gpu_scheduler *sched)
{
	size_t gap;

	for (gap = 0; gap <= MAX_ENTITY_GAP; gap += sizeof(void *)) {
		const struct drm_sched_entity *entity = (void *)((u8 *)(sched + 1) + gap);
		const struct drm_gpu_scheduler *found;
		const struct drm_sched_rq *rq;

		if (grtrace_peek(rq, &entity->rq) && rq && grtrace_peek(found, &rq->sched) &&
		    found == sched)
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
 * lie elsewhere.
 */
static const void *queue_of(const struct drm_gpu_scheduler *sched,
			    const struct drm_sched_entity *entity)
{
	unsigned long gap = (unsigned long)entity - (unsigned long)(sched + 1);
	unsigned long tag = gap <= MAX_ENTITY_GAP ? ONE_CONTEXT : 0;

	return (const u8 *)sched + (entity ? tag : ENTITY_UNKNOWN);
}

static bool driver_is(const struct drm_gpu_scheduler *sched, const char *name)
{
	const struct device *dev = grtrace_sched_device(sched);

	return dev && !strcmp(dev_driver_string(dev), name);
}

int grtrace_bridge_on_restart(struct kprobe *probe, struct pt_regs *regs)
{
	return on_restart(probe, regs);
}

static const char *decline_foreign(const struct module *driver)
{
	if (driver && test_bit(TAINT_OOT_MODULE, &driver->taints))
		return "it was built outside the kernel tree, so the kernel's headers may not describe its structures";
	return NULL;
}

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
	grtrace_amd_sched_init();
	grtrace_adapter_register(&waits);
	grtrace_xe_init();
	return 0;
}

static void __exit bridge_exit(void)
{
	grtrace_xe_exit();
	grtrace_adapter_unregister(&waits);
	grtrace_amd_sched_exit();
	grtrace_adapter_unregister(&scheduler);
}

module_init(bridge_init);
module_exit(bridge_exit);

MODULE_DESCRIPTION("grtrace adapter for the DRM scheduler");
MODULE_LICENSE("GPL");
