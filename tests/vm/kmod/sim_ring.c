// SPDX-License-Identifier: GPL-2.0
/* A ring: a scheduler, and the calls with which that drives the hardware. */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/slab.h>

#include "sim.h"
#include "sim_compat.h"

struct hw_fence {
	struct dma_fence base;
	spinlock_t lock;
};

static const char *hw_fence_name(struct dma_fence *fence)
{
	return "grtrace_sim";
}

static const struct dma_fence_ops hw_fence_ops = {
	.get_driver_name = hw_fence_name,
	.get_timeline_name = hw_fence_name,
};

static void take_time(u32 us)
{
	if (us)
		usleep_range(us, us);
}

static struct dma_fence *run_job(struct drm_sched_job *base)
{
	struct sim_ring *ring = container_of(base->sched, struct sim_ring, sched);
	struct sim_job *job = to_sim_job(base);
	struct hw_fence *fence;

	/* After a reset it may be called again. */
	job->log.run_ns = job->log.run_ns ?: ktime_get_ns();
	take_time(job->spec.run_us);
	if (job->spec.skip) {
		job->log.end_ns = job->log.returned_ns = ktime_get_ns();
		return NULL;
	}
	fence = kzalloc(sizeof(*fence), GFP_KERNEL | __GFP_NOFAIL);
	spin_lock_init(&fence->lock);
	dma_fence_init(&fence->base, &hw_fence_ops, &fence->lock, ring->fence_context,
		       ++ring->fence_seqno);
	dma_fence_put(job->hw_fence);
	job->hw_fence = dma_fence_get(&fence->base);
	sim_engine_push(ring, job);
	take_time(job->spec.return_us);
	job->log.returned_ns = job->log.returned_ns ?: ktime_get_ns();
	return &fence->base;
}

/*
 * A reset gives ETIME to the guilty job. The jobs behind it get ECANCELED, as in amdgpu, or run
 * again, as in panfrost.
 */
static sim_sched_stat timedout_job(struct drm_sched_job *bad)
{
	struct sim_ring *ring = container_of(bad->sched, struct sim_ring, sched);

	mutex_lock(&ring->pause_lock);
	sim_engine_halt(ring, to_sim_job(bad));
	drm_sched_stop(&ring->sched, bad);
	sim_engine_reset(ring);
	if (ring->spec.resubmit_ms) {
		msleep(ring->spec.resubmit_ms);
		drm_sched_resubmit_jobs(&ring->sched);
	}
	sim_sched_start(&ring->sched);
	mutex_unlock(&ring->pause_lock);
	return SIM_SCHED_STAT_RESET;
}

static const struct drm_sched_backend_ops sched_ops = { .run_job = run_job,
							.timedout_job = timedout_job,
							.free_job = sim_job_free,
							SIM_SCHED_DEPENDENCY_OP };

static int init_scheduler(struct sim_ring *ring, struct device *dev)
{
	u32 timeout_ms = ring->spec.timeout_ms;
	long timeout = timeout_ms ? msecs_to_jiffies(timeout_ms) : MAX_SCHEDULE_TIMEOUT;

	return sim_sched_init(&ring->sched, &sched_ops, ring->spec.depth, timeout, ring->spec.ring,
			      dev);
}

#ifdef HAVE_SCHED_DEV
#define alloc_ring(dev) kzalloc(sizeof(struct sim_ring), GFP_KERNEL)
#define release_ring(ring) kfree(ring)
#else
/* As in amdgpu, the only driver of these kernels, the rings are part of the device's structure. */
#define RINGS_PER_GPU 512

struct sim_gpu {
	struct device *dev;
	DECLARE_BITMAP(in_use, RINGS_PER_GPU);
	struct sim_ring rings[RINGS_PER_GPU];
};

/* The caller keeps others from allocating at the same time. */
static struct sim_ring *alloc_ring(struct device *dev)
{
	struct sim_gpu *gpu = dev_get_drvdata(dev) ?: kzalloc(sizeof(*gpu), GFP_KERNEL);
	unsigned int i;

	if (!gpu)
		return NULL;
	gpu->dev = dev;
	dev_set_drvdata(dev, gpu);
	i = find_first_zero_bit(gpu->in_use, RINGS_PER_GPU);
	if (i == RINGS_PER_GPU || test_and_set_bit_lock(i, gpu->in_use))
		return NULL;
	return memset(&gpu->rings[i], 0, sizeof(gpu->rings[i]));
}

static void release_ring(struct sim_ring *ring)
{
	struct sim_gpu *gpu = dev_get_drvdata(ring->dev);

	clear_bit_unlock(ring - gpu->rings, gpu->in_use);
}
#endif

/* All of the device's rings have been destroyed. */
void sim_rings_release(struct device *dev)
{
	kfree(dev_get_drvdata(dev));
}

static void free_ring(struct sim_ring *ring)
{
	if (ring->engine && !ring->spec.engine[0])
		sim_engine_destroy(ring->engine);
	release_ring(ring);
}

/* With no @shared engine it gets its own. */
struct sim_ring *sim_ring_create(const struct sim_open *spec, struct device *dev,
				 struct sim_engine *shared)
{
	static atomic_t last_number;
	struct sim_ring *ring = alloc_ring(dev);
	int err;

	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->dev = dev;
	ring->spec = *spec;
	ring->fence_context = dma_fence_context_alloc(1);
	mutex_init(&ring->pause_lock);
	INIT_LIST_HEAD(&ring->turn);
	INIT_LIST_HEAD(&ring->queue);
	INIT_LIST_HEAD(&ring->done);
	ring->number = atomic_inc_return(&last_number);
	ring->engine = shared ?: sim_engine_create(spec);
	err = ring->engine ? init_scheduler(ring, dev) : -ENOMEM;
	if (err) {
		free_ring(ring);
		return ERR_PTR(err);
	}
	return ring;
}

/*
 * If 7.3.4 is taking a job from an entity as that is killed, it puts the entity back in its run
 * queue, and later follows it into freed memory. So the scheduler waits meanwhile.
 */
void sim_ring_leave(struct sim_ring *ring, struct drm_sched_entity *entity)
{
	mutex_lock(&ring->pause_lock);
	sim_sched_pause(&ring->sched);
	drm_sched_entity_fini(entity);
	sim_sched_resume(&ring->sched);
	mutex_unlock(&ring->pause_lock);
}

/* All of its jobs have been freed. */
void sim_ring_destroy(struct sim_ring *ring)
{
	/* The interrupt that signalled the last job may still be looking at the ring. */
	spin_lock_irq(&ring->engine->lock);
	spin_unlock_irq(&ring->engine->lock);
	drm_sched_fini(&ring->sched);
	free_ring(ring);
}
