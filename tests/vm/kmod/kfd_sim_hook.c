// SPDX-License-Identifier: GPL-2.0
/*
 * The boundary between amdgpu and the fakes. Functions that need real memory management are
 * replaced, for every device: the guest has no AMD GPU. Doorbell writes are only watched, since
 * plain memory cannot tell the firmware of a store.
 */
#include <linux/ftrace.h>

#include "features.h"
#include "kfd_sim.h"

/* Before 5.11 ftrace passes the registers themselves. */
#ifndef HAVE_FTRACE_REGS
#define ftrace_regs pt_regs
#define ftrace_get_regs(regs) (regs)
#endif

/* The call to ftrace comes first in a function, or after a branch target mark. */
#define MAX_CALL_OFFSET 4

static struct kfd_sim_hook *const tables[] = { kfd_sim_memory_hooks, kfd_sim_vm_hooks };

static void kfd_doorbell_written(void *address, u64 value)
{
	phys_addr_t physical = slow_virt_to_phys(address);
	struct kfd_sim_gpu *gpu;

	for (gpu = kfd_sim_gpus; gpu < kfd_sim_gpus + KFD_SIM_GPUS; gpu++) {
		if (gpu->doorbells && physical >= gpu->bar.start && physical <= gpu->bar.end)
			kfd_sim_firmware_doorbell(gpu, (physical - gpu->bar.start) / 4, value);
	}
}

static void notrace replace(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			    struct ftrace_regs *regs)
{
	const struct kfd_sim_hook *hook;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++) {
		for (hook = tables[i]; hook->name; hook++) {
			if (ip - hook->address <= MAX_CALL_OFFSET)
				ftrace_get_regs(regs)->ip = (unsigned long)hook->chosen;
		}
	}
}

static unsigned long kfd_doorbell, ring_doorbell;

static void notrace watch(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			  struct ftrace_regs *saved)
{
	const struct pt_regs *regs = ftrace_get_regs(saved);

	if (ip - kfd_doorbell <= MAX_CALL_OFFSET)
		kfd_doorbell_written((void *)regs->di, regs->si);
	else
		kfd_sim_firmware_doorbell(kfd_sim_gpu_of((void *)regs->di), regs->si, regs->dx);
}

/* Permanent, because switching ftrace off would let the driver loose on hardware it lacks. */
static struct ftrace_ops replacer = {
	.func = replace,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT | FTRACE_OPS_FL_IPMODIFY,
};

static struct ftrace_ops watcher = {
	.func = watch,
	.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT,
};

static int set_filters(void)
{
	bool old = kfd_sim_has("kfd_process_device.vm");
	struct kfd_sim_hook *hook;
	unsigned int i;
	int err = 0;

	for (i = 0; i < ARRAY_SIZE(tables); i++) {
		/* The tables have each kernel's names, so some are always absent. */
		for (hook = tables[i]; hook->name && !err; hook++) {
			hook->address = (unsigned long)kfd_sim_find_symbol(hook->name, NULL);
			hook->chosen = hook->with_old && old ? hook->with_old : hook->with;
			if (hook->address)
				err = ftrace_set_filter_ip(&replacer, hook->address, 0, 0);
		}
	}
	kfd_doorbell = (unsigned long)kfd_sim_symbol("write_kernel_doorbell64");
	ring_doorbell = (unsigned long)kfd_sim_symbol("amdgpu_mm_wdoorbell64");
	err = err ?: kfd_sim_driver_error();
	err = err ?: ftrace_set_filter_ip(&watcher, kfd_doorbell, 0, 0);
	return err ?: ftrace_set_filter_ip(&watcher, ring_doorbell, 0, 0);
}

static void clear_filters(void)
{
	ftrace_set_filter(&replacer, NULL, 0, 1);
	ftrace_set_filter(&watcher, NULL, 0, 1);
}

int kfd_sim_hooks_add(void)
{
	int err = set_filters() ?: register_ftrace_function(&replacer);

	if (!err) {
		err = register_ftrace_function(&watcher);
		if (err)
			unregister_ftrace_function(&replacer);
	}
	if (err)
		clear_filters();
	return err;
}

void kfd_sim_hooks_remove(void)
{
	unregister_ftrace_function(&watcher);
	unregister_ftrace_function(&replacer);
	clear_filters();
}
