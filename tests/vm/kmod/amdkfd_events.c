// SPDX-License-Identifier: GPL-2.0
/* Adds the events of AMD's DKMS driver to the eviction and restore workers of the kernel's amdgpu. */
#include <linux/kprobes.h>
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "amdkfd_trace.h"

static unsigned int pid;
module_param(pid, uint, 0644);
MODULE_PARM_DESC(pid, "the process that will be evicted");

static int evict_start(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	trace_kfd_evict_process_worker_start(pid);
	return 0;
}

static int evict_end(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	trace_kfd_evict_process_worker_end(pid, "Success");
	return 0;
}

static int restore_start(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	trace_kfd_restore_process_worker_start(pid);
	return 0;
}

/* AMD's worker and its helper each write one. */
static int restore_end(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	trace_kfd_restore_process_worker_end(pid, "Success");
	trace_kfd_restore_process_worker_end(pid, "Success");
	return 0;
}

static struct kretprobe evict = {
	.kp.symbol_name = "amdgpu:evict_process_worker",
	.entry_handler = evict_start,
	.handler = evict_end,
};

static struct kretprobe restore = {
	.kp.symbol_name = "amdgpu:restore_process_worker",
	.entry_handler = restore_start,
	.handler = restore_end,
};

static struct kretprobe *probes[] = { &evict, &restore };

static int __init events_init(void)
{
	return register_kretprobes(probes, ARRAY_SIZE(probes));
}

static void __exit events_exit(void)
{
	unregister_kretprobes(probes, ARRAY_SIZE(probes));
}

module_init(events_init);
module_exit(events_exit);

MODULE_DESCRIPTION("Stand-in for the amdkfd events of AMD's DKMS driver");
MODULE_LICENSE("GPL");
