/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF program hands to user space. */
#ifndef GRTRACE_BPF_RECORD_H
#define GRTRACE_BPF_RECORD_H

#include <linux/types.h>

#define GRTRACE_BPF_COMM_LEN 16
#define GRTRACE_BPF_DRIVER_LEN 16
/* Threads that are inside a GPU ioctl at one time. */
#define GRTRACE_BPF_MAX_CALLS 16384

#define GRTRACE_DRM_TYPE 'd'
#define GRTRACE_KFD_TYPE 'K'

struct grtrace_bpf_record {
	__u64 time_ns;
	__u32 pid;
	__u32 tid;
	char comm[GRTRACE_BPF_COMM_LEN];
	__u32 is_exit;
	/* Of an entry. The driver is empty for KFD, and if it is unknown. */
	__u32 cmd;
	__u64 arg;
	char driver[GRTRACE_BPF_DRIVER_LEN];
	/* Of an exit. */
	__s64 ret;
	__u64 duration_ns;
};

#endif
