// SPDX-License-Identifier: GPL-2.0
/* Attaches one hook. Drivers export neither their tracepoints nor their functions: go by name. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "core.h"

/* Calls of one function at once whose returns can be awaited. */
#define MAX_CALLS 256

struct search {
	const struct grtrace_hook *hook;
	struct tracepoint *found;
};

static void match(struct tracepoint *tp, void *data)
{
	struct search *search = data;
	const char *const *names = search->hook->tracepoint;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(search->hook->tracepoint) && !search->found; i++) {
		if (names[i] && !strcmp(tp->name, names[i]))
			search->found = tp;
	}
}

static struct tracepoint *find_tracepoint(const struct grtrace_hook *hook,
					  const struct module *driver)
{
	struct search search = { .hook = hook };
	unsigned int i;

	for (i = 0; driver && i < driver->num_tracepoints; i++)
		match(tracepoint_ptr_deref(&driver->tracepoints_ptrs[i]), &search);
	if (!search.found)
		for_each_kernel_tracepoint(match, &search);
	return search.found;
}

static int attach_kprobe(struct grtrace_hook *hook, const struct module *driver)
{
	char *symbol;
	int err;

	if (!GRTRACE_KPROBES_ARE_SAFE)
		return -EOPNOTSUPP;
	/* Another module, or the kernel, may have a function of the same name. */
	symbol = kasprintf(GFP_KERNEL, "%s%s%s", driver ? driver->name : "", driver ? ":" : "",
			   hook->function);
	if (!symbol)
		return -ENOMEM;
	hook->kretprobe = (struct kretprobe){
		.kp = { .symbol_name = symbol, .pre_handler = hook->on_entry },
		.entry_handler = hook->on_call,
		.handler = hook->on_return,
		.data_size = hook->call_size,
		.maxactive = MAX_CALLS,
	};
	err = hook->on_return ? register_kretprobe(&hook->kretprobe) :
				register_kprobe(&hook->kretprobe.kp);
	if (err)
		kfree(symbol);
	return err;
}

/* @driver is NULL for a built-in one. */
int grtrace_hook_attach(struct grtrace_hook *hook, const struct module *driver)
{
	int err = -ENOENT;

	if (hook->function) {
		err = attach_kprobe(hook, driver);
	} else {
		hook->found = find_tracepoint(hook, driver);
		if (hook->found)
			err = tracepoint_probe_register(hook->found, hook->probe, NULL);
	}
	hook->attached = !err;
	return err;
}

unsigned long grtrace_hook_missed(const struct grtrace_hook *hook)
{
	return hook->attached ? grtrace_kretprobe_missed(&hook->kretprobe) : 0;
}

/* A tracepoint's probe may run until the caller's tracepoint_synchronize_unregister(). */
void grtrace_hook_detach(struct grtrace_hook *hook)
{
	if (!hook->attached)
		return;
	hook->attached = false;
	if (hook->function) {
		if (hook->on_return)
			unregister_kretprobe(&hook->kretprobe);
		else
			unregister_kprobe(&hook->kretprobe.kp);
		kfree(hook->kretprobe.kp.symbol_name);
	} else {
		tracepoint_probe_unregister(hook->found, hook->probe, NULL);
	}
}

/* True if the kernel itself has every tracepoint that the adapter needs. */
bool grtrace_hooks_built_in(const struct grtrace_adapter *adapter)
{
	unsigned int i, found = 0;

	for (i = 0; i < adapter->nr_hooks; i++) {
		const struct grtrace_hook *hook = &adapter->hooks[i];

		if (hook->function || hook->optional || hook->often_absent)
			continue;
		if (!find_tracepoint(hook, NULL))
			return false;
		/* Every kernel has these, so they prove nothing. */
		found += !str_has_prefix(hook->tracepoint[0], "dma_fence_");
	}
	return found > 0;
}
