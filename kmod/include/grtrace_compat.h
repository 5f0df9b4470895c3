/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels. GRTRACE_HAVE_NAME is defined if probes/name.c compiles.
 *
 * Versions are named only as a guide, since distributions backport freely. What needs a driver's
 * header is a macro, so that only its users include that header.
 */
#ifndef GRTRACE_COMPAT_H
#define GRTRACE_COMPAT_H

#include <linux/hardirq.h>

#include "grtrace_features.h"

/* 5.11 */
#ifndef in_hardirq
#define in_hardirq() hardirq_count()
#endif

/* 5.11. Before it, an instance's probe is set to NULL as the probe is removed. */
#ifndef GRTRACE_HAVE_GET_KRETPROBE
#define get_kretprobe(instance) READ_ONCE((instance)->rp)
#endif

/* This CPU's count of one of x86's own interrupts. Most kernels have a member for each. */
#ifdef GRTRACE_HAVE_IRQ_STAT_ARRAY
#define grtrace_irq_stat(index, member) __this_cpu_read(irq_stat.counts[IRQ_COUNT_##index])
#else
#define grtrace_irq_stat(index, member) __this_cpu_read(irq_stat.member)
#endif

/* A scheduler's list of the jobs on the hardware, and a job's place in it. Renamed in 5.12. */
#ifdef GRTRACE_HAVE_SCHED_PENDING_LIST
#define GRTRACE_SCHED_PENDING pending_list
#define GRTRACE_SCHED_JOB_NODE list
#else
#define GRTRACE_SCHED_PENDING ring_mirror_list
#define GRTRACE_SCHED_JOB_NODE node
#endif

/* 5.18 */
#ifdef GRTRACE_HAVE_SCHED_DEV
#define grtrace_sched_device(sched) ((sched)->dev)
#else
#define grtrace_sched_device(sched) ((struct device *)NULL)
#endif

/* 5.16. Before it, no command names a ring. */
#ifdef GRTRACE_HAVE_VIRTIO_GPU_RINGS
#define grtrace_virtio_ring(hdr) \
	(le32_to_cpu((hdr)->flags) & VIRTIO_GPU_FLAG_INFO_RING_IDX ? (hdr)->ring_idx : -1)
#else
#define grtrace_virtio_ring(hdr) (-1)
#endif

#endif
