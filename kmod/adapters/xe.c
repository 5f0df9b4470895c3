// SPDX-License-Identifier: GPL-2.0
/*
 * When a program closes a queue, xe clears it through the scheduler's timeout handler, and gives
 * its jobs the errors of a hang. It does the same after a real reset, so only xe's own tracepoint
 * can tell the two apart. That fires before the handler is started.
 */
#include <drm/gpu_scheduler.h>

#include "grtrace_layout.h"
#include "xe.h"

enum { ENTITY, CONTEXT };

static struct grtrace_member members[] = {
	[ENTITY] = { "xe_exec_queue.entity", sizeof(void *) },
	[CONTEXT] = { "drm_sched_entity.fence_context", sizeof(u64) },
};

static struct grtrace_adapter adapter;
static struct grtrace_layout layout = { &adapter, members, ARRAY_SIZE(members) };

/*
 * The contexts of the queues that were closed last. The kernel never gives one out twice, so none
 * need be removed, and each is a single word, so there is no lock. They are given out in rising
 * order and in pairs: two share a place only if thousands of queues were made between them. The one
 * that loses it has the statuses of its remaining jobs taken as they are.
 */
static u64 closed[4096];

static u64 *place_of(u64 ctx)
{
	return &closed[ctx / 2 % ARRAY_SIZE(closed)];
}

bool grtrace_xe_is_teardown(u64 ctx, int status)
{
	return (status == -ETIME || status == -ECANCELED) && ctx &&
	       READ_ONCE(*place_of(ctx)) == ctx;
}

static void on_kill(void *data, const void *queue)
{
	const void *entity = grtrace_layout_follow(&layout, queue, ENTITY);
	u64 scheduled;

	/* Jobs are keyed by the second of an entity's contexts. */
	if (grtrace_layout_read(&layout, entity, CONTEXT, scheduled))
		WRITE_ONCE(*place_of(scheduled + 1), scheduled + 1);
}

/* Optional, as the bridge has xe's jobs without it. */
static struct grtrace_hook hooks[] = {
	{ .tracepoint = { GRTRACE_PRIVATE("xe_exec_queue_kill") },
	  .probe = on_kill,
	  .optional = true },
	/* In place of drm_sched_start(). xe's scheduler begins with the kernel's. */
	{ .function = "xe_sched_submission_start",
	  .on_entry = grtrace_bridge_on_restart,
	  .optional = true,
	  .often_absent = true },
};

static struct grtrace_adapter adapter = {
	.name = "drm_bridge",
	.driver = "xe",
	.hooks = hooks,
	.nr_hooks = ARRAY_SIZE(hooks),
};

void grtrace_xe_init(void)
{
	grtrace_layout_register(&layout);
}

void grtrace_xe_exit(void)
{
	grtrace_layout_unregister(&layout);
}
