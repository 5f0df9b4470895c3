// SPDX-License-Identifier: GPL-2.0
/*
 * The stand-in as the open driver, with its tracepoint for Xid errors. The tests rename the module,
 * and to have a fork with scheduling hooks they rename the sim_ functions too.
 */
#include <linux/pci.h>

#include "nv_sim.h"

#define CREATE_TRACE_POINTS
#include "nv_oss_trace.h"

/* The policy. With @as_request it answers as later forks do, with a flag before the value. */
static bool deny, as_request;
static unsigned int timeslice;
module_param(deny, bool, 0644);
module_param(as_request, bool, 0644);
module_param(timeslice, uint, 0644);

#define HOOK(name)             \
	void name(u64 *words); \
	__attribute__((noipa)) void name(u64 *words)

HOOK(sim_task_init)
{
	if (timeslice) {
		words[4] = as_request ? 1 : timeslice;
		words[5] = as_request ? timeslice : 0;
	}
}

HOOK(sim_bind)
{
	words[3] |= (u64)!deny << 32;
}

HOOK(sim_token_request)
{
}

HOOK(sim_task_destroy)
{
}

static void hook_init(struct group *group)
{
	/* Inside the driver the first decoder has another number. */
	u64 words[] = { group->id,
			group->engine == 0x13 ? 0x1d : group->engine,
			group->timeslice,
			group->interleave | (u64)runlist_of(group) << 32,
			0,
			0 };

	sim_task_init(words);
	group->timeslice = timeslice ?: group->timeslice;
}

static bool hook_bind(struct group *group)
{
	u64 words[] = { group->id, runlist_of(group) | (u64)group->channels << 32, group->timeslice,
			group->interleave };

	sim_bind(words);
	return words[3] >> 32;
}

static void hook_token(struct group *group, u32 channel_id, u32 token)
{
	u64 words[] = { channel_id, group->id, token };

	sim_token_request(words);
}

static void hook_destroy(struct group *group)
{
	u64 id = group->id;

	sim_task_destroy(&id);
}

/* What the driver does with no ioctl, as for UVM: VERB GPU ENGINE ID. */
static int inside(const char *text, const struct kernel_param *kp)
{
	struct group *group, *found = NULL;
	unsigned int gpu, engine, id;
	char verb[8];

	if (sscanf(text, "%7s %u %u %u", verb, &gpu, &engine, &id) != 4)
		return -EINVAL;
	mutex_lock(&lock);
	list_for_each_entry(group, &groups, node) {
		if (group->gpu == gpu && group->engine == engine && group->id == id)
			found = group;
	}
	if (!strcmp(verb, "make"))
		found = make_group(gpu, engine);
	else if (found && !strcmp(verb, "bind"))
		hook_bind(found);
	else if (found && !strcmp(verb, "token"))
		hook_token(found, 7, runlist_of(found) << 16 | 7);
	else if (found && !strcmp(verb, "get"))
		found->users++;
	else if (found)
		put_group(found);
	mutex_unlock(&lock);
	return found ? 0 : -ENOENT;
}

static const struct kernel_param_ops inside_ops = { .set = inside };
module_param_cb(inside, &inside_ops, NULL, 0200);

/* CODE MESSAGE, of the machine's first PCI device. */
static int xid(const char *text, const struct kernel_param *kp)
{
	struct pci_dev *pdev;
	unsigned int code;
	int used;

	if (sscanf(text, "%u %n", &code, &used) != 1)
		return -EINVAL;
	pdev = pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL);
	trace_nvidia_dev_xid(pdev, code, text + used);
	pci_dev_put(pdev);
	return 0;
}

static const struct kernel_param_ops xid_ops = { .set = xid };
module_param_cb(xid, &xid_ops, NULL, 0200);

MODULE_LICENSE("GPL");
