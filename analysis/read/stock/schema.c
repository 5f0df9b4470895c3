// SPDX-License-Identifier: GPL-2.0
/* Which of the kernel's events tell of GPU jobs, and what their fields are called. */
#include <string.h>

#include "analysis/read/stock/stock.h"
#include "common/macros.h"
#include "common/names.h"

#define S(name) .slot = GRTRACE_SLOT_##name

/* The scheduler, before Linux 6.17 */
static const struct grtrace_stock_field old_job[] = {
	{ "entity", S(ENTITY) },
	{ "id", S(ID) },
	{ "fence", S(POINTER) },
	{ "name", "ring=", S(RING) },
	{ "hw_job_count", "hw job count:", S(ON_RING), .optional = true },
	{ 0 },
};

static const struct grtrace_stock_field old_done[] = { { "fence", S(POINTER) }, { 0 } };

static const struct grtrace_stock_field old_depend[] = {
	{ "name", "ring=", S(RING) },
	{ "id", S(ID) },
	{ "fence", S(POINTER) },
	{ "ctx", "context=", S(FENCE_CTX) },
	{ "seqno", "seq=", S(FENCE_SEQNO) },
	{ 0 },
};

/* Since 6.17 */
static const struct grtrace_stock_field job[] = {
	{ "dev", S(DEVICE) },
	{ "fence_context", "fence=", S(CTX) },
	{ "fence_seqno", "fence=", S(SEQNO), .second = true },
	{ "name", "ring=", S(RING) },
	{ "hw_job_count", "hw job count:", S(ON_RING), .optional = true },
	{ "client_id", "client_id:", S(CLIENT), .optional = true },
	{ 0 },
};

static const struct grtrace_stock_field done[] = {
	{ "fence_context", "fence=", S(CTX) },
	{ "fence_seqno", "fence=", S(SEQNO), .second = true },
	{ 0 },
};

static const struct grtrace_stock_field depend[] = {
	{ "fence_context", "fence=", S(CTX) },
	{ "fence_seqno", "fence=", S(SEQNO), .second = true },
	{ "ctx", "unsignalled fence=", S(FENCE_CTX) },
	{ "seqno", "unsignalled fence=", S(FENCE_SEQNO), .second = true },
	{ 0 },
};

/* 6.17 dropped the id, and prints the fence as a pair. */
static const struct grtrace_stock_field amdgpu[] = {
	{ "sched_job_id", "sched_job=", S(ID), .optional = true },
	{ "timeline", S(RING) },
	{ "context", "fence=", S(CTX) },
	{ "seqno", "fence=", S(SEQNO), .second = true },
	{ 0 },
};

static const struct grtrace_stock_field fence[] = {
	{ "driver", S(DRIVER) },
	{ "timeline", S(RING) },
	{ "context", S(CTX) },
	{ "seqno", S(SEQNO) },
	{ 0 },
};

static const struct grtrace_stock_field i915[] = {
	{ "dev", S(MINOR) },
	{ "class", "engine=", S(CLASS), .optional = true },
	{ "instance", "engine=", S(INSTANCE), .second = true, .optional = true },
	/* In place of those two, before 4.18 */
	{ "ring", S(ID), .optional = true },
	{ "port", S(PORT), .optional = true },
	{ "ctx", S(CTX) },
	{ "seqno", S(SEQNO) },
	{ "completed", "completed?=", S(FLAGS), .optional = true },
	{ 0 },
};

static const struct grtrace_stock_field virtio[] = {
	{ "dev", "vdev=", S(MINOR) }, { "type", S(TYPE) },	 { "flags", S(FLAGS) },
	{ "fence_id", S(ID) },	      { "ctx_id", S(INSTANCE) }, { 0 },
};

static const struct grtrace_stock_field none[] = { { 0 } };

static const struct grtrace_stock_schema schemas[] = {
	{ "dma_fence_init", GRTRACE_STOCK_INIT, true, fence },
	{ "dma_fence_signaled", GRTRACE_STOCK_SIGNAL, false, fence },
	{ "dma_fence_emit", GRTRACE_STOCK_EMIT, true, fence },
	{ "dma_fence_wait_start", GRTRACE_STOCK_WAIT_START, false, fence },
	{ "dma_fence_wait_end", GRTRACE_STOCK_WAIT_END, false, fence },
	{ "drm_sched_job", GRTRACE_STOCK_QUEUE, true, old_job },
	{ "drm_run_job", GRTRACE_STOCK_RUN, true, old_job },
	{ "drm_sched_process_job", GRTRACE_STOCK_DONE, false, old_done },
	{ "drm_sched_job_wait_dep", GRTRACE_STOCK_DEPEND, false, old_depend },
	{ "drm_sched_job_queue", GRTRACE_STOCK_QUEUE, true, job },
	{ "drm_sched_job_run", GRTRACE_STOCK_RUN, false, job },
	{ "drm_sched_job_done", GRTRACE_STOCK_DONE, false, done },
	{ "drm_sched_job_unschedulable", GRTRACE_STOCK_DEPEND, false, depend },
	{ "amdgpu_cs_ioctl", GRTRACE_STOCK_AMDGPU_CS, true, amdgpu },
	{ "amdgpu_sched_run_job", GRTRACE_STOCK_AMDGPU_RUN, true, amdgpu },
	{ "i915_request_queue", GRTRACE_STOCK_I915_QUEUE, true, i915 },
	{ "i915_request_add", GRTRACE_STOCK_I915_ADD, true, i915 },
	{ "i915_request_submit", GRTRACE_STOCK_I915_READY, false, i915 },
	{ "i915_request_in", GRTRACE_STOCK_I915_IN, false, i915 },
	{ "i915_request_out", GRTRACE_STOCK_I915_OUT, false, i915 },
	{ "i915_request_retire", GRTRACE_STOCK_I915_RETIRE, false, i915 },
	{ "i915_request_wait_begin", GRTRACE_STOCK_WAIT_START, false, i915 },
	{ "i915_request_wait_end", GRTRACE_STOCK_WAIT_END, false, i915 },
	/* Their names before 4.17 */
	{ "i915_gem_request_queue", GRTRACE_STOCK_I915_QUEUE, true, i915 },
	{ "i915_gem_request_add", GRTRACE_STOCK_I915_ADD, true, i915 },
	{ "i915_gem_request_submit", GRTRACE_STOCK_I915_READY, false, i915 },
	{ "i915_gem_request_in", GRTRACE_STOCK_I915_IN, false, i915 },
	{ "i915_gem_request_out", GRTRACE_STOCK_I915_OUT, false, i915 },
	{ "i915_gem_request_retire", GRTRACE_STOCK_I915_RETIRE, false, i915 },
	{ "virtio_gpu_cmd_queue", GRTRACE_STOCK_VIRTIO_QUEUE, true, virtio },
	{ "virtio_gpu_cmd_response", GRTRACE_STOCK_VIRTIO_RESPONSE, false, virtio },
	/* The rest of these families; each name is a prefix. */
	{ "dma_fence_", GRTRACE_STOCK_IDLE, false, none },
	{ "drm_sched_", GRTRACE_STOCK_IDLE, false, none },
	{ "i915_request_", GRTRACE_STOCK_IDLE, false, none },
};

const struct grtrace_stock_schema *grtrace_stock_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(schemas); i++) {
		const struct grtrace_stock_schema *schema = &schemas[i];

		if (name[0] != schema->name[0])
			continue;
		if (schema->kind == GRTRACE_STOCK_IDLE ? grtrace_starts(name, schema->name) :
							 !strcmp(name, schema->name))
			return schema;
	}
	return NULL;
}
