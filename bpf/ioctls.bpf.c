// SPDX-License-Identifier: GPL-2.0
/*
 * Runs at the entry and exit of system calls, so it needs no driver to be loaded, and sees a call
 * whatever function of the driver takes it.
 */
#include <linux/bpf.h>
#include <linux/ioctl.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#include "bpf/kernel.h"
#include "bpf/record.h"

#define WAKE_RECORDS 16

char LICENSE[] SEC("license") = "GPL";

/* 0 for all processes. With a namespace, it is the pid in that one. */
const volatile __u32 wanted_pid = 0;
const volatile __u64 namespace_ino = 0;
const volatile __u64 wake_bytes = 0;

__u64 dropped = 0;

/* User space gives it its size. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

/* When each thread entered its call. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, GRTRACE_BPF_MAX_CALLS);
	__type(key, __u32);
	__type(value, __u64);
} calls SEC(".maps");

static __always_inline bool is_ioctl(long number)
{
	if (number != NR_IOCTL && number != NR_IOCTL_IA32)
		return false;
	return (number == NR_IOCTL_IA32) ==
	       !!(bpf_get_current_task_btf()->thread_info.status & TS_COMPAT);
}

/* bpf_get_ns_current_pid_tgid() would miss a process in a namespace below the wanted one. */
static __always_inline bool is_wanted_in_namespace(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	unsigned int depth = BPF_CORE_READ(pid, level);
	char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);

	for (unsigned int level = 1; level <= MAX_PID_NS_LEVEL && level <= depth; level++) {
		struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == namespace_ino)
			return BPF_CORE_READ(number, nr) == (int)wanted_pid;
	}
	return false;
}

static __always_inline bool is_wanted(void)
{
	if (!wanted_pid)
		return true;
	if (namespace_ino)
		return is_wanted_in_namespace();
	return bpf_get_current_pid_tgid() >> 32 == wanted_pid;
}

static __always_inline struct file *file_of(unsigned int fd)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}

/* Other devices use the same types: 'K' is also the console's. KFD has no fixed major. */
static __always_inline bool is_gpu(struct file *file, unsigned int type)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	char name[5] = "";

	if ((BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFCHR)
		return false;
	if (type == GRTRACE_DRM_TYPE)
		return BPF_CORE_READ(inode, i_rdev) >> MINOR_BITS == DRM_MAJOR;
	bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(inode, i_cdev, kobj.name));
	return name[0] == 'k' && name[1] == 'f' && name[2] == 'd' && !name[3];
}

/* A driver is a module, or else it is built in, and then so is DRM. */
static __always_inline void name_driver(struct grtrace_bpf_record *record, struct file *file)
{
	struct drm_file *client = BPF_CORE_READ(file, private_data);
	struct module *owner = BPF_CORE_READ(file, f_op, owner);

	if (owner && bpf_core_field_exists(owner->name))
		bpf_core_read_str(record->driver, sizeof(record->driver), &owner->name);
	else if (bpf_core_field_exists(client->minor))
		bpf_probe_read_kernel_str(record->driver, sizeof(record->driver),
					  BPF_CORE_READ(client, minor, dev, driver, name));
}

/*
 * The reader comes by itself now and then. Waking it for each record would lengthen the call, so
 * only the few that pass the mark do. Unforced, the kernel wakes no reader that is behind.
 */
static __always_inline void send(struct grtrace_bpf_record *record)
{
	__u64 past_mark = bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) - wake_bytes;
	__u64 flags = past_mark < WAKE_RECORDS * sizeof(*record) ? BPF_RB_FORCE_WAKEUP :
								   BPF_RB_NO_WAKEUP;

	record->pid = bpf_get_current_pid_tgid() >> 32;
	bpf_get_current_comm(record->comm, sizeof(record->comm));
	if (bpf_ringbuf_output(&records, record, sizeof(*record), flags))
		__sync_fetch_and_add(&dropped, 1);
}

struct entry_arguments {
	struct pt_regs *regs;
	long number;
};

SEC("tp_btf/sys_enter")
int grtrace_enter(struct entry_arguments *call)
{
	struct grtrace_bpf_record record = { 0 };
	struct pt_regs *regs = call->regs;
	struct file *file;
	unsigned int fd;

	if (!is_ioctl(call->number) || !is_wanted())
		return 0;
	if (call->number == NR_IOCTL) {
		fd = BPF_CORE_READ(regs, di);
		record.cmd = BPF_CORE_READ(regs, si);
		record.arg = BPF_CORE_READ(regs, dx);
	} else {
		fd = BPF_CORE_READ(regs, bx);
		record.cmd = BPF_CORE_READ(regs, cx);
		record.arg = (__u32)BPF_CORE_READ(regs, dx);
	}
	if (_IOC_TYPE(record.cmd) != GRTRACE_DRM_TYPE && _IOC_TYPE(record.cmd) != GRTRACE_KFD_TYPE)
		return 0;
	file = file_of(fd);
	if (!file || !is_gpu(file, _IOC_TYPE(record.cmd)))
		return 0;
	if (_IOC_TYPE(record.cmd) == GRTRACE_DRM_TYPE)
		name_driver(&record, file);
	record.tid = bpf_get_current_pid_tgid();
	record.time_ns = bpf_ktime_get_ns();
	/* Without this its exit will not be known. */
	if (bpf_map_update_elem(&calls, &record.tid, &record.time_ns, BPF_ANY))
		__sync_fetch_and_add(&dropped, 1);
	send(&record);
	return 0;
}

struct exit_arguments {
	struct pt_regs *regs;
	long ret;
};

SEC("tp_btf/sys_exit")
int grtrace_exit(struct exit_arguments *call)
{
	struct grtrace_bpf_record record = { .is_exit = 1 };
	const __u64 *entered_ns;

	if (!is_ioctl((int)call->regs->orig_ax))
		return 0;
	record.tid = bpf_get_current_pid_tgid();
	entered_ns = bpf_map_lookup_elem(&calls, &record.tid);
	if (!entered_ns)
		return 0;
	record.time_ns = bpf_ktime_get_ns();
	record.duration_ns = record.time_ns - *entered_ns;
	record.ret = call->ret;
	bpf_map_delete_elem(&calls, &record.tid);
	send(&record);
	return 0;
}
