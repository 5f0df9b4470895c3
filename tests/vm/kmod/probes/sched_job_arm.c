// SPDX-License-Identifier: GPL-2.0
#include <drm/gpu_scheduler.h>

typeof(drm_sched_job_arm) *probe;
