// SPDX-License-Identifier: GPL-2.0
/*
 * An adapter is attached while something holds the hooks, and its driver is present. Either can
 * change at any time. We hold no reference on a driver, so it unloads as if we were not there.
 */
#define pr_fmt(fmt) "grtrace: " fmt

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include "core.h"

/* A loaded module that has tracepoints, or that an adapter has asked for. */
struct driver {
	struct list_head node;
	struct module *mod;
};

static DEFINE_MUTEX(adapters_lock);
static LIST_HEAD(adapters);
static LIST_HEAD(drivers);
/* Enabled events, and whoever wants statistics. Raised under the lock, and lowered without it. */
static atomic_t holders;
/*
 * Events can be enabled before the module's init. If that then fails no exit is called, so until
 * it cannot, holders are only counted, and no work is queued.
 */
static bool ready;
/* Whether the hooks are held; if not, since when; and for how long they were not before that. */
static bool observing;
static u64 paused_ns, unobserved_ns;
/* Calls that hooks missed before they were detached. */
static u64 missed_before;

static struct driver *find_driver(const char *name)
{
	struct driver *driver;

	list_for_each_entry(driver, &drivers, node) {
		if (!strcmp(driver->mod->name, name))
			return driver;
	}
	return NULL;
}

/* On success @mod is the driver's module, or NULL if it is part of the kernel. */
static bool driver_present(const struct grtrace_adapter *adapter, const struct module **mod)
{
	const struct driver *driver = adapter->driver ? find_driver(adapter->driver) : NULL;

	*mod = driver ? driver->mod : NULL;
	return driver || !adapter->driver ||
	       (!adapter->never_built_in && grtrace_hooks_built_in(adapter));
}

static const char *declined(const struct grtrace_adapter *adapter, const struct module *mod)
{
	return adapter->decline ? adapter->decline(mod) : NULL;
}

static const char *hook_name(const struct grtrace_hook *hook)
{
	return hook->function ?: hook->tracepoint[0];
}

static void detach(struct grtrace_adapter *adapter)
{
	unsigned int i = adapter->nr_hooks;

	if (!adapter->attached)
		return;
	if (adapter->has_own_probes && adapter->detach)
		adapter->detach();
	adapter->has_own_probes = false;
	while (i--) {
		missed_before += grtrace_hook_missed(&adapter->hooks[i]);
		grtrace_hook_detach(&adapter->hooks[i]);
	}
	tracepoint_synchronize_unregister();
	/* We would not see these jobs end, and must not take them for running later on. */
	grtrace_jobs_abandon(adapter);
	grtrace_rings_forget(adapter);
	grtrace_waits_forget(adapter);
	adapter->overflowed = false;
	adapter->attached = false;
}

static void attach_own_probes(struct grtrace_adapter *adapter, const struct module *mod)
{
	const char *missing = "";
	int err = adapter->attach(mod, &missing);

	adapter->has_own_probes = true;
	if (!err)
		return;
	adapter->failure = err;
	adapter->failed_hook = missing;
}

static void attach(struct grtrace_adapter *adapter)
{
	const struct module *mod;
	const char *reason;
	unsigned int i;

	if (adapter->attached || !atomic_read(&holders) || !driver_present(adapter, &mod))
		return;
	reason = declined(adapter, mod);
	if (reason) {
		pr_notice("%s is not traced: %s\n", adapter->driver ?: adapter->name, reason);
		return;
	}
	adapter->attached = true;
	adapter->failure = 0;
	for (i = 0; i < adapter->nr_hooks; i++) {
		struct grtrace_hook *hook = &adapter->hooks[i];
		int err = grtrace_hook_attach(hook, mod);

		if (!err || (err == -ENOENT && hook->often_absent))
			continue;
		adapter->failure = err;
		adapter->failed_hook = hook_name(hook);
		pr_notice("%s: cannot attach to %s (error %d); %s\n", adapter->name,
			  hook_name(hook), err,
			  hook->optional ? "going on without it" : "its jobs are not traced");
		if (!hook->optional) {
			detach(adapter);
			return;
		}
	}
	if (adapter->attach)
		attach_own_probes(adapter, mod);
}

static void find_plain_driver(const char *name);

void grtrace_adapter_register(struct grtrace_adapter *adapter)
{
	mutex_lock(&adapters_lock);
	list_add_tail(&adapter->node, &adapters);
	if (adapter->driver)
		find_plain_driver(adapter->driver);
	attach(adapter);
	mutex_unlock(&adapters_lock);
}
EXPORT_SYMBOL_GPL(grtrace_adapter_register);

void grtrace_adapter_unregister(struct grtrace_adapter *adapter)
{
	mutex_lock(&adapters_lock);
	detach(adapter);
	list_del(&adapter->node);
	mutex_unlock(&adapters_lock);
}
EXPORT_SYMBOL_GPL(grtrace_adapter_unregister);

/* For one that may no longer have a reason to decline. */
void grtrace_adapter_retry(struct grtrace_adapter *adapter)
{
	mutex_lock(&adapters_lock);
	attach(adapter);
	mutex_unlock(&adapters_lock);
}

bool grtrace_adapter_has_driver(const struct grtrace_adapter *adapter)
{
	const struct module *mod;
	bool present;

	mutex_lock(&adapters_lock);
	present = driver_present(adapter, &mod);
	mutex_unlock(&adapters_lock);
	return present;
}
EXPORT_SYMBOL_GPL(grtrace_adapter_has_driver);

static void observe(void)
{
	grtrace_thinning_wake();
	if (observing)
		return;
	observing = true;
	unobserved_ns += max(grtrace_now_ns(), paused_ns) - paused_ns;
	grtrace_aggregator_attached(true);
}

void grtrace_adapters_hold(void)
{
	struct grtrace_adapter *adapter;

	mutex_lock(&adapters_lock);
	if (atomic_inc_return(&holders) == 1 && ready) {
		observe();
		list_for_each_entry(adapter, &adapters, node)
			attach(adapter);
	}
	mutex_unlock(&adapters_lock);
}

static void detach_if_idle(struct work_struct *work)
{
	struct grtrace_adapter *adapter;

	mutex_lock(&adapters_lock);
	if (!atomic_read(&holders) && observing) {
		/* The bridge came first and goes last: it must not be blind while KFD's probes go. */
		list_for_each_entry_reverse(adapter, &adapters, node)
			detach(adapter);
		grtrace_aggregator_attached(false);
		observing = false;
		paused_ns = grtrace_now_ns();
	}
	mutex_unlock(&adapters_lock);
}

static DECLARE_WORK(detach_work, detach_if_idle);

/*
 * Removing an enable_event function probe brings us here under ftrace_lock, which a kprobe needs
 * in order to go. So this takes no lock, and leaves the detaching to a work item.
 */
void grtrace_adapters_release(void)
{
	if (atomic_dec_and_test(&holders) && READ_ONCE(ready))
		queue_work(system_long_wq, &detach_work);
}

bool grtrace_adapters_wanted(void)
{
	return atomic_read(&holders);
}

/* So that what is shown after the last release is not yet to change. */
void grtrace_adapters_settle(void)
{
	flush_work(&detach_work);
	grtrace_marker_settle();
}

/* For how long the hooks had been held at @time_ns. No hook runs while the offset changes. */
u64 grtrace_adapters_observed_at(u64 time_ns)
{
	return max(time_ns, unobserved_ns) - unobserved_ns;
}

/* Returns whether the hooks are held now, at @time_ns, and for how long they have been in all. */
bool grtrace_adapters_observed(u64 *time_ns, u64 *observed_ns)
{
	bool held;

	grtrace_adapters_settle();
	mutex_lock(&adapters_lock);
	*time_ns = grtrace_now_ns();
	held = observing;
	*observed_ns = grtrace_adapters_observed_at(held ? *time_ns : paused_ns);
	mutex_unlock(&adapters_lock);
	return held;
}

u64 grtrace_adapters_missed(void)
{
	const struct grtrace_adapter *adapter;
	unsigned int i;
	u64 missed;

	mutex_lock(&adapters_lock);
	missed = missed_before;
	list_for_each_entry(adapter, &adapters, node) {
		for (i = 0; i < adapter->nr_hooks; i++)
			missed += grtrace_hook_missed(&adapter->hooks[i]);
	}
	mutex_unlock(&adapters_lock);
	return missed;
}

static bool serves(const struct grtrace_adapter *adapter, const struct module *mod)
{
	return adapter->driver && !strcmp(adapter->driver, mod->name);
}

static void driver_coming(struct module *mod)
{
	struct driver *driver = kmalloc(sizeof(*driver), GFP_KERNEL);
	struct grtrace_adapter *adapter;

	if (!driver)
		return;
	driver->mod = mod;
	list_add(&driver->node, &drivers);
	list_for_each_entry(adapter, &adapters, node) {
		if (serves(adapter, mod))
			attach(adapter);
	}
}

static void driver_going(struct module *mod)
{
	struct driver *driver = find_driver(mod->name);
	struct grtrace_adapter *adapter;

	if (!driver)
		return;
	list_for_each_entry(adapter, &adapters, node) {
		if (serves(adapter, mod)) {
			detach(adapter);
			adapter->failure = 0;
		}
	}
	list_del(&driver->node);
	kfree(driver);
}

static int driver_notify(struct notifier_block *nb, unsigned long state, void *data)
{
	struct tp_module *tp_mod = data;

	mutex_lock(&adapters_lock);
	if (state == MODULE_STATE_COMING)
		driver_coming(tp_mod->mod);
	else if (state == MODULE_STATE_GOING)
		driver_going(tp_mod->mod);
	mutex_unlock(&adapters_lock);
	return NOTIFY_OK;
}

static struct notifier_block driver_notifier = { .notifier_call = driver_notify };

/*
 * That notifier leaves out modules that are proprietary or have no tracepoints, such as NVIDIA's.
 * They are found here instead, except one that was loaded by force and so may be built otherwise.
 */
static void plain_driver_coming(struct module *mod)
{
	const struct grtrace_adapter *adapter;
	bool wanted = false;

	list_for_each_entry(adapter, &adapters, node)
		wanted |= serves(adapter, mod);
	if (wanted && !find_driver(mod->name) && !test_bit(TAINT_FORCED_MODULE, &mod->taints))
		driver_coming(mod);
}

/*
 * For one that came before its adapter. find_module() is not exported, but /sys/module has them
 * all, and a module is not freed while its kobject is held. Its state changes before its going is
 * announced, and that waits for adapters_lock: so one that we add here is also removed.
 */
static void find_plain_driver(const char *name)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	struct module *mod = kobj ? container_of(kobj, struct module_kobject, kobj)->mod : NULL;
	enum module_state state = mod ? READ_ONCE(mod->state) : MODULE_STATE_GOING;

	if (state == MODULE_STATE_COMING || state == MODULE_STATE_LIVE)
		plain_driver_coming(mod);
	kobject_put(kobj);
}

/* LIVE catches one that was announced before its adapter registered, and was not yet in sysfs. */
static int plain_driver_notify(struct notifier_block *nb, unsigned long state, void *mod)
{
	mutex_lock(&adapters_lock);
	if (state == MODULE_STATE_GOING)
		driver_going(mod);
	else
		plain_driver_coming(mod);
	mutex_unlock(&adapters_lock);
	return NOTIFY_OK;
}

/* After the kernel's own for tracepoints and kprobes, whose priority is 0. */
static struct notifier_block plain_driver_notifier = { .notifier_call = plain_driver_notify,
						       .priority = -1 };

/* This must be the last part of the module's init that can fail. */
int grtrace_adapters_init(void)
{
	int err = register_module_notifier(&plain_driver_notifier);

	if (err)
		return err;
	/* This replays the coming of every module with tracepoints, and unregistering their going. */
	err = register_tracepoint_module_notifier(&driver_notifier);
	if (err) {
		unregister_module_notifier(&plain_driver_notifier);
		return err;
	}
	mutex_lock(&adapters_lock);
	/* Either the last release sees this, or we see that it was the last. */
	smp_store_mb(ready, true);
	if (atomic_read(&holders))
		observe();
	mutex_unlock(&adapters_lock);
	return 0;
}

void grtrace_adapters_exit(void)
{
	struct driver *driver, *next;

	grtrace_adapters_settle();
	unregister_tracepoint_module_notifier(&driver_notifier);
	unregister_module_notifier(&plain_driver_notifier);
	list_for_each_entry_safe(driver, next, &drivers, node)
		kfree(driver);
}

static int show_state(const struct grtrace_adapter *adapter, char *buf, size_t size)
{
	const struct module *mod;
	const char *reason;

	if (!driver_present(adapter, &mod))
		return scnprintf(buf, size, "absent\n");
	reason = declined(adapter, mod);
	if (reason)
		return scnprintf(buf, size, "declined %s\n", reason);
	if (adapter->failure && atomic_read(&holders))
		return scnprintf(buf, size, "%s cannot attach to %s (error %d)\n",
				 adapter->attached ? "degraded" : "failed", adapter->failed_hook,
				 adapter->failure);
	return scnprintf(buf, size, "%s\n", adapter->attached ? "attached" : "ready");
}

static int adapters_show(char *buf, const struct kernel_param *kp)
{
	const struct grtrace_adapter *adapter;
	int len = 0;

	grtrace_adapters_settle();
	mutex_lock(&adapters_lock);
	list_for_each_entry(adapter, &adapters, node) {
		len += scnprintf(buf + len, PAGE_SIZE - len, "%s %s ", adapter->name,
				 adapter->driver ?: "kernel");
		len += show_state(adapter, buf + len, PAGE_SIZE - len);
	}
	mutex_unlock(&adapters_lock);
	return len;
}

static const struct kernel_param_ops adapters_ops = {
	.set = grtrace_param_read_only,
	.get = adapters_show,
};
module_param_cb(adapters, &adapters_ops, NULL, 0444);
MODULE_PARM_DESC(adapters, "read only: a line for each adapter, with its driver and state");
