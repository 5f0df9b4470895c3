/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel differences. Each HAVE_ macro is set if the file of that name in probes/ compiles. */
#ifndef GRTRACE_SIM_COMPAT_H
#define GRTRACE_SIM_COMPAT_H

#include "features.h"

/* Renamed in 6.17. */
#ifdef HAVE_SCHED_STAT_RESET
#define SIM_SCHED_STAT_RESET DRM_GPU_SCHED_STAT_RESET
#else
#define SIM_SCHED_STAT_RESET DRM_GPU_SCHED_STAT_NOMINAL
#endif

/* Credits and run queue counts came in 6.8, and the client id later. */
#ifdef HAVE_SCHED_CREDITS
#define SIM_SCHED_RUN_QUEUES .num_rqs = DRM_SCHED_PRIORITY_COUNT,
#define sim_sched_job_init(job, entity, owner, client) \
	drm_sched_job_init(job, entity, 1, owner, client)
#else
#define SIM_SCHED_RUN_QUEUES
#define sim_sched_job_init(job, entity, owner, client) drm_sched_job_init(job, entity, owner)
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
