// SPDX-License-Identifier: GPL-2.0
/*
 * Adapters for testing the core's interface.
 *
 * "mirror" reports the scheduler's jobs a second time, beside the bridge. "plain" and "exact" make
 * the calls written to the parameter "call", as ADAPTER FUNCTION CTX SEQNO ARGUMENT.
 */
#include <drm/gpu_scheduler.h>
#include <linux/device.h>
#include <linux/module.h>

#include "adapters/fence.h"
#include "grtrace_compat.h"

static struct grtrace_adapter mirror;

static void describe_sched(const void *queue, struct grtrace_ring_info *ring)
{
	const struct drm_gpu_scheduler *sched = queue;
	const struct device *dev = grtrace_sched_device(sched);

	strscpy(ring->device, dev ? dev_name(dev) : "", sizeof(ring->device));
	strscpy(ring->name, sched->name, sizeof(ring->name));
}

#define JOB_ID(s_fence) \
	(&(struct grtrace_job_id){ grtrace_fence_key(&(s_fence)->finished), (s_fence)->sched })

static void on_queue(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	grtrace_submit(&mirror, JOB_ID(job->s_fence), grtrace_now_ns());
}

static void on_run(void *data, struct drm_sched_job *job, struct drm_sched_entity *entity)
{
	grtrace_commit(&mirror, JOB_ID(job->s_fence), false);
}

static void on_done(void *data, struct drm_sched_fence *s_fence)
{
	grtrace_end(&mirror, JOB_ID(s_fence), 0, true);
}

static void on_signaled(void *data, struct dma_fence *fence)
{
	grtrace_issue(&mirror, (struct grtrace_fence){ fence->context + 1, fence->seqno });
	grtrace_complete(&mirror, grtrace_fence_key(fence), fence->error);
}

static struct grtrace_hook mirror_hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .tracepoint = { "drm_sched_job_done", "drm_sched_process_job" }, .probe = on_done },
	{ .tracepoint = { "drm_sched_job_run", "drm_run_job" }, .probe = on_run },
	{ .tracepoint = { "drm_sched_job_queue", "drm_sched_job" }, .probe = on_queue },
	{ .tracepoint = { "no_such_tracepoint" }, .probe = on_queue, .optional = true },
};

static struct grtrace_adapter mirror = {
	.name = "mirror",
	.driver = "gpu_sched",
	.hooks = mirror_hooks,
	.nr_hooks = ARRAY_SIZE(mirror_hooks),
	.describe = describe_sched,
	.reports_issues = true,
};

static void describe_named(const void *queue, struct grtrace_ring_info *ring)
{
	strscpy(ring->device, "scripted", sizeof(ring->device));
	strscpy(ring->name, queue, sizeof(ring->name));
}

static struct grtrace_adapter plain = { .name = "plain", .describe = describe_named };

static struct grtrace_adapter exact = {
	.name = "exact",
	.describe = describe_named,
	.measures_starts = true,
	.measures_switches = true,
};

static int call(const char *text, const struct kernel_param *kp)
{
	struct grtrace_adapter *adapter;
	struct grtrace_job_id id = {};
	char name[16], fn[16];
	int arg = 0;

	if (sscanf(text, "%15s %15s %llu %llu %d", name, fn, &id.fence.ctx, &id.fence.seqno, &arg) <
	    4)
		return -EINVAL;
	adapter = strcmp(name, exact.name) ? &plain : &exact;
	id.queue = adapter->name;
	if (!strcmp(fn, "submit"))
		grtrace_submit(adapter, &id, grtrace_now_ns());
	else if (!strcmp(fn, "commit"))
		grtrace_commit(adapter, &id, arg);
	else if (!strcmp(fn, "start"))
		grtrace_start(adapter, &id);
	else if (!strcmp(fn, "end"))
		grtrace_end(adapter, &id, arg, true);
	else if (!strcmp(fn, "complete"))
		grtrace_complete(adapter, id.fence, arg);
	else if (!strcmp(fn, "ctx_switch"))
		grtrace_ctx_switch(adapter, &id, arg);
	else if (!strcmp(fn, "irq"))
		grtrace_irq(adapter, id.queue, arg);
	else if (!strcmp(fn, "error"))
		grtrace_error(adapter, &id, arg, -EIO);
	else
		return -EINVAL;
	return 0;
}

static const struct kernel_param_ops call_ops = { .set = call };
module_param_cb(call, &call_ops, NULL, 0200);

static int __init test_adapters_init(void)
{
	grtrace_adapter_register(&mirror);
	grtrace_adapter_register(&plain);
	grtrace_adapter_register(&exact);
	return 0;
}

static void __exit test_adapters_exit(void)
{
	grtrace_adapter_unregister(&exact);
	grtrace_adapter_unregister(&plain);
	grtrace_adapter_unregister(&mirror);
}

module_init(test_adapters_init);
module_exit(test_adapters_exit);

MODULE_DESCRIPTION("Adapters for testing the grtrace core");
MODULE_LICENSE("GPL");
