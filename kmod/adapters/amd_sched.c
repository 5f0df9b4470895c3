// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's DKMS driver brings a newer kernel's scheduler, which this kernel's headers do not describe.
 * Its offsets come from user space, for one load of the module, and no read through them can fault.
 */
#include "amd_sched.h"
#include "grtrace_layout.h"

/* Gives 0 if the variable cannot be read. */
#define load(variable)                                                           \
	({                                                                       \
		u64 value = 0;                                                   \
		BUILD_BUG_ON(sizeof(variable) > sizeof(value));                  \
		copy_from_kernel_nofault(&value, &(variable), sizeof(variable)); \
		(__force typeof(variable))value;                                 \
	})
/* The driver gives every exported symbol a prefix. */
#define SCHED_START "amddrm_sched_start"

#include "sched_hooks.h"

enum { SCHED_NAME = NR_SCHED_MEMBERS, SCHED_DEVICE };

static struct grtrace_member members[] = {
	[JOB_SCHED] = { "drm_sched_job.sched", sizeof(void *) },
	[JOB_FENCES] = { "drm_sched_job.s_fence", sizeof(void *) },
	[JOB_ENTITY] = { "drm_sched_job.entity", sizeof(void *), .optional = true },
	[JOB_NODE] = { "drm_sched_job.list", sizeof(struct list_head) },
	[FENCE_SCHEDULED] = { "drm_sched_fence.scheduled", sizeof(struct dma_fence) },
	[FENCE_FINISHED] = { "drm_sched_fence.finished", sizeof(struct dma_fence) },
	[FENCE_PARENT] = { "drm_sched_fence.parent", sizeof(void *) },
	[FENCE_SCHED] = { "drm_sched_fence.sched", sizeof(void *) },
	[FENCE_OWNER] = { "drm_sched_fence.owner", sizeof(void *) },
	[FENCE_CLIENT_ID] = { "drm_sched_fence.drm_client_id", sizeof(u64), .optional = true },
	[SCHED_PENDING] = { "drm_gpu_scheduler.pending_list", sizeof(struct list_head) },
	[SCHED_TIMEOUT] = { "drm_gpu_scheduler.timeout", sizeof(long) },
	[SCHED_TIMEOUT_WORK] = { "drm_gpu_scheduler.work_tdr", sizeof(struct delayed_work) },
	[SCHED_NAME] = { "drm_gpu_scheduler.name", sizeof(void *) },
	[SCHED_DEVICE] = { "drm_gpu_scheduler.dev", sizeof(void *), .optional = true },
};

static struct grtrace_layout layout = { &scheduler, members, ARRAY_SIZE(members) };

static __always_inline int offset_of(enum sched_member member)
{
	return grtrace_layout_find(&layout, member);
}

/* Each of amdgpu's schedulers is a hardware ring. The core ignores a job whose queue is NULL. */
static const void *queue_of(const struct drm_gpu_scheduler *sched,
			    const struct drm_sched_entity *entity)
{
	return sched;
}

/* No other driver links to this scheduler. */
static bool driver_is(const struct drm_gpu_scheduler *sched, const char *name)
{
	return !strcmp(name, "amdgpu");
}

static void describe(const void *sched, struct grtrace_ring_info *ring)
{
	ring->id = (unsigned long)sched;
	grtrace_peek_device(ring->device, grtrace_layout_follow(&layout, sched, SCHED_DEVICE));
	grtrace_peek_name(ring->name, sizeof(ring->name),
			  grtrace_layout_follow(&layout, sched, SCHED_NAME));
}

static const char *decline(const struct module *driver)
{
	if (offset_of(JOB_FENCES) >= 0)
		return NULL;
	if (grtrace_layout_incomplete(&layout))
		return grtrace_layout_lacking(&layout);
	return "its structures are not yet known from BTF or from the source that DKMS built it from; see 'grtrace doctor'";
}

static struct grtrace_adapter scheduler = {
	.name = "drm_bridge",
	.driver = "amd_sched",
	.never_built_in = true,
	.hooks = scheduler_hooks,
	.nr_hooks = ARRAY_SIZE(scheduler_hooks),
	.decline = decline,
	.describe = describe,
	.reports_issues = true,
	.queues_outlive_contexts = true,
};

void grtrace_amd_sched_init(void)
{
	grtrace_layout_register(&layout);
}

void grtrace_amd_sched_exit(void)
{
	grtrace_layout_unregister(&layout);
}
