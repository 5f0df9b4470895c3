// SPDX-License-Identifier: GPL-2.0
/* Compiled against amdgpu's own source, for the types that kfd_sim needs of a driver with no BTF. */
#include "amdgpu.h"
#include "amdgpu_amdkfd.h"
#include "kfd_device_queue_manager.h"
#include "kfd_kernel_queue.h"
#include "kfd_topology.h"
#include "v9_structs.h"
