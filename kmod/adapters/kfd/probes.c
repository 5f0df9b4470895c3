// SPDX-License-Identifier: GPL-2.0
/* Sets a return probe on each hooked function, and keeps each thread's stack of calls. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/slab.h>

#include "grtrace_compat.h"
#include "kfd.h"

#define MAX_PROBES 256
/* Calls of one function at once. Those that wait for the driver's locks may be many. */
#define MAX_OUTER_CALLS 256
#define MAX_INNER_CALLS 64
#define MAX_NESTING 16

struct probe {
	struct kretprobe rp;
	const struct kfd_hook *hook;
	unsigned long function;
	unsigned long missed;
};

static const struct kfd_hook *const lists[] = {
	kfd_queue_hooks, kfd_mapping_hooks,	 kfd_eviction_hooks,
	kfd_mqd_hooks,	 kfd_kernel_queue_hooks, kfd_interrupt_hooks,
};

#define for_each_hook(hook, list)                              \
	for ((list) = 0; (list) < ARRAY_SIZE(lists); (list)++) \
		for ((hook) = lists[list]; (hook)->names[0]; (hook)++)

static struct kretprobe *probes[MAX_PROBES];
static int nr_probes;
/*
 * A call lives in its probe's memory, and others point to it. So the handlers do nothing unless all
 * probes are set.
 */
static bool active;

struct kfd_call *kfd_enclosing(const struct kfd_call *call, enum kfd_call_kind kind)
{
	struct kfd_call *outer = call->outer;
	int depth;

	for (depth = 0; outer && depth < MAX_NESTING; depth++, outer = outer->outer) {
		if (outer->hook->kind == kind)
			return outer;
	}
	return NULL;
}

static void take_arguments(struct kfd_call *call, const struct probe *probe, struct pt_regs *regs)
{
	size_t i;

	call->hook = probe->hook;
	call->function = probe->function;
	for (i = 0; i < ARRAY_SIZE(call->arg); i++)
		call->arg[i] = regs_get_kernel_argument(regs, i);
}

/* Returns whether its return is wanted. */
static bool begin(struct kfd_call *call)
{
	const struct kfd_hook *hook = call->hook;
	struct kfd_call **top = kfd_thread_find();

	call->outer = top ? *top : NULL;
	if (hook->flags & KFD_HOOK_INNER && !call->outer)
		return false;
	if (hook->flags & KFD_HOOK_OUTERMOST && kfd_enclosing(call, hook->kind))
		return false;
	if (hook->leave && !top) {
		top = kfd_thread_add();
		if (!top)
			return false;
	}
	call->start_ns = grtrace_now_ns();
	call->about = call->outer ? call->outer->about : kfd_unknown_queue;
	call->q = NULL;
	call->trigger = GRTRACE_KFD_TRIGGER_UNKNOWN;
	call->count = 0;
	call->flag = false;
	if (hook->enter)
		hook->enter(call);
	if (hook->leave)
		*top = call;
	return hook->leave;
}

/* Not the kprobe's own count: only an interrupt can be skipped so, and those are not wanted. */
static void report_missed(struct probe *probe)
{
	unsigned long missed = READ_ONCE(probe->rp.nmissed);

	if (missed != probe->missed)
		kfd_overflow();
	probe->missed = missed;
}

static struct probe *probe_of(struct kretprobe_instance *instance)
{
	struct kretprobe *rp = get_kretprobe(instance);

	/* Some kernels give NULL once the probe is being removed. */
	return rp ? container_of(rp, struct probe, rp) : NULL;
}

static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kfd_call *call = (struct kfd_call *)instance->data;
	struct probe *probe = probe_of(instance);
	unsigned int flags = probe ? probe->hook->flags : 0;
	unsigned long irq_flags;
	bool wanted;

	/* In an interrupt, a doorbell's write only acknowledges it. */
	if (!probe || !in_task() ||
	    (flags & KFD_HOOK_VERBOSE && !grtrace_level_reaches(GRTRACE_LEVEL_VERBOSE)) ||
	    (flags & KFD_HOOK_INNER && !kfd_threads_exist()))
		return 1;
	take_arguments(call, probe, regs);
	if (flags & KFD_HOOK_BARE) {
		call->hook->enter(call);
		return 1;
	}
	raw_spin_lock_irqsave(&kfd_lock, irq_flags);
	wanted = active && begin(call);
	if (active)
		report_missed(probe);
	raw_spin_unlock_irqrestore(&kfd_lock, irq_flags);
	return !wanted;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kfd_call *call = (struct kfd_call *)instance->data;
	struct probe *probe = probe_of(instance);
	unsigned long irq_flags;
	struct kfd_call **top;

	raw_spin_lock_irqsave(&kfd_lock, irq_flags);
	top = active && probe ? kfd_thread_find() : NULL;
	if (top) {
		call->hook->leave(call, regs_return_value(regs));
		*top = call->outer;
		if (!call->outer)
			kfd_thread_drop();
		report_missed(probe);
	}
	raw_spin_unlock_irqrestore(&kfd_lock, irq_flags);
	return 0;
}

static int add_probe(const struct kfd_hook *hook, const struct kfd_symbol *symbol)
{
	struct probe *probe = nr_probes < MAX_PROBES ? kzalloc(sizeof(*probe), GFP_KERNEL) : NULL;
	bool inner = !hook->leave || hook->kind == KFD_CALL_MQD;
	int err;

	if (!probe)
		return -ENOMEM;
	probe->hook = hook;
	probe->function = symbol->address;
	probe->rp.kp.addr = (kprobe_opcode_t *)symbol->address;
	probe->rp.entry_handler = on_entry;
	probe->rp.handler = on_return;
	probe->rp.data_size = sizeof(struct kfd_call);
	probe->rp.maxactive = inner ? MAX_INNER_CALLS : MAX_OUTER_CALLS;
	err = GRTRACE_KPROBES_ARE_SAFE ? register_kretprobe(&probe->rp) : -EOPNOTSUPP;
	if (err)
		kfree(probe);
	else
		probes[nr_probes++] = &probe->rp;
	return err;
}

static bool is_probed(const struct kfd_hook *hook)
{
	int i;

	for (i = 0; i < nr_probes; i++) {
		if (container_of(probes[i], struct probe, rp)->hook == hook)
			return true;
	}
	return false;
}

static bool applies(const struct kfd_hook *hook, const struct module *driver)
{
	return (!hook->only_with || kfd_symbol_address(driver, hook->only_with)) &&
	       (!hook->only_without || !kfd_symbol_address(driver, hook->only_without));
}

/* Whatever is missing, the rest stays set. */
int kfd_probes_attach(const struct module *driver, const char **missing)
{
	const struct kfd_hook *hook;
	struct kfd_symbol symbol;
	unsigned int index = 0;
	int failure = 0;
	size_t list;

	kfd_managers_find(driver);
	kfd_evictions_init(driver);
	while (kfd_symbol_next(driver, &index, &symbol)) {
		for_each_hook(hook, list) {
			int err = 0;

			if (kfd_symbol_matches(&symbol, hook) && applies(hook, driver))
				err = add_probe(hook, &symbol);
			if (err && !failure) {
				failure = err;
				*missing = hook->names[0];
			}
		}
	}
	for_each_hook(hook, list) {
		if (!failure && !(hook->flags & KFD_HOOK_OPTIONAL) && !is_probed(hook) &&
		    applies(hook, driver)) {
			failure = -ENOENT;
			*missing = hook->names[0];
		}
	}
	raw_spin_lock_irq(&kfd_lock);
	active = true;
	raw_spin_unlock_irq(&kfd_lock);
	return failure;
}

void kfd_probes_detach(void)
{
	int i;

	raw_spin_lock_irq(&kfd_lock);
	for (i = 0; i < nr_probes; i++)
		report_missed(container_of(probes[i], struct probe, rp));
	active = false;
	/* What happens to them from now on is not seen. */
	kfd_known_clear();
	raw_spin_unlock_irq(&kfd_lock);
	unregister_kretprobes(probes, nr_probes);
	while (nr_probes)
		kfree(container_of(probes[--nr_probes], struct probe, rp));
}
