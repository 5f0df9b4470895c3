// SPDX-License-Identifier: GPL-2.0
/*
 * Offsets into drivers' private structures, from user space. They hold for one load of a driver.
 *
 * layouts_lock covers the list and each layout's load and state, and comes before adapters_lock.
 * Hooks and decline() take no lock. A hook that overlaps a change may use some old offsets and some
 * new, or none; it only ever reads through them with copy_from_kernel_nofault().
 */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/kmod.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "core.h"
#include "grtrace_layout.h"

/* No module has this name. A rule in modprobe.d answers it, so no program's path is built in. */
#define REQUEST "grtrace-layouts"
/* The longest that loading a driver, or an adapter, is held up by user space. */
#define HELPER_TIMEOUT (10 * HZ)
#define MAX_OFFSET (16 << 20)
#define MAX_MEMBERS 32

enum { UNASKED, ASKED, UNANSWERED, INCOMPLETE, SET };

static DEFINE_MUTEX(layouts_lock);
static LIST_HEAD(layouts);
/* Numbers the loads of all drivers, so that an adapter which is loaded again repeats none. */
static unsigned int loads;

static DECLARE_WAIT_QUEUE_HEAD(helper_ended);
/* Runs of the helper that are queued or under way. Changed under layouts_lock. */
static unsigned int requests;

static void run_helper(struct work_struct *work)
{
	struct grtrace_layout *layout;

	request_module(REQUEST);
	mutex_lock(&layouts_lock);
	WRITE_ONCE(requests, requests - 1);
	list_for_each_entry(layout, &layouts, node) {
		/* A later run may yet answer for a driver that came during this one. */
		if (!requests && layout->state == ASKED)
			WRITE_ONCE(layout->state, UNANSWERED);
	}
	mutex_unlock(&layouts_lock);
	wake_up_all(&helper_ended);
}

static DECLARE_WORK(helper_work, run_helper);

static void ask(struct grtrace_layout *layout)
{
	WRITE_ONCE(layout->state, ASKED);
	if (queue_work(system_long_wq, &helper_work))
		WRITE_ONCE(requests, requests + 1);
}

/* Without layouts_lock, which the helper needs. */
static void wait_for_helper(void)
{
	wait_event_killable_timeout(helper_ended, !READ_ONCE(requests), HELPER_TIMEOUT);
}

static void forget(struct grtrace_layout *layout)
{
	unsigned int i;

	for (i = 0; i < layout->nr_members; i++)
		WRITE_ONCE(layout->members[i].found, -1);
	WRITE_ONCE(layout->state, UNASKED);
	layout->load = ++loads;
}

void grtrace_layout_register(struct grtrace_layout *layout)
{
	bool present;

	mutex_lock(&layouts_lock);
	forget(layout);
	list_add_tail(&layout->node, &layouts);
	grtrace_adapter_register(layout->adapter);
	present = grtrace_adapter_has_driver(layout->adapter);
	if (present)
		ask(layout);
	mutex_unlock(&layouts_lock);
	if (present)
		wait_for_helper();
}
EXPORT_SYMBOL_GPL(grtrace_layout_register);

void grtrace_layout_unregister(struct grtrace_layout *layout)
{
	mutex_lock(&layouts_lock);
	grtrace_adapter_unregister(layout->adapter);
	list_del(&layout->node);
	mutex_unlock(&layouts_lock);
}
EXPORT_SYMBOL_GPL(grtrace_layout_unregister);

/* Until the answer the adapter attaches, and its hooks find that they can read nothing. */
const char *grtrace_layout_lacking(const struct grtrace_layout *layout)
{
	switch (READ_ONCE(layout->state)) {
	case UNANSWERED:
		return "it has no BTF, or 'grtrace offsets --adapters' has not been run, so its structures are not known";
	case INCOMPLETE:
		return "its BTF lacks a member that the adapter reads; see /sys/module/grtrace/parameters/layouts";
	default:
		return NULL;
	}
}
EXPORT_SYMBOL_GPL(grtrace_layout_lacking);

bool grtrace_layout_incomplete(const struct grtrace_layout *layout)
{
	return READ_ONCE(layout->state) == INCOMPLETE;
}
EXPORT_SYMBOL_GPL(grtrace_layout_incomplete);

void grtrace_peek_name(char *to, size_t size, const char *from)
{
	size_t i;

	for (i = 0; from && i < size && grtrace_peek(to[i], from + i); i++) {
		if (!to[i])
			return;
		if (!isascii(to[i]) || !isgraph(to[i]))
			break;
	}
	*to = '\0';
}
EXPORT_SYMBOL_GPL(grtrace_peek_name);

void grtrace_peek_device(char to[GRTRACE_DEVICE_LEN], const struct device *dev)
{
	const char *name;

	grtrace_peek_name(to, GRTRACE_DEVICE_LEN,
			  dev && grtrace_peek(name, &dev->kobj.name) ? name : NULL);
}
EXPORT_SYMBOL_GPL(grtrace_peek_device);

/* The driver's BTF is in sysfs by the time that this hears of its coming. */
static int on_module(struct notifier_block *nb, unsigned long state, void *data)
{
	const struct module *mod = data;
	struct grtrace_layout *layout;
	bool asked = false;

	mutex_lock(&layouts_lock);
	list_for_each_entry(layout, &layouts, node) {
		if (strcmp(layout->adapter->driver, mod->name))
			continue;
		if (state != MODULE_STATE_LIVE)
			forget(layout);
		/* At LIVE that is one whose adapter came too late for COMING and too soon to see
		 * it. */
		if (state != MODULE_STATE_GOING && layout->state == UNASKED)
			ask(layout);
		asked |= layout->state == ASKED;
	}
	mutex_unlock(&layouts_lock);
	if (asked && state == MODULE_STATE_LIVE)
		wait_for_helper();
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

int grtrace_layouts_init(void)
{
	return register_module_notifier(&module_notifier);
}

void grtrace_layouts_exit(void)
{
	unregister_module_notifier(&module_notifier);
	cancel_work_sync(&helper_work);
}

/* @text is words of PATH=NUMBER. A member that it leaves out was not found. */
static int take_members(struct grtrace_layout *layout, char *text)
{
	int found[MAX_MEMBERS], state = SET;
	unsigned int i, value;
	char *word;

	if (layout->nr_members > MAX_MEMBERS)
		return -E2BIG;
	memset(found, 0xff, sizeof(found));
	while ((word = strsep(&text, " "))) {
		const char *path = strsep(&word, "=");

		for (i = 0; i < layout->nr_members && strcmp(layout->members[i].path, path);)
			i++;
		if (i == layout->nr_members || !word || kstrtouint(word, 10, &value))
			return -EINVAL;
		if (value > MAX_OFFSET)
			return -ERANGE;
		found[i] = value;
	}
	for (i = 0; i < layout->nr_members; i++) {
		if (found[i] < 0 && !layout->members[i].optional)
			state = INCOMPLETE;
	}
	for (i = 0; i < layout->nr_members; i++)
		WRITE_ONCE(layout->members[i].found, state == SET ? found[i] : -1);
	WRITE_ONCE(layout->state, state);
	/* It may have declined for lack of these. */
	grtrace_adapter_retry(layout->adapter);
	return 0;
}

/* "load=N", and then the members of the layout that has that number now. */
static int layouts_set(const char *text, const struct kernel_param *kp)
{
	char *copy = kstrdup(text, GFP_KERNEL), *rest;
	struct grtrace_layout *layout;
	int err = -ESTALE;
	unsigned int load;
	const char *first;

	if (!copy)
		return -ENOMEM;
	rest = strim(copy);
	first = strsep(&rest, " ");
	if (!str_has_prefix(first, "load=") || kstrtouint(first + strlen("load="), 10, &load)) {
		kfree(copy);
		return -EINVAL;
	}
	mutex_lock(&layouts_lock);
	list_for_each_entry(layout, &layouts, node) {
		if (layout->load == load)
			err = take_members(layout, rest);
	}
	mutex_unlock(&layouts_lock);
	kfree(copy);
	return err;
}

/* A line of "DRIVER STATE load=N PATH:SIZE=NUMBER..." for each, with -1 for what is not known. */
static int layouts_get(char *buf, const struct kernel_param *kp)
{
	const struct grtrace_member *member;
	const struct grtrace_layout *layout;
	int len = 0;

	mutex_lock(&layouts_lock);
	list_for_each_entry(layout, &layouts, node) {
		len += scnprintf(buf + len, PAGE_SIZE - len, "%s %s load=%u",
				 layout->adapter->driver,
				 layout->state == SET	     ? "set" :
				 layout->state == INCOMPLETE ? "incomplete" :
							       "none",
				 layout->load);
		for (member = layout->members; member < layout->members + layout->nr_members;
		     member++)
			len += scnprintf(buf + len, PAGE_SIZE - len, " %s:%u=%d", member->path,
					 member->size, member->found);
		len += scnprintf(buf + len, PAGE_SIZE - len, "\n");
	}
	mutex_unlock(&layouts_lock);
	return len;
}

static const struct kernel_param_ops layouts_ops = { .set = layouts_set, .get = layouts_get };
module_param_cb(layouts, &layouts_ops, NULL, 0644);
MODULE_PARM_DESC(layouts,
		 "offsets in drivers' structures, which 'grtrace offsets --adapters' writes");
