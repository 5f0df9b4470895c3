/* SPDX-License-Identifier: GPL-2.0 */
/* A simulated GPU on the kernel's real DRM scheduler. It knows nothing of grtrace. */
#ifndef GRTRACE_SIM_H
#define GRTRACE_SIM_H

#include <drm/gpu_scheduler.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "sim_uapi.h"

struct sim_engine {
	struct list_head node;
	char name[SIM_NAME_LEN]; /* empty if it belongs to one ring */
	u32 device;
	u32 number;
	u64 slice_ns;

	/* Also guards the queues of its rings. */
	spinlock_t lock;
	/* The rings that have work. The first job of the first runs until the timer fires. */
	struct list_head turns;
	struct sim_job *running;
	u64 since_ns;
	bool last_slice;
	bool halted;
	struct hrtimer timer;
	struct irq_work interrupt;
};

struct sim_ring {
	struct drm_gpu_scheduler sched;
	/* For the one context of a ring on a shared engine, as in xe, nouveau and panthor. */
	struct drm_sched_entity entity;
	struct sim_engine *engine;
	struct device *dev;
	u32 number;
	struct list_head node;
	struct sim_open spec;
	u64 fence_context;
	u64 fence_seqno;
	/* Held while the scheduler is stopped. */
	struct mutex pause_lock;

	struct list_head turn;
	struct list_head queue;
	/* Jobs that have run, and wait for an interrupt. */
	struct list_head done;
	u32 nr_done;
};

struct sim_job {
	struct drm_sched_job base;
	struct kref ref;
	struct list_head node;
	struct dma_fence *hw_fence;
	struct dma_fence *dependency; /* for a scheduler that does not keep it */
	struct dma_fence_cb scheduled_cb;
	struct dma_fence_cb finished_cb;
	struct sim_submit spec;
	struct sim_entry log;
	atomic_t *owner_jobs;
};

static inline struct sim_job *to_sim_job(struct drm_sched_job *job)
{
	return container_of(job, struct sim_job, base);
}

struct sim_engine *sim_engine_create(const struct sim_open *spec);
void sim_engine_destroy(struct sim_engine *engine);
void sim_engine_push(struct sim_ring *ring, struct sim_job *job);
void sim_engine_halt(struct sim_ring *ring, struct sim_job *bad);
void sim_engine_reset(struct sim_ring *ring);

struct sim_ring *sim_ring_create(const struct sim_open *spec, struct device *dev,
				 struct sim_engine *shared);
void sim_rings_release(struct device *dev);
void sim_ring_destroy(struct sim_ring *ring);
void sim_ring_leave(struct sim_ring *ring, struct drm_sched_entity *entity);
void sim_job_free(struct drm_sched_job *base);

#endif
