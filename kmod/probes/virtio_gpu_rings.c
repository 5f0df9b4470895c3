// SPDX-License-Identifier: GPL-2.0
#include <linux/virtio_gpu.h>

int probe = sizeof(((struct virtio_gpu_ctrl_hdr *)0)->ring_idx);
