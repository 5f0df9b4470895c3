// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs of i915: its requests.
 *
 *	i915_request_add		submit
 *	__i915_request_submit()		commit; after a preemption, its return to the engine
 *	__i915_request_unsubmit()	preemption
 *	i915_request_in, _out		start and end, in kernels that were built with them
 *	dma_fence_signaled		end and complete
 *	__i915_request_reset()		end, for the guilty one; preemption, for the others
 *
 * Only the submit tells the core of a job. It comes before the request can run, so the job is sure
 * to see its fence signal, and no later hook can bring back one that has completed.
 *
 * Each hook's caller holds a reference to the request, and nothing is kept of it afterwards. We
 * have no lock of our own. The hooks run under the driver's, in any context.
 */
#include <linux/module.h>
#include <linux/ptrace.h>
#include <uapi/drm/i915_drm.h>

#include "fence.h"
#include "grtrace_layout.h"

/* INTEL_SUBMISSION_ELSP: the driver itself feeds the engine's ports. */
#define EXECLISTS 1
/* INTEL_SUBMISSION_GUC: firmware does, and switches contexts without a word. */
#define GUC 2
/* A request writes its seqno less 1 when it starts, and its seqno when it ends. */
#define SEQNO_STEP 2

static bool signal_all;
module_param(signal_all, bool, 0644);
MODULE_PARM_DESC(signal_all, "have every traced request interrupt at its end, as if waited for");

enum { FENCE, ENGINE, PROGRESS, NAME, CLASS, INSTANCE, I915, DEVICE, GT, METHOD };

static struct grtrace_member members[] = {
	[FENCE] = { "i915_request.fence", sizeof(struct dma_fence) },
	[ENGINE] = { "i915_request.engine", sizeof(void *) },
	[PROGRESS] = { "i915_request.hwsp_seqno", sizeof(void *) },
	[NAME] = { "intel_engine_cs.name" },
	[CLASS] = { "intel_engine_cs.uabi_class", sizeof(u16) },
	[INSTANCE] = { "intel_engine_cs.uabi_instance", sizeof(u16) },
	[I915] = { "intel_engine_cs.i915", sizeof(void *) },
	[DEVICE] = { "drm_i915_private.drm.dev", sizeof(void *) },
	[GT] = { "intel_engine_cs.gt", sizeof(void *), .optional = true },
	[METHOD] = { "intel_gt.submission_method", sizeof(u32), .optional = true },
};

static struct grtrace_adapter adapter;
static struct grtrace_layout layout = { &adapter, members, ARRAY_SIZE(members) };

/* A virtual engine belongs to one context, and stands for several real ones of a class. */
static void describe(const void *engine, struct grtrace_ring_info *ring)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };
	const void *i915 = grtrace_layout_follow(&layout, engine, I915);
	const void *gt = grtrace_layout_follow(&layout, engine, GT);
	u16 class, instance;
	u32 method;

	ring->id = (unsigned long)engine;
	ring->time_sliced = !grtrace_layout_read(&layout, gt, METHOD, method) || method >= GUC;
	grtrace_peek_device(ring->device, grtrace_layout_follow(&layout, i915, DEVICE));
	if (grtrace_layout_read(&layout, engine, INSTANCE, instance) &&
	    grtrace_layout_read(&layout, engine, CLASS, class) && class < ARRAY_SIZE(classes)) {
		strscpy(ring->shared_engine, classes[class], sizeof(ring->shared_engine));
		ring->pinned = instance != (u16)I915_ENGINE_CLASS_INVALID_VIRTUAL;
	}
	if (ring->shared_engine[0] && !ring->pinned)
		snprintf(ring->name, sizeof(ring->name), "%s-virtual", ring->shared_engine);
	else
		grtrace_peek_name(ring->name, sizeof(ring->name),
				  grtrace_layout_at(&layout, engine, NAME));
}

/* Gives the id of a job that the core knows already, and a copy of its fence. */
static bool identify(const void *request, struct dma_fence *fence, struct grtrace_job_id *id)
{
	if (!grtrace_layout_read(&layout, request, FENCE, *fence))
		return false;
	*id = (struct grtrace_job_id){ .fence = grtrace_fence_key(fence) };
	return true;
}

/* How far the engine's last word on the request's timeline is past @seqno. */
static bool read_progress(const void *request, u32 seqno, s32 *past)
{
	u32 written;

	if (!grtrace_peek(written, grtrace_layout_follow(&layout, request, PROGRESS)))
		return false;
	*past = written - seqno;
	return true;
}

static bool has_ended(const void *request, u32 seqno)
{
	s32 past;

	return read_progress(request, seqno, &past) && past >= 0;
}

static void ignore_signal(struct dma_fence *fence, struct dma_fence_cb *cb)
{
}

/*
 * What a waiter does, through the two calls that have kept their names. The caller of
 * i915_request_add holds only its timeline's mutex, so the fence's lock is free to take. With
 * PREEMPT_RT that lock sleeps, which a probe may not.
 */
static void enable_signal(struct dma_fence *fence)
{
	struct dma_fence_cb cb;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && !dma_fence_add_callback(fence, &cb, ignore_signal))
		dma_fence_remove_callback(fence, &cb);
}

static void on_add(void *data, void *request)
{
	struct grtrace_job_id id;
	struct dma_fence fence;

	if (!identify(request, &fence, &id) || grtrace_fence_done(&fence))
		return;
	id.queue = grtrace_layout_follow(&layout, request, ENGINE);
	grtrace_submit(&adapter, &id, grtrace_now_ns());
	/* This alone writes to the driver's memory, so it takes no offset on trust but 0. */
	if (READ_ONCE(signal_all) && !grtrace_layout_find(&layout, FENCE))
		enable_signal(request);
}

static int on_submit(struct kprobe *probe, struct pt_regs *regs)
{
	struct grtrace_job_id id;
	struct dma_fence fence;

	if (identify((void *)regs_get_kernel_argument(regs, 0), &fence, &id))
		grtrace_commit(&adapter, &id, false);
	return 0;
}

/* The driver takes back all that is on the engine, begun or not. */
static int on_unsubmit(struct kprobe *probe, struct pt_regs *regs)
{
	const void *request = (void *)regs_get_kernel_argument(regs, 0);
	struct grtrace_job_id id;
	struct dma_fence fence;
	s32 past;

	if (!identify(request, &fence, &id) || !read_progress(request, fence.seqno, &past))
		return 0;
	if (past == 1 - SEQNO_STEP)
		grtrace_preempted(&adapter, id.fence);
	else if (past < 0)
		grtrace_withdrawn(&adapter, id.fence);
	return 0;
}

/*
 * This is a start only if the request goes into the first port, with all before it on its timeline
 * done and itself not begun. With GuC it fires as the firmware is told, which is the commit.
 */
static void on_in(void *data, const void *request, unsigned int port)
{
	const void *engine = grtrace_layout_follow(&layout, request, ENGINE);
	const void *gt = grtrace_layout_follow(&layout, engine, GT);
	struct grtrace_job_id id;
	struct dma_fence fence;
	u32 method;
	s32 past;

	if (!port && grtrace_layout_read(&layout, gt, METHOD, method) && method == EXECLISTS &&
	    identify(request, &fence, &id) && read_progress(request, fence.seqno, &past) &&
	    past == -SEQNO_STEP)
		grtrace_start(&adapter, &id);
}

/* With any other error the driver empties the request, or ends it itself. */
static bool executed(int error)
{
	return !error || error == -EAGAIN || error == -ETIMEDOUT;
}

/* EAGAIN only records that another request's reset stopped this one, which then ran again. */
static int status_of(const struct dma_fence *fence)
{
	return fence->error == -EAGAIN ? 0 : fence->error;
}

/* A request also leaves its port when it is preempted. */
static void on_out(void *data, const void *request)
{
	struct grtrace_job_id id;
	struct dma_fence fence;

	if (identify(request, &fence, &id) && has_ended(request, fence.seqno))
		grtrace_end(&adapter, &id, status_of(&fence), executed(fence.error));
}

/* If its first waiter comes after its end, it is about to signal, and that is no measure of it. */
static void on_waited_for(void *data, struct dma_fence *fence)
{
	struct grtrace_fence key = grtrace_fence_key(fence);
	int offset = grtrace_layout_find(&layout, FENCE);

	if (grtrace_job_is_own(&adapter, key) && offset >= 0 &&
	    has_ended((u8 *)fence - offset, fence->seqno))
		grtrace_complete(&adapter, key, status_of(fence));
}

/* With no waiter there is no interrupt, and the fence signals whenever the driver next looks. */
static void on_signaled(void *data, struct dma_fence *fence)
{
	struct grtrace_job_id id = { .fence = grtrace_fence_key(fence) };

	if (test_bit(DMA_FENCE_FLAG_ENABLE_SIGNAL_BIT, &fence->flags) &&
	    grtrace_job_is_own(&adapter, id.fence))
		grtrace_end(&adapter, &id, status_of(fence), executed(fence->error));
	grtrace_complete(&adapter, id.fence, status_of(fence));
}

/* The guilty request has held the engine until now, whenever its fence signals. */
static int on_reset(struct kprobe *probe, struct pt_regs *regs)
{
	bool guilty = (u8)regs_get_kernel_argument(regs, 1);
	struct grtrace_job_id id;
	struct dma_fence fence;

	if (!identify((void *)regs_get_kernel_argument(regs, 0), &fence, &id))
		return 0;
	if (guilty) {
		grtrace_error(&adapter, &id, GRTRACE_ERROR_RESET, 0);
		grtrace_end(&adapter, &id, -EIO, true);
	} else {
		grtrace_preempted(&adapter, id.fence);
	}
	return 0;
}

static const char *decline(const struct module *driver)
{
	return grtrace_layout_lacking(&layout);
}

static struct grtrace_hook hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .tracepoint = { "dma_fence_enable_signal" }, .probe = on_waited_for },
	{ .tracepoint = { GRTRACE_PRIVATE("i915_request_out") },
	  .probe = on_out,
	  .often_absent = true },
	{ .tracepoint = { GRTRACE_PRIVATE("i915_request_in") },
	  .probe = on_in,
	  .often_absent = true },
	{ .function = "__i915_request_unsubmit", .on_entry = on_unsubmit, .optional = true },
	{ .function = "__i915_request_submit", .on_entry = on_submit },
	{ .tracepoint = { GRTRACE_PRIVATE("i915_request_add") }, .probe = on_add },
	{ .function = "__i915_request_reset", .on_entry = on_reset, .optional = true },
};

static struct grtrace_adapter adapter = {
	.name = "i915",
	.driver = "i915",
	.hooks = hooks,
	.nr_hooks = ARRAY_SIZE(hooks),
	.decline = decline,
	.describe = describe,
	/* Also without i915_request_in: the next in line may not be the next to run. */
	.measures_starts = true,
	.misses_ends = true,
	.misses_waits = true,
	.queues_outlive_contexts = true,
};

static int __init i915_adapter_init(void)
{
	grtrace_layout_register(&layout);
	return 0;
}

static void __exit i915_adapter_exit(void)
{
	grtrace_layout_unregister(&layout);
}

module_init(i915_adapter_init);
module_exit(i915_adapter_exit);

MODULE_DESCRIPTION("grtrace adapter for i915");
MODULE_LICENSE("GPL");
