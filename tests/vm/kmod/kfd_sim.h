/* SPDX-License-Identifier: GPL-2.0 */
/* Faked AMD GPUs under the real amdgpu.ko. Each void pointer here is to one of its own structs. */
#ifndef KFD_SIM_H
#define KFD_SIM_H

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include "kfd_sim_uapi.h"

#define KFD_SIM_GART_START 0x7fff00000000ULL
#define KFD_SIM_BAR_BYTES SZ_2M
/* The start of the doorbell BAR is for amdgpu's rings, and the rest for KFD. */
#define KFD_SIM_RING_DOORBELL_BYTES SZ_8K
#define KFD_SIM_REGISTER_BYTES SZ_1M
#define KFD_SIM_FIRST_VMID 8
#define KFD_SIM_KCQS 8

struct kfd_sim_model {
	const char *name;
	const char *asic;
	u8 gc[3];
	u8 sdma[3];
	u8 xccs;
	const char *gfx; /* the prefixes of the driver's symbols */
	const char *mes;
	const char *mqd_init; /* takes the ring; NULL where the driver has one for all rings */
};

/* A ring that the firmware reads. */
struct kfd_sim_feed {
	u32 *ring;
	u32 *rptr_report;
	u64 rptr;
	u32 dwords;
	u32 doorbell;
	u32 xcc;
	enum { KFD_SIM_KIQ, KFD_SIM_HIQ, KFD_SIM_MES } kind;
};

struct kfd_sim_gpu {
	const struct kfd_sim_model *model;
	unsigned int index;
	struct kfd_sim_gpu_info info;
	struct pci_dev *pdev;
	struct drm_device *drm;
	void *adev;
	void *node;
	void *callbacks;
	u32 *registers;
	struct resource bar;
	void __iomem *doorbells;
	struct gen_pool *gart_space;
	struct gen_pool *doorbell_space;
	struct list_head buffers;
	struct kfd_sim_feed feeds[4];
	struct kfd_sim_feed hiq;
	unsigned int feed_count;
	bool kcqs_enabled;
};

extern struct kfd_sim_gpu kfd_sim_gpus[KFD_SIM_GPUS];
/* Covers each GPU's buffers and feeds, and the log. */
extern spinlock_t kfd_sim_lock;

/*
 * kfd_sim_driver.c. A path reads "type.member.member", where "old|new" gives a choice of names
 * and an array stands for its first element. What is missing is logged, acts on nothing, and
 * makes kfd_sim_driver_error() fail.
 */
#define ADEV "amdgpu_device."
#define RING "amdgpu_ring."

int kfd_sim_driver_get(const struct kfd_sim_setup *setup);
void kfd_sim_driver_put(void);
int kfd_sim_driver_error(void);
bool kfd_sim_has(const char *path);
size_t kfd_sim_sizeof(const char *path);
unsigned int kfd_sim_count(const char *path);
u32 kfd_sim_enum(const char *name);
void *kfd_sim_nth(void *object, const char *path, unsigned int index);
void *kfd_sim_container(void *member, const char *path);
u64 kfd_sim_get(void *object, const char *path);
void kfd_sim_set(void *object, const char *path, u64 value);
void kfd_sim_set_if_any(void *object, const char *path, u64 value);
/* For a zeroed structure of the driver's. */
void kfd_sim_init_locks(void *object, const char *type);
void *kfd_sim_find_symbol(const char *name, size_t *size);
__printf(1, 2) void *kfd_sim_symbol(const char *format, ...);
unsigned long kfd_sim_nothing(void);

#define kfd_sim_at(object, path) kfd_sim_nth(object, path, 0)
#define kfd_sim_pointer(object, path) ((void *)kfd_sim_get(object, path))
#define kfd_sim_point(object, path, to) kfd_sim_set(object, path, (unsigned long)(to))

/* Arguments go in registers, so one that an older driver does not take does no harm. */
typedef long (*kfd_sim_function)(const void *first, ...);
#define kfd_sim_call(name, ...) ((kfd_sim_function)kfd_sim_symbol("%s", name))(__VA_ARGS__)

/* kfd_sim_hook.c. A table ends with an empty entry. */
struct kfd_sim_hook {
	const char *name;
	void *with;
	/* For a driver as old as 5.10's, if the function had other arguments then. */
	void *with_old;
	void *chosen;
	unsigned long address;
};

int kfd_sim_hooks_add(void);
void kfd_sim_hooks_remove(void);

/* kfd_sim_memory.c */
extern struct kfd_sim_hook kfd_sim_memory_hooks[];
int kfd_sim_memory_init(struct kfd_sim_gpu *gpu);
void kfd_sim_memory_fini(struct kfd_sim_gpu *gpu);
void *kfd_sim_bo_create(struct kfd_sim_gpu *gpu, size_t size, u64 *address, void **cpu);
void *kfd_sim_bo_create_user(struct kfd_sim_gpu *gpu, size_t size);
void *kfd_sim_bo_cpu(void *bo);
void kfd_sim_bo_free(void *bo);
void *kfd_sim_translate(struct kfd_sim_gpu *gpu, u64 address, size_t size);

/* kfd_sim_vm.c */
struct kfd_sim_owner {
	struct kfd_sim_gpu *gpu;
	void *process;
	u32 pasid;
};

extern struct kfd_sim_hook kfd_sim_vm_hooks[];
int kfd_sim_vm_open(struct inode *inode, struct file *file);
int kfd_sim_vm_release(struct inode *inode, struct file *file);
bool kfd_sim_vm_any(void);
const struct kfd_sim_owner *kfd_sim_vm_owner(struct file *file);
int kfd_sim_vm_write(struct file *file, u64 address, u64 value);
int kfd_sim_vm_evict(pid_t pid);

/* kfd_sim_process.c */
long kfd_sim_process_ioctl(struct file *file, unsigned int command, unsigned long argument);
bool kfd_sim_processes_settle(void);

/* kfd_sim_firmware.c */
void kfd_sim_firmware_doorbell(struct kfd_sim_gpu *gpu, u32 doorbell, u64 value);
int kfd_sim_firmware_attach(struct kfd_sim_gpu *gpu, void *kfd);
ssize_t kfd_sim_log_read(struct file *file, char __user *to, size_t size, loff_t *position);
void kfd_sim_log_name(const struct kfd_sim_gpu *gpu);

/* kfd_sim_ring.c */
int kfd_sim_rings_init(struct kfd_sim_gpu *gpu);
void kfd_sim_rings_fini(struct kfd_sim_gpu *gpu);
int kfd_sim_kcqs_switch(struct kfd_sim_gpu *gpu, bool on);

/* kfd_sim_gpu.c */
const struct kfd_sim_model *kfd_sim_model_find(const char *name);
int kfd_sim_gpu_add(struct kfd_sim_gpu *gpu, const struct kfd_sim_model *model);
void kfd_sim_gpu_remove(struct kfd_sim_gpu *gpu);
struct kfd_sim_gpu *kfd_sim_gpu_of(const void *adev);
int kfd_sim_gpu_diq(struct kfd_sim_gpu *gpu);

#endif
