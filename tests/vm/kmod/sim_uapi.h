/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of the simulated GPU. Reading the device takes entries from its log. */
#ifndef GRTRACE_SIM_UAPI_H
#define GRTRACE_SIM_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SIM_DEVICES 4
#define SIM_NAME_LEN 32

/* Opens a context on a ring, which is made if it is new. */
struct sim_open {
	char ring[SIM_NAME_LEN];
	__u32 device;
	__u32 depth; /* jobs that the hardware ring holds */
	__u32 timeout_ms; /* 0 for none */
	__u32 private_ring; /* a scheduler of its own, which goes when the file is closed */
	__u32 context; /* out */
};

struct sim_submit {
	__u64 exec_ns;
	__u32 context;
	__u32 after; /* the id of a job to wait for, or 0 */
	__u32 error; /* an errno for the hardware fence, or 0 */
	__u32 hang;
	__u32 skip; /* the driver gives it to no hardware, and returns no fence */
	__u32 id; /* out */
};

struct sim_wait {
	__u32 id;
	__u32 timeout_ms; /* 0 for none */
};

/* What really happened to a job, on CLOCK_MONOTONIC. A step that it never took is 0. */
struct sim_entry {
	__u64 ctx;
	__u64 seqno;
	__u64 push_ns; /* just before it was handed to the scheduler */
	__u64 pushed_ns; /* just after, if it had not finished by then */
	__u64 run_ns; /* the scheduler handed it to the hardware */
	__u64 start_ns;
	__u64 end_ns; /* just before the hardware fence was signalled */
	__u64 finished_ns; /* just after the finished fence was */
	__s32 pid;
	__s32 status;
	__u32 device;
	char ring[SIM_NAME_LEN];
	__u32 pad;
};

#define SIM_OPEN _IOWR('G', 1, struct sim_open)
#define SIM_SUBMIT _IOWR('G', 2, struct sim_submit)
#define SIM_WAIT _IOW('G', 3, struct sim_wait)
/* Waits until the file has fewer jobs than this, without waiting on a fence. */
#define SIM_ROOM _IOW('G', 4, __u32)
/* The time that all CPUs together were not idle. /proc/stat has it only to 10 ms. */
#define SIM_CPU_NS _IOR('G', 5, __u64)

#endif
