// SPDX-License-Identifier: GPL-2.0
/*
 * Applications write their markers to the top buffer, and recorders have instances. This copies
 * each marker into an event, while that is enabled.
 *
 * Newer kernels have the option copy_trace_marker. Its copies cannot be told from the recorder's
 * own marks, and an instance that has it and is not tracing makes everybody's writes fail.
 */
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/string.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "core.h"

/* A record must fit in a page of the buffer. */
#define TEXT_MAX 4000

/* The instances that have the event enabled. */
static atomic_t users;
/* Guards the next two. */
static DEFINE_MUTEX(probe_lock);
static bool probe_set;
static struct kprobe probe;

/* The text becomes one line. A second line could pass for any event in a trace's text. */
static void copy_text(char *to, const char __user *from, size_t length)
{
	size_t i;

	to[length] = '\0';
	pagefault_disable();
	/* The kernel's own word for text whose page is not in memory. */
	if (copy_from_user_nofault(to, from, length))
		strscpy_pad(to, "<faulted>", length + 1);
	pagefault_enable();
	for (i = 0; to[i]; i++) {
		if ((u8)to[i] < ' ' || to[i] == 0x7f)
			to[i] = to[i] == '\n' && !to[i + 1] ? '\0' : ' ';
		if (!to[i])
			break;
	}
}

/* Whether a reader of text could take it for one of the recorder's marks. */
static bool is_like_ours(const char *text)
{
	return str_has_prefix(skip_spaces(text), "grtrace:");
}

static int marker_event_reg(struct trace_event_call *call, enum trace_reg type, void *data);

#define trace_event_reg marker_event_reg
#define CREATE_TRACE_POINTS
#include "marker_events.h"
#undef trace_event_reg

/* The function is not on an ftrace site, so this runs as an NMI. It takes no lock. */
static int on_write(struct kprobe *kp, struct pt_regs *regs)
{
	const struct file *file = (const struct file *)regs_get_kernel_argument(regs, 0);
	size_t length = regs_get_kernel_argument(regs, 2);

	/* A write to an instance's own trace_marker is meant for that instance alone. */
	if (length && IS_ROOT(file->f_path.dentry->d_parent))
		trace_tracing_mark_write((const char __user *)regs_get_kernel_argument(regs, 1),
					 min_t(size_t, length, TEXT_MAX));
	return 0;
}

/* With this handler the kernel does not turn the probe into a jump, which holds up other probes. */
static void after_write(struct kprobe *kp, struct pt_regs *regs, unsigned long flags)
{
}

static int probe_get(void)
{
	int err = 0;

	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	mutex_lock(&probe_lock);
	if (!probe_set) {
		probe = (struct kprobe){ .symbol_name = "tracing_mark_write",
					 .pre_handler = on_write,
					 .post_handler = after_write };
		err = register_kprobe(&probe);
		probe_set = !err;
	}
	if (err)
		module_put(THIS_MODULE);
	else
		atomic_inc(&users);
	mutex_unlock(&probe_lock);
	return err;
}

static void remove_probe_if_idle(struct work_struct *work)
{
	mutex_lock(&probe_lock);
	if (probe_set && !atomic_read(&users)) {
		unregister_kprobe(&probe);
		probe_set = false;
	}
	mutex_unlock(&probe_lock);
}

static DECLARE_WORK(remove_work, remove_probe_if_idle);

/* It may run under ftrace_lock, as grtrace_adapters_release() may, so it too takes no lock. */
static void probe_put(void)
{
	if (atomic_dec_and_test(&users))
		queue_work(system_long_wq, &remove_work);
	module_put(THIS_MODULE);
}

void grtrace_marker_settle(void)
{
	flush_work(&remove_work);
}

static int marker_event_reg(struct trace_event_call *call, enum trace_reg type, void *data)
{
	int err;

	/* Not for perf, with which any user could set the probe for the whole machine. */
	if (type != TRACE_REG_REGISTER && type != TRACE_REG_UNREGISTER)
		return -EOPNOTSUPP;
	err = type == TRACE_REG_REGISTER ? probe_get() : 0;
	if (err)
		return err;
	err = trace_event_reg(call, type, data);
	if (err || type == TRACE_REG_UNREGISTER)
		probe_put();
	return err;
}
