/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels. GRTRACE_HAVE_NAME is defined if probes/name.c compiles, and
 * GRTRACE_LACKS_NAME if it does not. If the probe fails for another reason, neither is defined.
 * So test for both, with no #else: the code that needs the answer then fails to build.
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
#ifdef GRTRACE_LACKS_GET_KRETPROBE
#define get_kretprobe(instance) READ_ONCE((instance)->rp)
#endif

/* This CPU's count of one of x86's own interrupts. Most kernels have a member for each. */
#if defined(GRTRACE_HAVE_IRQ_STAT_ARRAY)
#define grtrace_irq_stat(index, member) __this_cpu_read(irq_stat.counts[IRQ_COUNT_##index])
#elif defined(GRTRACE_LACKS_IRQ_STAT_ARRAY)
#define grtrace_irq_stat(index, member) __this_cpu_read(irq_stat.member)
#endif

/* A scheduler's list of the jobs on the hardware, and a job's place in it. Renamed in 5.12. */
#if defined(GRTRACE_HAVE_SCHED_PENDING_LIST)
#define GRTRACE_SCHED_PENDING pending_list
#define GRTRACE_SCHED_JOB_NODE list
#elif defined(GRTRACE_LACKS_SCHED_PENDING_LIST)
#define GRTRACE_SCHED_PENDING ring_mirror_list
#define GRTRACE_SCHED_JOB_NODE node
#endif

/* 6.17. Negative if a job's fence does not name its client. */
#if defined(GRTRACE_HAVE_SCHED_CLIENT_ID)
#define GRTRACE_SCHED_CLIENT_ID_OFFSET offsetof(struct drm_sched_fence, drm_client_id)
#elif defined(GRTRACE_LACKS_SCHED_CLIENT_ID)
#define GRTRACE_SCHED_CLIENT_ID_OFFSET (-1)
#endif

/* A scheduler's device, or NULL. The scheduler has known it since 5.18. */
#if defined(GRTRACE_HAVE_SCHED_DEV)
#define grtrace_sched_device(sched) ((sched)->dev)
#elif defined(GRTRACE_LACKS_SCHED_DEV)
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

/*
 * Until then amdgpu is the only driver on x86 that has schedulers. They lie inside amdgpu_device, a
 * large allocation that begins with a pointer to the device. That pointer is believed only if the
 * device's driver data points back into the allocation.
 */
static inline const struct device *grtrace_sched_device(const void *sched)
{
	const struct device *dev;
	unsigned long data;
	struct page *head;

	if (!virt_addr_valid(sched))
		return NULL;
	head = virt_to_head_page(sched);
	if (PageSlab(head) || copy_from_kernel_nofault(&dev, page_address(head), sizeof(dev)) ||
	    !virt_addr_valid(dev) ||
	    copy_from_kernel_nofault(&data, &dev->driver_data, sizeof(data)))
		return NULL;
	return data - (unsigned long)page_address(head) < page_size(head) ? dev : NULL;
}
#endif

/* 5.16. Before it, no command names a ring. */
#if defined(GRTRACE_HAVE_VIRTIO_GPU_RINGS)
#define grtrace_virtio_ring(hdr) \
	(le32_to_cpu((hdr)->flags) & VIRTIO_GPU_FLAG_INFO_RING_IDX ? (hdr)->ring_idx : -1)
#elif defined(GRTRACE_LACKS_VIRTIO_GPU_RINGS)
#define grtrace_virtio_ring(hdr) (-1)
#endif

#endif
