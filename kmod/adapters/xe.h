/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the bridge that knows xe. */
#ifndef GRTRACE_ADAPTERS_XE_H
#define GRTRACE_ADAPTERS_XE_H

#include <linux/kprobes.h>
#include <linux/types.h>

void grtrace_xe_init(void);
void grtrace_xe_exit(void);
/* Whether @status, of a job in context @ctx, only says that its owner has closed the queue. */
bool grtrace_xe_is_teardown(u64 ctx, int status);
/* The bridge's hook for a function that restarts the scheduler in its first argument. */
int grtrace_bridge_on_restart(struct kprobe *probe, struct pt_regs *regs);

#endif
