// SPDX-License-Identifier: GPL-2.0
#include <drm/gpu_scheduler.h>

int probe = sizeof(enum drm_gpu_sched_stat);
