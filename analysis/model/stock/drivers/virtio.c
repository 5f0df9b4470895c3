// SPDX-License-Identifier: GPL-2.0
/* virtio-gpu, which does not use the DRM scheduler. */
#include <errno.h>
#include <linux/virtio_gpu.h>
#include <stdio.h>

#include "analysis/model/stock/steps.h"

enum {
	GRTRACE_SLOT_MINOR = GRTRACE_SLOT_OWN,
	GRTRACE_SLOT_TYPE,
	GRTRACE_SLOT_FLAGS,
	GRTRACE_SLOT_CTX_ID,
};

static const struct stock_family family = { .other_ring_names = true };

/* Fence ids count a device's fenced commands. This tag names that device's counter. */
static uint64_t virtio_counter(const struct grtrace_stock *stock)
{
	return STOCK_TAG_DRIVER | (uint32_t)STOCK_VALUE(stock, MINOR);
}

static void virtio_place(struct grtrace_stock *stock, struct stock_job *job)
{
	char text[GRTRACE_RING_LEN] = "controlq", device[GRTRACE_DEVICE_LEN];
	struct stock_name *name;

	/* The event does not say which of the context's rings it is. */
	if (STOCK_VALUE(stock, FLAGS) & VIRTIO_GPU_FLAG_INFO_RING_IDX)
		snprintf(text, sizeof(text), "ctx%u", (unsigned int)STOCK_VALUE(stock, CTX_ID));
	snprintf(device, sizeof(device), "virtio%u", (unsigned int)STOCK_VALUE(stock, MINOR));
	name = stock_name_of(stock, text);
	if (name)
		name->engine = GRTRACE_ENGINE_GRAPHICS;
	/* The ring that dma_fence_emit made for the context turns out to be this one. */
	if (job->ring && job->ring->name == name && !job->ring->device[0])
		snprintf(job->ring->device, sizeof(job->ring->device), "%s", device);
	stock_restart_on(job, name, stock_ring_of(stock, name, device));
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
static void on_queue(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);
	struct stock_job *job = virtio_find(stock);

	if (!(STOCK_VALUE(stock, FLAGS) & VIRTIO_GPU_FLAG_FENCE))
		return;
	if (job && !job->held) {
		stock_attribute(stock, job);
		return;
	}
	job = thread->has_emitted &&
			      (uint32_t)thread->emitted.seqno == (uint32_t)STOCK_VALUE(stock, ID) ?
		      stock_find_key(stock, thread->emitted) :
		      NULL;
	thread->has_emitted = false;
	if (!job || job->held)
		job = stock_job_new(stock, &family);
	if (!job)
		return;
	stock_attribute(stock, job);
	virtio_place(stock, job);
	stock_submit(stock, job);
	stock_commit(stock, job);
}

/* A command from before the trace has only this event. It frees the ring, but is not passed on. */
static void on_response(struct grtrace_stock *stock)
{
	uint64_t type = STOCK_VALUE(stock, TYPE);
	struct stock_job *job;

	if (!(STOCK_VALUE(stock, FLAGS) & VIRTIO_GPU_FLAG_FENCE))
		return;
	job = virtio_find(stock);
	if (!job) {
		job = stock_job_new(stock, &family);
		if (!job)
			return;
		virtio_place(stock, job);
		job->unsure = true;
	}
	stock_attribute(stock, job);
	if (type == VIRTIO_GPU_RESP_ERR_UNSPEC)
		job->status = -EIO;
	else if (type > VIRTIO_GPU_RESP_ERR_UNSPEC)
		job->status = type == VIRTIO_GPU_RESP_ERR_OUT_OF_MEMORY ? -ENOMEM : -EINVAL;
	stock_end(stock, job, stock->now_ns);
}

static const struct grtrace_stock_field fields[] = {
	{ "dev", "vdev=", STOCK_SLOT(MINOR) }, { "type", STOCK_SLOT(TYPE) },
	{ "flags", STOCK_SLOT(FLAGS) },	       { "fence_id", STOCK_SLOT(ID) },
	{ "ctx_id", STOCK_SLOT(CTX_ID) },      { 0 },
};

static const struct grtrace_stock_schema events[] = {
	{ "virtio_gpu_cmd_queue", fields, on_queue, GRTRACE_STOCK_DRIVER_JOB, .submits = true },
	{ "virtio_gpu_cmd_response", fields, on_response, GRTRACE_STOCK_DRIVER_JOB,
	  .completes = true },
	{ 0 },
};

const struct grtrace_stock_driver grtrace_stock_virtio = {
	.events = events,
	.record = { { "virtio_gpu", .events = "*" } },
	.module = "grtrace_virtio_gpu",
	.adapter = "virtio_gpu",
	.fence_driver = "virtio_gpu",
	.family = &family,
};
