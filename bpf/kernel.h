/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of the kernel's structures that the BPF program reads. libbpf finds them by name as
 * it loads the program, so the build needs no kernel's BTF.
 */
#ifndef GRTRACE_BPF_KERNEL_H
#define GRTRACE_BPF_KERNEL_H

#include <linux/types.h>

#define NR_IOCTL 16
#define NR_IOCTL_IA32 54
/* In thread_info's status, during a 32-bit system call. */
#define TS_COMPAT 0x0002

#define MAX_PID_NS_LEVEL 32

#define S_IFMT 0170000
#define S_IFCHR 0020000
#define MINOR_BITS 20
#define DRM_MAJOR 226

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
	unsigned long bx, cx, dx, si, di, orig_ax;
};

struct thread_info {
	__u32 status;
};

struct task_struct {
	struct thread_info thread_info;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct files_struct *files;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct files_struct {
	struct fdtable *fdt;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct file {
	const struct file_operations *f_op;
	struct inode *f_inode;
	void *private_data;
};

struct file_operations {
	struct module *owner;
};

struct module {
	char name[56];
};

struct inode {
	unsigned short i_mode;
	__u32 i_rdev;
	struct cdev *i_cdev;
};

struct kobject {
	const char *name;
};

struct cdev {
	struct kobject kobj;
};

/* These are known only where DRM is built into the kernel. */
struct drm_file {
	struct drm_minor *minor;
};

struct drm_minor {
	struct drm_device *dev;
};

struct drm_device {
	const struct drm_driver *driver;
};

struct drm_driver {
	char *name;
};

#pragma clang attribute pop

#endif
