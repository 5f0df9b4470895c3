/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The owners of the jobs that a driver submits for its own purposes, whichever thread makes the
 * call. The modules and the reader of stock events give them the same pid and names.
 */
#ifndef GRTRACE_KERNEL_JOBS_H
#define GRTRACE_KERNEL_JOBS_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stddef.h>
#endif

/* No process has this pid, so a program cannot pass for the kernel by taking one of the names. */
#define GRTRACE_KERNEL_PID 0

#define GRTRACE_KERNEL_VM_UPDATE "[kernel:vm]"
#define GRTRACE_KERNEL_CLEAR "[kernel:clear]"
#define GRTRACE_KERNEL_MOVE "[kernel:move]"
/* For another purpose, or one that is not known. */
#define GRTRACE_KERNEL_OTHER "[kernel]"

/*
 * Returns the owner's name if @client_id is one that amdgpu reserves for its own jobs, and NULL
 * otherwise. The reserved ids count down from the largest; real clients count up from 1.
 */
static inline const char *grtrace_kernel_job_owner(__u64 client_id)
{
	switch (~client_id) {
	case 0 ... 3:
		return GRTRACE_KERNEL_VM_UPDATE;
	case 4 ... 6:
	case 8:
		return GRTRACE_KERNEL_MOVE;
	case 7:
	case 9:
		return GRTRACE_KERNEL_CLEAR;
	default:
		return ~client_id < 256 ? GRTRACE_KERNEL_OTHER : NULL;
	}
}

#endif
