// SPDX-License-Identifier: GPL-2.0
/*
 * The return probes, and each thread's call in progress.
 *
 * rm_ioctl() and rm_cleanup_file_private() are how the driver's Linux layer calls its core, so
 * the closed driver has them by name too, and their arguments have not changed since release 515.
 */
#include <linux/hash.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "grtrace_compat.h"
#include "nvidia.h"

/* Calls of interest at once. Those that wait for the driver's lock may be many. */
#define MAX_CALLS 512
#define MAX_HOOK_CALLS 64
#define SLOT_BITS 11
#define SLOT_TRIES 16

/*
 * A thread takes a slot with cmpxchg() and gives it back with a release, so no lock is needed. The
 * call is not kept in the probe's instance, as that is reused without notice if its thread dies.
 */
static struct slot {
	struct task_struct *task;
	struct nv_call call;
} slots[1 << SLOT_BITS];

/* Set once all probes are, so that no TSG is seen to begin whose end would not be seen. */
static bool active;
/* Calls that found no slot; and those, with the probes' own misses, that have been reported. */
static atomic_long_t no_slot;
static unsigned long reported;

/* The current thread's slot, or with @take an unused one if it has none. */
static struct slot *find_slot(bool take)
{
	u32 first = hash_ptr(current, SLOT_BITS), i;

	for (i = 0; i < (take ? 2 : 1) * SLOT_TRIES; i++) {
		struct slot *slot = &slots[(first + i % SLOT_TRIES) % ARRAY_SIZE(slots)];

		if (i < SLOT_TRIES ? READ_ONCE(slot->task) == current :
				     !cmpxchg(&slot->task, NULL, current))
			return slot;
	}
	return NULL;
}

struct nv_call *nv_call_current(void)
{
	struct slot *slot = find_slot(false);

	return slot ? &slot->call : NULL;
}

/* As an entry handler, returns 0 if the return is wanted. */
static int begin(struct nv_call *call, struct pt_regs *regs)
{
	struct slot *slot = find_slot(true);

	if (!slot) {
		atomic_long_inc(&no_slot);
		return 1;
	}
	call->file = (void *)regs_get_kernel_argument(regs, 2);
	call->start_ns = grtrace_now_ns();
	slot->call = *call;
	return 0;
}

/* rm_ioctl(stack, device, file, number, request, size) */
static int on_ioctl(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct nv_call call = {
		.request = (void *)regs_get_kernel_argument(regs, 4),
		.size = regs_get_kernel_argument(regs, 5),
	};

	if (!READ_ONCE(active) || !nv_ioctl_enter(&call, regs_get_kernel_argument(regs, 3)))
		return 1;
	return begin(&call, regs);
}

/* rm_cleanup_file_private(stack, device, file). The file is freed only after it returns. */
static int on_close(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct nv_call call = { .kind = NV_CLOSE };

	return READ_ONCE(active) ? begin(&call, regs) : 1;
}

/* Each hook takes one pointer, to a structure on its caller's stack. */
struct hook_call {
	const void *context;
	u64 before[NV_HOOK_CONTEXT_MAX / sizeof(u64)];
};

static int on_hook(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct hook_call *call = (struct hook_call *)instance->data;

	call->context = (void *)regs_get_kernel_argument(regs, 0);
	return !READ_ONCE(active) ||
	       copy_from_kernel_nofault(call->before, call->context, sizeof(call->before));
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs);
static int on_hook_return(struct kretprobe_instance *instance, struct pt_regs *regs);

#define IN_DRIVER "nvidia:"

static struct probe {
	/* The names that it has had. */
	const char *names[2];
	kretprobe_handler_t enter;
	nv_hook_fn *hook;
	struct kretprobe rp;
	struct kprobe pin; /* set if it has an address */
	bool set;
} probes[] = {
	{ { IN_DRIVER "rm_cleanup_file_private" }, on_close },
	{ { IN_DRIVER "rm_ioctl" }, on_ioctl },
	/* Without this one, TSGs that the others name would never end. */
	{ { IN_DRIVER "nv_gpu_sched_task_destroy" }, on_hook, nv_hook_destroy },
	{ { IN_DRIVER "nv_gpu_sched_task_init" }, on_hook, nv_hook_init },
	{ { IN_DRIVER "nv_gpu_sched_bind", IN_DRIVER "nv_gpu_sched_schedule" },
	  on_hook,
	  nv_hook_bind },
	{ { IN_DRIVER "nv_gpu_sched_token_request", IN_DRIVER "nv_gpu_sched_work_submit" },
	  on_hook,
	  nv_hook_token },
};

/* Under nv_lock, or once the handlers have ended. */
static void report_missed(void)
{
	unsigned long missed = atomic_long_read(&no_slot);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		missed += grtrace_kretprobe_missed(&probes[i].rp);
	if (missed != reported)
		nv_overflow();
	reported = missed;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct slot *slot = find_slot(false);

	if (!slot)
		return 0;
	raw_spin_lock(&nv_lock);
	if (slot->call.kind == NV_CLOSE)
		nv_free(&slot->call);
	else if (!(u32)regs_return_value(regs))
		nv_ioctl_leave(&slot->call);
	report_missed();
	raw_spin_unlock(&nv_lock);
	/* Pairs with the cmpxchg() of the slot's next thread. */
	smp_store_release(&slot->task, NULL);
	return 0;
}

static int on_hook_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct hook_call *call = (struct hook_call *)instance->data;
	struct kretprobe *rp = get_kretprobe(instance);
	u64 after[ARRAY_SIZE(call->before)];

	/* Some kernels give NULL once the probe is being removed. */
	if (!rp || !in_task() || copy_from_kernel_nofault(after, call->context, sizeof(after)))
		return 0;
	raw_spin_lock(&nv_lock);
	container_of(rp, struct probe, rp)->hook(call->before, after);
	report_missed();
	raw_spin_unlock(&nv_lock);
	return 0;
}

static void after_step(struct kprobe *pin, struct pt_regs *regs, unsigned long flags)
{
}

/*
 * The kernel turns a breakpoint into a jump, and after its removal undoes that in a worker. If the
 * driver goes first, the probe stays in the kernel's table, which warns and refuses the next one at
 * that address. A probe with a post-handler keeps it a breakpoint, which is removed at once.
 */
static void pin_breakpoint(struct probe *probe)
{
	if (kprobe_ftrace(&probe->rp.kp))
		return;
	probe->pin = (struct kprobe){ .symbol_name = probe->rp.kp.symbol_name,
				      .post_handler = after_step };
	if (register_kprobe(&probe->pin))
		probe->pin.addr = NULL;
}

static int set_probe(struct probe *probe)
{
	int err = -ENOENT;
	size_t i;

	for (i = 0; err == -ENOENT && i < ARRAY_SIZE(probe->names) && probe->names[i]; i++) {
		probe->rp = (struct kretprobe){
			.kp.symbol_name = probe->names[i],
			.entry_handler = probe->enter,
			.handler = probe->hook ? on_hook_return : on_return,
			.data_size = probe->hook ? sizeof(struct hook_call) : 0,
			.maxactive = probe->hook ? MAX_HOOK_CALLS : MAX_CALLS,
		};
		err = register_kretprobe(&probe->rp);
	}
	probe->set = !err;
	if (probe->set)
		pin_breakpoint(probe);
	return err;
}

/* It stops at the first probe that it cannot set. Without the first two, it traces nothing. */
int nv_probes_attach(const char **missing)
{
	struct probe *probe;
	int err = 0;

	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		err = set_probe(probe);
		if (!err)
			continue;
		/* A stock driver has no hooks. */
		if (err == -ENOENT && probe->hook == nv_hook_destroy)
			err = 0;
		else
			*missing = probe->names[0] + strlen(IN_DRIVER);
		if (!probe->hook)
			return err;
		break;
	}
	WRITE_ONCE(active, true);
	return err;
}

/*
 * Unregistering waits for running handlers, and the calls that are still in the driver return
 * without one. Their slots are cleared here, as is the count of misses for the next attach.
 */
void nv_probes_detach(void)
{
	struct kretprobe *set[ARRAY_SIZE(probes)];
	size_t i, count = 0;

	WRITE_ONCE(active, false);
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (probes[i].set)
			set[count++] = &probes[i].rp;
		probes[i].set = false;
	}
	unregister_kretprobes(set, count);
	report_missed();
	/* Only now: a probe that outlived its pin would become a jump after all. */
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (probes[i].pin.addr)
			unregister_kprobe(&probes[i].pin);
		probes[i].pin.addr = NULL;
		probes[i].rp.nmissed = probes[i].rp.kp.nmissed = 0;
	}
	atomic_long_set(&no_slot, 0);
	reported = 0;
	for (i = 0; i < ARRAY_SIZE(slots); i++)
		slots[i].task = NULL;
}
