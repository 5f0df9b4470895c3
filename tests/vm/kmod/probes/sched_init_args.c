// SPDX-License-Identifier: GPL-2.0
#include <drm/gpu_scheduler.h>

int probe = sizeof(struct drm_sched_init_args);
