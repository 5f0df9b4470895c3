/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel differences. Each HAVE_ macro is set if the file of that name in probes/ compiles. */
#ifndef GRTRACE_SIM_COMPAT_H
#define GRTRACE_SIM_COMPAT_H

#include "features.h"
#include "sim.h"

/* What the timeout handler returns: nothing before 5.12, and a value that was renamed in 6.17. */
#if defined(HAVE_SCHED_STAT_RESET)
#define sim_sched_stat enum drm_gpu_sched_stat
#define SIM_SCHED_STAT_RESET DRM_GPU_SCHED_STAT_RESET
#elif defined(HAVE_SCHED_STAT)
#define sim_sched_stat enum drm_gpu_sched_stat
#define SIM_SCHED_STAT_RESET DRM_GPU_SCHED_STAT_NOMINAL
#else
#define sim_sched_stat void
#define SIM_SCHED_STAT_RESET
#endif

/* Credits and run queue counts came in 6.8, and the client id later. */
#if defined(HAVE_SCHED_CLIENT_ID)
#define sim_sched_job_init(job, entity, owner, client) \
	drm_sched_job_init(job, entity, 1, owner, client)
#elif defined(HAVE_SCHED_CREDITS)
#define sim_sched_job_init(job, entity, owner, client) drm_sched_job_init(job, entity, 1, owner)
#else
#define sim_sched_job_init(job, entity, owner, client) drm_sched_job_init(job, entity, owner)
#endif

/* Arguments were added in 5.13, 5.15, 5.18 and 6.8, and became a structure in 6.15. */
static inline int sim_sched_init(struct drm_gpu_scheduler *sched,
				 const struct drm_sched_backend_ops *ops, u32 depth, long timeout,
				 const char *name, struct device *dev)
{
#if defined(HAVE_SCHED_INIT_ARGS)
	struct drm_sched_init_args args = {
		.ops = ops, .credit_limit = depth, .timeout = timeout, .name = name, .dev = dev
	};

#ifdef HAVE_SCHED_CREDITS
	args.num_rqs = DRM_SCHED_PRIORITY_COUNT;
#endif
	return drm_sched_init(sched, &args);
#elif defined(HAVE_SCHED_CREDITS)
	return drm_sched_init(sched, ops, NULL, DRM_SCHED_PRIORITY_COUNT, depth, 0, timeout, NULL,
			      NULL, name, dev);
#elif defined(HAVE_SCHED_DEV)
	return drm_sched_init(sched, ops, depth, 0, timeout, NULL, NULL, name, dev);
#elif defined(HAVE_SCHED_TIMEOUT_WQ)
	return drm_sched_init(sched, ops, depth, 0, timeout, NULL, NULL, name);
#elif defined(HAVE_SCHED_SHARED_SCORE)
	return drm_sched_init(sched, ops, depth, 0, timeout, NULL, name);
#else
	return drm_sched_init(sched, ops, depth, 0, timeout, name);
#endif
}

/* Before 5.16 a job is armed from the start, and the scheduler asks for its dependencies. */
#ifdef HAVE_SCHED_JOB_ARM
#define SIM_SCHED_DEPENDENCY_OP
#define sim_sched_job_arm(job) drm_sched_job_arm(job)
#define sim_sched_push_job(job) drm_sched_entity_push_job(job)
#define sim_sched_job_add_dependency(job, fence) drm_sched_job_add_dependency(job, fence)
#else
#define SIM_SCHED_DEPENDENCY_OP .dependency = sim_take_dependency,
#define sim_sched_job_arm(job) ((void)(job))
#define sim_sched_push_job(job) drm_sched_entity_push_job(job, (job)->entity)

static inline int sim_sched_job_add_dependency(struct drm_sched_job *job, struct dma_fence *fence)
{
	to_sim_job(job)->dependency = fence;
	return 0;
}

static inline struct dma_fence *sim_take_dependency(struct drm_sched_job *job,
						    struct drm_sched_entity *entity)
{
	return xchg(&to_sim_job(job)->dependency, NULL);
}
#endif

/* A flag for full recovery until 6.11, nothing in 6.12, an errno since. */
#if !defined(HAVE_SCHED_START_ARG)
#define sim_sched_start(sched) drm_sched_start(sched)
#elif defined(HAVE_SCHED_CREDITS)
#define sim_sched_start(sched) drm_sched_start(sched, 0)
#else
#define sim_sched_start(sched) drm_sched_start(sched, true)
#endif

/* Since 6.8 the scheduler runs in work items, which a driver can hold back. */
#ifdef HAVE_SCHED_CREDITS
#define sim_sched_pause(sched) drm_sched_wqueue_stop(sched)
#define sim_sched_resume(sched) drm_sched_wqueue_start(sched)
#else
#define sim_sched_pause(sched) ((void)(sched))
#define sim_sched_resume(sched) ((void)(sched))
#endif

/* hrtimer_setup() replaced hrtimer_init() in 6.15. */
static inline void sim_timer_setup(struct hrtimer *timer,
				   enum hrtimer_restart (*function)(struct hrtimer *))
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer->function = function;
#endif
}

#endif
