// SPDX-License-Identifier: GPL-2.0
#include <drm/gpu_scheduler.h>
#include <linux/device.h>
#include <linux/module.h>

#include "grtrace.h"
#include "grtrace_compat.h"

static struct grtrace_adapter adapter;

static void describe(const void *queue, struct grtrace_ring_info *ring)
{
	const struct drm_gpu_scheduler *sched = queue;
	const struct device *dev = grtrace_sched_device(sched);

	strscpy(ring->device, dev ? dev_name(dev) : "", sizeof(ring->device));
	strscpy(ring->name, sched->name, sizeof(ring->name));
}

static struct grtrace_job_id id_of(const struct drm_sched_fence *f)
{
	return (struct grtrace_job_id){ { f->finished.context, f->finished.seqno }, f->sched };
}

static void on_queue(void *unused, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct grtrace_job_id id = id_of(job->s_fence);

	grtrace_submit(&adapter, &id, grtrace_now_ns());
}

static void on_run(void *unused, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	struct grtrace_job_id id = id_of(job->s_fence);

	grtrace_commit(&adapter, &id, false);
}

static void on_done(void *unused, struct drm_sched_fence *fence)
{
	struct grtrace_job_id id = id_of(fence);

	grtrace_end(&adapter, &id, fence->parent ? fence->parent->error : 0, fence->parent);
}

static void on_signaled(void *unused, struct dma_fence *f)
{
	/* A job's scheduled fence signals after run_job(), and has the context before the job's. */
	grtrace_issue(&adapter, (struct grtrace_fence){ f->context + 1, f->seqno });
	grtrace_complete(&adapter, (struct grtrace_fence){ f->context, f->seqno }, f->error);
}

static struct grtrace_hook hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .tracepoint = { "drm_sched_job_done", "drm_sched_process_job" }, .probe = on_done },
	{ .tracepoint = { "drm_sched_job_run", "drm_run_job" }, .probe = on_run },
	{ .tracepoint = { "drm_sched_job_queue", "drm_sched_job" }, .probe = on_queue },
};

static struct grtrace_adapter adapter = {
	.name = "example",
	.driver = "gpu_sched",
	.hooks = hooks,
	.nr_hooks = ARRAY_SIZE(hooks),
	.describe = describe,
	.reports_issues = true,
};

static int __init example_init(void)
{
	grtrace_adapter_register(&adapter);
	return 0;
}

static void __exit example_exit(void)
{
	grtrace_adapter_unregister(&adapter);
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("An example of a grtrace adapter");
MODULE_LICENSE("GPL");
