/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface of the faked AMD GPUs. Reading the device takes entries from the firmware's log.
 * An open file also stands in for a render node: KFD's ACQUIRE_VM makes it a GPU address space.
 */
#ifndef KFD_SIM_UAPI_H
#define KFD_SIM_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KFD_SIM_GPUS 8
#define KFD_SIM_NAME_LEN 48

/* The types in amdgpu's BTF that the module needs, with all that they embed. */
#define KFD_SIM_TYPES                                                                            \
	"amdgpu_device", "amdgpu_ring", "amdgpu_kiq", "amdgpu_mqd", "amdgpu_bo", "amdgpu_fpriv", \
		"amdgpu_bo_va", "amdgpu_bo_va_mapping", "amdgpu_reset_domain",                   \
		"amdkfd_process_info", "kgd_mem", "ttm_resource", "kfd_dev", "kfd_node",         \
		"kfd2kgd_calls", "kfd_process", "kfd_topology_device", "device_queue_manager",   \
		"queue", "v9_mqd", "v9_mqd_allocation", "MESAPI__ADD_QUEUE",                     \
		"MESAPI__REMOVE_QUEUE", "MESAPI__QUERY_MES_STATUS", "MESAPI__MISC",              \
		"MES_API_STATUS", "MES_SCH_API_OPCODE", "amd_asic_type", "amd_hw_ip_block_type", \
		"kfd_queue_type", "kfd_process_device", "amdgpu_amdkfd_fence"

/* A member of the type @owner; or, with no owner, a whole type or an enumerator. */
struct kfd_sim_fact {
	__u32 owner;
	__u32 type; /* the owner of its own members, or of its elements' */
	__u32 value; /* the offset in bits, or the enumerator's value */
	__u32 bits; /* of a bit field, or 0 */
	__u32 size;
	__u32 stride; /* an array's element size; otherwise the same as size */
	__u32 lock; /* its kind in blank_lock.h, or 0 */
	char name[KFD_SIM_NAME_LEN];
};

struct kfd_sim_setup {
	__u64 facts;
	__u32 fact_count;
	__u32 gpus;
	__u32 no_hws;
	char gfx[12];
};

struct kfd_sim_gpu_info {
	__u32 gpu_id;
	__u32 gfx_target_version;
	__u32 card;
	/* What the driver demands of a compute queue's context save area. */
	__u32 ctl_stack_size;
	__u32 save_size;
	__u32 save_buffer_size;
	char pci[16];
};

struct kfd_sim_info {
	__s32 pid; /* the caller's, outside any namespace */
	__u32 gpus;
	struct kfd_sim_gpu_info gpu[KFD_SIM_GPUS];
};

/* From the driver's own struct queue and the MQD that it points to. */
struct kfd_sim_queue {
	__u32 queue_id; /* in */
	__u32 doorbell;
	__u64 mqd_addr;
	__u32 pq_control; /* 0 for SDMA, as is the next */
	__u32 ib_control;
};

struct kfd_sim_signal {
	__u64 event_page; /* its address on the GPU */
	__u32 event_id;
	__u32 pad;
};

/* Something that the firmware saw. What does not apply is 0. */
struct kfd_sim_entry {
	__u64 ns;
	__u64 mqd_addr;
	__u64 ring_base;
	__u64 value;
	__u32 gpu;
	__u32 gpu_id;
	__u32 pasid;
	__u32 doorbell;
	__u32 xcc;
	__u32 me;
	__u32 pipe;
	__u32 queue;
	char op[16];
};

/* For the administrator. */
#define KFD_SIM_SETUP _IOW('k', 1, struct kfd_sim_setup)
#define KFD_SIM_TEARDOWN _IO('k', 2)
#define KFD_SIM_KCQ_CYCLE _IO('k', 3)
#define KFD_SIM_DIQ _IO('k', 4)
#define KFD_SIM_TTM_EVICT _IO('k', 5) /* a pid outside any namespace; returns once restored */
/* For anyone. */
#define KFD_SIM_INFO _IOR('k', 6, struct kfd_sim_info)
#define KFD_SIM_SETTLE _IO('k', 7)
/* For the owner of an address space. */
#define KFD_SIM_PASID _IO('k', 8) /* returns it */
#define KFD_SIM_QUEUE _IOWR('k', 9, struct kfd_sim_queue)
#define KFD_SIM_EVICT _IO('k', 10) /* the trigger */
#define KFD_SIM_RESTORE _IO('k', 11)
#define KFD_SIM_SIGNAL _IOW('k', 12, struct kfd_sim_signal)
#define KFD_SIM_FAULT _IO('k', 13) /* the address */

#endif
