// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs of virtio-gpu: its fenced commands.
 *
 * The driver's own tracepoints have the device and the command, and the fence tracepoints have
 * the key. Each comes right after the other in one task, so the first leaves a note for the second:
 *
 *	dma_fence_emit, then virtio_gpu_cmd_queue:		submit and commit
 *	virtio_gpu_cmd_response, then dma_fence_signaled:	end and complete
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/virtio.h>
#include <linux/virtio_gpu.h>

#include "fence.h"
#include "grtrace_compat.h"
#include "grtrace_release.h"

#define NOTE_BITS 7

/* A note may outlive the device, so it holds no pointer. */
struct note {
	pid_t tid;
	struct grtrace_fence fence;
	u64 time_ns;
	struct grtrace_ring_info ring;
	int status;
};

/* A device emits under a lock and answers from one work item, so it uses one place at a time. */
static struct note_place {
	raw_spinlock_t lock;
	struct note note;
} emitted[1 << NOTE_BITS], answered[1 << NOTE_BITS];

static struct grtrace_adapter adapter;

static void note_leave(struct note_place *places, const struct note *note)
{
	struct note_place *place = &places[hash_32(current->pid, NOTE_BITS)];
	unsigned long flags;

	raw_spin_lock_irqsave(&place->lock, flags);
	place->note = *note;
	place->note.tid = current->pid;
	raw_spin_unlock_irqrestore(&place->lock, flags);
}

/* Copies the current task's note, and removes it if it is for fence @seqno. */
static bool note_read(struct note_place *places, u64 seqno, struct note *note)
{
	struct note_place *place = &places[hash_32(current->pid, NOTE_BITS)];
	unsigned long flags;

	raw_spin_lock_irqsave(&place->lock, flags);
	*note = place->note;
	if (note->tid == current->pid && note->fence.seqno == seqno)
		place->note.tid = 0;
	raw_spin_unlock_irqrestore(&place->lock, flags);
	return note->tid == current->pid;
}

/* A context may have rings of its own, which share the host's GPU. All else shares the queue. */
static void ring_of(const struct virtqueue *vq, const struct virtio_gpu_ctrl_hdr *hdr,
		    struct grtrace_ring_info *ring)
{
	const struct device *dev = &vq->vdev->dev;
	int index = hdr ? grtrace_virtio_ring(hdr) : -1;

	ring->id = (unsigned long)vq;
	ring->engine = GRTRACE_ENGINE_GRAPHICS;
	strscpy(ring->shared_engine, "host", sizeof(ring->shared_engine));
	/* The parent is the PCI device, which is how other tools name the card. */
	strscpy(ring->device, dev_name(dev->parent ?: dev), sizeof(ring->device));
	if (index >= 0) {
		ring->id += (u64)le32_to_cpu(hdr->ctx_id) << 8 | index;
		snprintf(ring->name, sizeof(ring->name), "ctx%u.ring%d", le32_to_cpu(hdr->ctx_id),
			 index);
	} else {
		strscpy(ring->name, "controlq", sizeof(ring->name));
	}
}

static void describe(const void *queue, struct grtrace_ring_info *ring)
{
	*ring = *(const struct grtrace_ring_info *)queue;
}

static bool is_fenced(const struct virtio_gpu_ctrl_hdr *hdr)
{
	return le32_to_cpu(hdr->flags) & VIRTIO_GPU_FLAG_FENCE;
}

/* The driver emits and signals its fences in a task. */
static bool is_ours(struct dma_fence *fence)
{
	const struct dma_fence_ops *ops = grtrace_fence_ops(fence);

	return in_task() && ops && !strcmp(ops->get_driver_name(fence), "virtio_gpu");
}

static void on_emit(void *data, struct dma_fence *fence)
{
	struct note note = { .fence = grtrace_fence_key(fence), .time_ns = grtrace_now_ns() };

	if (is_ours(fence))
		note_leave(emitted, &note);
}

/* Later kernels pass a third argument to this and to on_response(), which we do not need. */
static void on_queue(void *data, struct virtqueue *vq, struct virtio_gpu_ctrl_hdr *hdr)
{
	struct note note;
	struct grtrace_job_id id = { .queue = &note.ring };
	u64 seqno = le64_to_cpu(hdr->fence_id);

	if (!is_fenced(hdr) || !note_read(emitted, seqno, &note) || note.fence.seqno != seqno)
		return;
	id.fence = note.fence;
	ring_of(vq, hdr, &note.ring);
	grtrace_submit(&adapter, &id, note.time_ns);
	grtrace_commit(&adapter, &id, false);
}

/* The driver logs an error from the host, but does not put it in the fence. */
static int response_status(u32 type)
{
	if (type < VIRTIO_GPU_RESP_ERR_UNSPEC)
		return 0;
	if (type == VIRTIO_GPU_RESP_ERR_UNSPEC)
		return -EIO;
	return type == VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY ? -ENOMEM : -EINVAL;
}

static void on_response(void *data, struct virtqueue *vq, struct virtio_gpu_ctrl_hdr *hdr)
{
	struct note note = {
		.fence.seqno = le64_to_cpu(hdr->fence_id),
		.status = response_status(le32_to_cpu(hdr->type)),
	};

	if (!is_fenced(hdr))
		return;
	ring_of(vq, hdr, &note.ring);
	note_leave(answered, &note);
}

/* One response signals its own fence last, after any earlier ones of the same context. */
static void on_signaled(void *data, struct dma_fence *fence)
{
	struct grtrace_job_id id = { .fence = grtrace_fence_key(fence) };
	struct note note;
	int status = 0;

	if (!is_ours(fence))
		return;
	if (note_read(answered, fence->seqno, &note)) {
		id.queue = &note.ring;
		if (note.fence.seqno == fence->seqno)
			status = note.status;
	}
	grtrace_end(&adapter, &id, status, true);
	grtrace_complete(&adapter, id.fence, fence->error);
}

static int on_interrupt(struct kprobe *probe, struct pt_regs *regs)
{
	const struct virtqueue *vq = (struct virtqueue *)regs_get_kernel_argument(regs, 0);
	struct grtrace_ring_info ring = {};

	ring_of(vq, NULL, &ring);
	grtrace_irq(&adapter, &ring, vq->index);
	return 0;
}

static const char *decline(const struct module *driver)
{
	/* The driver's tracepoints are in no installed header, so nothing can check ours. */
	if (IS_ENABLED(CONFIG_CFI_CLANG) || IS_ENABLED(CONFIG_CFI))
		return "this kernel checks the prototypes of indirect calls, and that of the driver's tracepoints is not known";
	return NULL;
}

static struct grtrace_hook hooks[] = {
	{ .tracepoint = { "dma_fence_signaled" }, .probe = on_signaled },
	{ .tracepoint = { "virtio_gpu_cmd_response" }, .probe = on_response },
	{ .tracepoint = { "virtio_gpu_cmd_queue" }, .probe = on_queue },
	{ .tracepoint = { "dma_fence_emit" }, .probe = on_emit },
	{ .function = "virtio_gpu_ctrl_ack", .on_entry = on_interrupt, .optional = true },
};

static struct grtrace_adapter adapter = {
	.name = "virtio_gpu",
	.driver = "virtio_gpu",
	.hooks = hooks,
	.nr_hooks = ARRAY_SIZE(hooks),
	.decline = decline,
	.describe = describe,
};

static int __init virtio_gpu_adapter_init(void)
{
	int err = grtrace_release_check();
	size_t i;

	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(emitted); i++) {
		raw_spin_lock_init(&emitted[i].lock);
		raw_spin_lock_init(&answered[i].lock);
	}
	grtrace_adapter_register(&adapter);
	return 0;
}

static void __exit virtio_gpu_adapter_exit(void)
{
	grtrace_adapter_unregister(&adapter);
}

module_init(virtio_gpu_adapter_init);
module_exit(virtio_gpu_adapter_exit);

MODULE_DESCRIPTION("grtrace adapter for virtio-gpu");
MODULE_LICENSE("GPL");
