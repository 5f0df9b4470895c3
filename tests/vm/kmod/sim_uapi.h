/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of the simulated GPU. Reading the device takes entries from its log. */
#ifndef GRTRACE_SIM_UAPI_H
#define GRTRACE_SIM_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SIM_DEVICES 8
#define SIM_NAME_LEN 32

/* Opens a context on a ring, which is made if it is new. */
struct sim_open {
	char ring[SIM_NAME_LEN];
	/* If named, the context gets a private scheduler, and shares this engine with others. */
	char engine[SIM_NAME_LEN];
	__u32 slice_us; /* the time slice of that engine, if it is new; 0 for whole jobs */
	__u32 device;
	__u32 slot; /* tells apart hardware rings that have one name and device */
	__u32 batch; /* interrupt only when this many jobs are done, or the ring is empty */
	__u32 resubmit_ms; /* a reset takes this long, and innocent jobs run again; 0 cancels them */
	__u32 depth; /* jobs that the hardware ring holds */
	__u32 timeout_ms; /* 0 for none */
	__u32 private_ring; /* a scheduler of its own, which goes when the file is closed */
	__u32 context; /* out */
};

/* Whose job it is. The driver marks the kernel's own jobs as amdgpu does. */
enum sim_owner { SIM_PROCESS, SIM_KERNEL_VM, SIM_KERNEL_CLEAR, SIM_KERNEL_MOVE, SIM_NR_OWNERS };

struct sim_submit {
	__u64 exec_ns;
	__u32 context;
	__u32 after; /* the id of a job to wait for, or 0 */
	__u32 error; /* an errno for the hardware fence, or 0 */
	__u32 hang;
	__u32 skip; /* the driver gives it to no hardware, and returns no fence */
	__u32 run_us; /* run_job() sleeps this long before it gives the job to the hardware */
	__u32 return_us; /* and this long afterwards */
	__u32 owner;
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
	__u64 run_ns; /* the scheduler called run_job() */
	__u64 returned_ns; /* just before that returned */
	__u64 scheduled_ns; /* just after the scheduled fence was signalled */
	__u64 start_ns; /* of its first time slice */
	__u64 done_ns; /* the end of its last */
	__u64 exec_ns; /* the sum of its time slices */
	__u64 end_ns; /* just before the hardware fence was signalled */
	__u64 finished_ns; /* just after the finished fence was */
	__s32 pid;
	__s32 status;
	__u32 device;
	char ring[SIM_NAME_LEN];
	__u32 ring_number; /* these two are unique, whatever the names */
	__u32 engine_number;
	__u32 batch_size; /* the jobs that its interrupt signalled */
	__u32 batch_place; /* its place among those, from 1 */
	__u32 owner;
};

#define SIM_OPEN _IOWR('G', 1, struct sim_open)
#define SIM_SUBMIT _IOWR('G', 2, struct sim_submit)
#define SIM_WAIT _IOW('G', 3, struct sim_wait)
/* Waits until the file has fewer jobs than this, without waiting on a fence. */
#define SIM_ROOM _IOW('G', 4, __u32)
/* The time that all CPUs together were not idle. /proc/stat has it only to 10 ms. */
#define SIM_CPU_NS _IOR('G', 5, __u64)

#endif
