// SPDX-License-Identifier: GPL-2.0
#include <drm/gpu_scheduler.h>

int probe = sizeof_field(struct drm_sched_fence, drm_client_id);
