// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs that nouveau puts straight on a channel: pushbufs, buffer moves and flips.
 *
 * Each ends in a fence from nouveau_fence_new(). The jobs of EXEC go through the DRM scheduler, and
 * are the bridge's. Their hardware fences are made and emitted by other calls, so that none of them
 * becomes a second job here.
 *
 * We have no lock, and keep nothing of a fence or a channel beyond the call that is given it.
 */
#include <linux/module.h>
#include <linux/ptrace.h>

#include "fence.h"
#include "grtrace_kernel_jobs.h"
#include "grtrace_layout.h"

/* nouveau sets it on a fence for which it has switched the channel's interrupt on. */
#define INTERRUPTS DMA_FENCE_FLAG_USER_BITS

/* clang-format off */
enum {
	CHANNEL_ARG, FENCE_ARG, FENCE, CHID, CHANNEL_DRM, CHANNEL_CLI, CLI_DRM, DRM_DEVICE, DEVICE,
	KERNEL_CHANNEL, MOVE_CHANNEL,
};
/* clang-format on */

static struct grtrace_member members[] = {
	[CHANNEL_ARG] = { "nouveau_fence_new(chan)" },
	[FENCE_ARG] = { "nouveau_fence_new(pfence)" },
	[FENCE] = { "nouveau_fence.base", sizeof(struct dma_fence) },
	[CHID] = { "nouveau_channel.chid", sizeof(int) },
	/* A channel has one of these two. */
	[CHANNEL_DRM] = { "nouveau_channel.drm", sizeof(void *), .optional = true },
	[CHANNEL_CLI] = { "nouveau_channel.cli", sizeof(void *), .optional = true },
	[CLI_DRM] = { "nouveau_cli.drm", sizeof(void *) },
	[DRM_DEVICE] = { "nouveau_drm.dev", sizeof(void *) },
	[DEVICE] = { "drm_device.dev", sizeof(void *) },
	[KERNEL_CHANNEL] = { "nouveau_drm.channel", sizeof(void *), .optional = true },
	[MOVE_CHANNEL] = { "nouveau_drm.ttm.chan", sizeof(void *), .optional = true },
};

static struct grtrace_adapter adapter;
static struct grtrace_layout layout = { &adapter, members, ARRAY_SIZE(members) };

struct call {
	const void *channel;
	const void *fence_place;
	u64 time_ns;
};

static const void *drm_of(const void *channel)
{
	const void *cli = grtrace_layout_follow(&layout, channel, CHANNEL_CLI);

	return grtrace_layout_follow(&layout, channel, CHANNEL_DRM) ?:
		       grtrace_layout_follow(&layout, cli, CLI_DRM);
}

/* On chips with no copy engine, the driver's one channel has its moves and all else that it does. */
static const char *kernel_owner(const void *channel)
{
	const void *drm = drm_of(channel);

	if (channel == grtrace_layout_follow(&layout, drm, KERNEL_CHANNEL))
		return GRTRACE_KERNEL_OTHER;
	if (channel == grtrace_layout_follow(&layout, drm, MOVE_CHANNEL))
		return GRTRACE_KERNEL_MOVE;
	return NULL;
}

static void describe(const void *channel, struct grtrace_ring_info *ring)
{
	const void *drm_device = grtrace_layout_follow(&layout, drm_of(channel), DRM_DEVICE);
	int chid;

	ring->id = (unsigned long)channel;
	/* The bridge's name for it, since the channels of EXEC take turns with these. */
	strscpy(ring->shared_engine, "nouveau_sched", sizeof(ring->shared_engine));
	grtrace_peek_device(ring->device, grtrace_layout_follow(&layout, drm_device, DEVICE));
	if (grtrace_layout_read(&layout, channel, CHID, chid))
		snprintf(ring->name, sizeof(ring->name), "channel%d", chid);
}

static const void *argument(struct pt_regs *regs, unsigned int member)
{
	int position = grtrace_layout_find(&layout, member);

	return position >= 0 ? (const void *)regs_get_kernel_argument(regs, position) : NULL;
}

static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (struct call *)instance->data;

	*call = (struct call){ argument(regs, CHANNEL_ARG), argument(regs, FENCE_ARG),
			       grtrace_now_ns() };
	return !call->channel || !call->fence_place;
}

/* The caller has not yet got its reference back from the call, so the fence cannot be freed. */
static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (struct call *)instance->data;
	struct grtrace_job_id id = { .queue = call->channel };
	const void *nouveau_fence;
	struct dma_fence fence;

	if ((int)regs_return_value(regs) || !grtrace_peek(nouveau_fence, call->fence_place) ||
	    !grtrace_layout_read(&layout, nouveau_fence, FENCE, fence))
		return 0;
	id.fence = grtrace_fence_key(&fence);
	id.kernel_owner = kernel_owner(call->channel);
	grtrace_submit(&adapter, &id, call->time_ns);
	id.queue = NULL;
	grtrace_commit(&adapter, &id, false);
	/* It is on the channel already. Either its signal finds the job, or we find the signal. */
	smp_mb();
	if (grtrace_layout_read(&layout, nouveau_fence, FENCE, fence) && grtrace_fence_done(&fence))
		grtrace_complete(&adapter, id.fence, fence.error);
	return 0;
}

/* With no waiter there is no interrupt, and the fence signals whenever the driver next looks. */
static void on_signaled(void *data, struct dma_fence *fence)
{
	struct grtrace_job_id id = { .fence = grtrace_fence_key(fence) };

	if (test_bit(INTERRUPTS, &fence->flags) && grtrace_job_is_own(&adapter, id.fence))
		grtrace_end(&adapter, &id, fence->error, !fence->error);
	grtrace_complete(&adapter, id.fence, fence->error);
}

static const char *decline(const struct module *driver)
{
	return grtrace_layout_lacking(&layout);
}

static struct grtrace_hook hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .function = "nouveau_fence_new",
	  .on_call = on_call,
	  .on_return = on_return,
	  .call_size = sizeof(struct call) },
};

static struct grtrace_adapter adapter = {
	.name = "nouveau",
	.driver = "nouveau",
	.hooks = hooks,
	.nr_hooks = ARRAY_SIZE(hooks),
	.decline = decline,
	.describe = describe,
	/* Starts are written at the end, as only then is it clear that the job has one. */
	.measures_starts = true,
	.misses_ends = true,
	/* Not queues_outlive_contexts: a new channel takes over the fence context of a closed one. */
};

static int __init nouveau_adapter_init(void)
{
	grtrace_layout_register(&layout);
	return 0;
}

static void __exit nouveau_adapter_exit(void)
{
	grtrace_layout_unregister(&layout);
}

module_init(nouveau_adapter_init);
module_exit(nouveau_adapter_exit);

MODULE_DESCRIPTION("grtrace adapter for nouveau");
MODULE_LICENSE("GPL");
