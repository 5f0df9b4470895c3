// SPDX-License-Identifier: GPL-2.0
/* The stand-in as the closed driver: with no hook or tracepoint, and tainted. */
#include "nv_sim.h"

static void hook_init(struct group *group)
{
}

static bool hook_bind(struct group *group)
{
	return true;
}

static void hook_token(struct group *group, u32 channel_id, u32 token)
{
}

static void hook_destroy(struct group *group)
{
}

/* Only so that the kernel treats it as that driver. This file's licence is on its first line. */
#ifndef CONFIG_LOCKDEP
MODULE_LICENSE("Proprietary");
#else
/* Such a module cannot link to lockdep, and would turn it off. */
MODULE_LICENSE("GPL");
#endif
