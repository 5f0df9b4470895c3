// SPDX-License-Identifier: GPL-2.0
/* Drivers that do not use the DRM scheduler: i915 and virtio-gpu. */
#include <errno.h>
#include <linux/virtio_gpu.h>
#include <stdio.h>

#include "analysis/model/stock/state.h"
#include "common/macros.h"

/* The instance of an engine that stands for several. */
#define I915_VIRTUAL 0xfffe

static bool is_past(struct grtrace_stock *stock, struct stock_key key)
{
	const struct stock_context *context = stock_context_find(stock, (uint32_t)key.ctx);

	return context && context->has_finished &&
	       (int32_t)((uint32_t)key.seqno - context->finished_seqno) <= 0;
}

static void move_to(struct stock_job *job, struct stock_name *name, struct stock_ring *ring)
{
	stock_uncommit(job);
	job->at_ns[GRTRACE_COMMIT] = GRTRACE_UNKNOWN;
	job->name = name;
	job->ring = ring;
}

static struct stock_name *i915_engine(struct grtrace_stock *stock, struct stock_ring **ring)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };
	unsigned int class = STOCK_VALUE(stock, CLASS), instance = STOCK_VALUE(stock, INSTANCE);
	char text[GRTRACE_RING_LEN], device[GRTRACE_DEVICE_LEN];
	struct stock_name *name;

	if (class >= ARRAY_SIZE(classes))
		snprintf(text, sizeof(text), "engine%u:%u", class, instance);
	else if (instance == I915_VIRTUAL)
		snprintf(text, sizeof(text), "%s-virtual", classes[class]);
	else
		snprintf(text, sizeof(text), "%s%u", classes[class], instance);
	snprintf(device, sizeof(device), "card%u", (unsigned int)STOCK_VALUE(stock, MINOR));
	name = stock_name_of(stock, text);
	*ring = stock_ring_of(stock, name, device);
	if (*ring)
		(*ring)->is_virtual = instance == I915_VIRTUAL;
	return name;
}

/* It has been over for an unknown time: a fence that nobody waits for signals only now. */
static void i915_retire(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->held)
		return;
	job->retired = true;
	job->at_ns[GRTRACE_START] = job->measured ? job->at_ns[GRTRACE_START] : GRTRACE_UNKNOWN;
	/* If it was passed, the doubt falls on that job alone. */
	if (!job->was_passed)
		stock_doubt(stock, job->ring);
	stock_complete(stock, job);
}

/* A context's requests end in order, but a fence that nobody waits for signals when it is polled. */
bool stock_i915_signals_late(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->family != STOCK_I915 || job->held || !is_past(stock, job->key))
		return false;
	i915_retire(stock, job);
	return true;
}

/*
 * A request is queued by the ioctl and added to its context's ring. Kernels with the low-level
 * events also tell when its fences are met, and when it goes into a port of the engine and out.
 */
void stock_on_i915(struct grtrace_stock *stock)
{
	enum grtrace_stock_kind kind = stock->record->kind;
	struct stock_key key = stock_record_key(stock);
	struct stock_ring *ring;
	struct stock_name *name;
	struct stock_job *job;

	/* Retiring is lazy, and may come after the job has been passed on. */
	if (kind >= GRTRACE_STOCK_I915_OUT && !stock_find_key(stock, key) && is_past(stock, key))
		return;
	job = stock_job_of(stock, key, STOCK_I915);
	if (!job || job->held)
		return;
	job->family = STOCK_I915;
	name = i915_engine(stock, &ring);
	if (job->ring != ring && (!job->ring || kind <= GRTRACE_STOCK_I915_IN))
		move_to(job, name, ring);
	if (kind <= GRTRACE_STOCK_I915_ADD)
		stock_submit(stock, job);
	if (kind == GRTRACE_STOCK_I915_READY && !job->low_level)
		move_to(job, name, ring);
	job->low_level |= kind == GRTRACE_STOCK_I915_READY || kind == GRTRACE_STOCK_I915_IN;
	if (kind >= GRTRACE_STOCK_I915_ADD && kind <= GRTRACE_STOCK_I915_IN)
		stock_commit(stock, job);
	/* One that is preempted and resumes keeps its first start. */
	if (kind == GRTRACE_STOCK_I915_IN && !stock_saw(job, GRTRACE_START)) {
		job->at_ns[GRTRACE_START] = stock->now_ns;
		job->measured = true;
	}
	if (kind == GRTRACE_STOCK_I915_OUT && STOCK_HAS(stock, FLAGS) && STOCK_VALUE(stock, FLAGS))
		stock_end(stock, job, stock->now_ns);
	if (kind == GRTRACE_STOCK_I915_RETIRE)
		i915_retire(stock, job);
}

/* Fence ids count a device's fenced commands. This keeps them apart from any ring name's id. */
static uint64_t virtio_counter(const struct grtrace_stock *stock)
{
	return UINT64_C(1) << 62 | (uint32_t)STOCK_VALUE(stock, MINOR);
}

static void virtio_place(struct grtrace_stock *stock, struct stock_job *job)
{
	char text[GRTRACE_RING_LEN] = "controlq", device[GRTRACE_DEVICE_LEN];
	struct stock_name *name;

	/* The event does not say which of the context's own rings. */
	if (STOCK_VALUE(stock, FLAGS) & VIRTIO_GPU_FLAG_INFO_RING_IDX)
		snprintf(text, sizeof(text), "ctx%u", (unsigned int)STOCK_VALUE(stock, INSTANCE));
	snprintf(device, sizeof(device), "virtio%u", (unsigned int)STOCK_VALUE(stock, MINOR));
	name = stock_name_of(stock, text);
	if (name)
		name->engine = GRTRACE_ENGINE_GRAPHICS;
	/* The ring that dma_fence_emit made for the context turns out to be this one. */
	if (job->ring && job->ring->name == name && !job->ring->device[0])
		snprintf(job->ring->device, sizeof(job->ring->device), "%s", device);
	move_to(job, name, stock_ring_of(stock, name, device));
	stock_index(stock, job, STOCK_BY_ID, virtio_counter(stock), STOCK_VALUE(stock, ID));
	if (job->keyed)
		stock_context_of(stock, (uint32_t)job->key.ctx)->ring = job->ring;
	else
		stock_job_make_key(stock, job, virtio_counter(stock), STOCK_VALUE(stock, ID));
}

static struct stock_job *virtio_find(const struct grtrace_stock *stock)
{
	return stock_find(stock, STOCK_BY_ID, virtio_counter(stock), STOCK_VALUE(stock, ID));
}

/* A job is a fenced command. The same thread has just emitted its fence. */
void stock_on_virtio_queue(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);
	struct stock_job *job = virtio_find(stock);

	if (!(STOCK_VALUE(stock, FLAGS) & VIRTIO_GPU_FLAG_FENCE) || (job && !job->held))
		return;
	job = thread->has_emitted &&
			      (uint32_t)thread->emitted.seqno == (uint32_t)STOCK_VALUE(stock, ID) ?
		      stock_find_key(stock, thread->emitted) :
		      NULL;
	thread->has_emitted = false;
	if (!job || job->held)
		job = stock_job_new(stock, STOCK_VIRTIO);
	if (!job)
		return;
	virtio_place(stock, job);
	stock_submit(stock, job);
	stock_commit(stock, job);
}

/* A command from before the trace has only this, which frees the ring and is no job of ours. */
void stock_on_virtio_response(struct grtrace_stock *stock)
{
	uint64_t type = STOCK_VALUE(stock, TYPE);
	struct stock_job *job;

	if (!(STOCK_VALUE(stock, FLAGS) & VIRTIO_GPU_FLAG_FENCE))
		return;
	job = virtio_find(stock);
	if (!job) {
		job = stock_job_new(stock, STOCK_VIRTIO);
		if (!job)
			return;
		virtio_place(stock, job);
		job->unsure = true;
	}
	if (type == VIRTIO_GPU_RESP_ERR_UNSPEC)
		job->status = -EIO;
	else if (type > VIRTIO_GPU_RESP_ERR_UNSPEC)
		job->status = type == VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY ? -ENOMEM : -EINVAL;
	stock_end(stock, job, stock->now_ns);
}
