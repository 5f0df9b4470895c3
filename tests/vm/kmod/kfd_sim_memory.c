// SPDX-License-Identifier: GPL-2.0
/* Buffer objects over plain memory, real enough to be reserved, counted and asked their address. */
#include <drm/ttm/ttm_placement.h>
#include <linux/dma-resv.h>
#include <linux/genalloc.h>
#include <linux/io.h>

#include "kfd_sim.h"

/* AMDGPU_GEM_DOMAIN_DOORBELL, which older headers lack. */
#define DOMAIN_DOORBELL 0x40
#define GART_BYTES SZ_256M
#define LRU_LINK "ttm_resource.lru"
/* In older drivers a buffer contains its resource, and does not point to it. */
#define OWN_RESOURCE "amdgpu_bo.tbo.mem"

enum kind { KERNEL, DOORBELL, USER };

struct buffer {
	struct list_head link;
	struct kfd_sim_gpu *gpu;
	enum kind kind;
	u64 address;
	size_t size;
	void *cpu;
	void *resource;
	struct dma_resv resv;
	u64 bo[];
};

static struct buffer *buffer_of(void *bo)
{
	return (struct buffer *)((u8 *)bo - offsetof(struct buffer, bo));
}

static struct gen_pool *space_of(const struct buffer *buffer)
{
	return buffer->kind == DOORBELL ? buffer->gpu->doorbell_space : buffer->gpu->gart_space;
}

/* The firmware never reads a user's buffer, which needs only an address of its own. */
static size_t span_of(const struct buffer *buffer)
{
	return buffer->kind == USER ? PAGE_SIZE : buffer->size;
}

static void describe(struct buffer *buffer)
{
	bool doorbell = buffer->kind == DOORBELL;
	void *bo = buffer->bo, *resource = buffer->resource;

	dma_resv_init(&buffer->resv);
	kfd_sim_point(bo, "amdgpu_bo.tbo.bdev", kfd_sim_at(buffer->gpu->adev, ADEV "mman.bdev"));
	kfd_sim_point(bo, "amdgpu_bo.tbo.base.resv", &buffer->resv);
	kfd_sim_set(bo, "amdgpu_bo.tbo.base.size", buffer->size);
	if (kfd_sim_has(OWN_RESOURCE)) {
		resource = kfd_sim_at(bo, OWN_RESOURCE);
		kfd_sim_set(bo, "amdgpu_bo.pin_count", 1);
	} else {
		kfd_sim_point(bo, "amdgpu_bo.tbo.resource", resource);
		kfd_sim_set(bo, "amdgpu_bo.tbo.pin_count", 1);
		kfd_sim_point(resource, "ttm_resource.bo", kfd_sim_at(bo, "amdgpu_bo.tbo"));
		INIT_LIST_HEAD(kfd_sim_at(resource, LRU_LINK));
	}
	/* The driver never drops these first references, so TTM never frees anything. */
	kref_init(kfd_sim_at(bo, "amdgpu_bo.tbo.base.refcount"));
	kref_init(kfd_sim_at(bo, "amdgpu_bo.tbo.kref"));
	kfd_sim_set(resource, "ttm_resource.mem_type", doorbell ? TTM_PL_PRIV : TTM_PL_TT);
	kfd_sim_set(resource, "ttm_resource.start",
		    (buffer->address - (doorbell ? 0 : KFD_SIM_GART_START)) >> PAGE_SHIFT);
}

void *kfd_sim_bo_cpu(void *bo)
{
	struct buffer *buffer = buffer_of(bo);

	if (buffer->kind == DOORBELL)
		return (__force u8 *)buffer->gpu->doorbells + buffer->address;
	if (!buffer->cpu)
		buffer->cpu = kvzalloc(buffer->size, GFP_KERNEL);
	return buffer->cpu;
}

static void *create(struct kfd_sim_gpu *gpu, enum kind kind, size_t size, u64 *address, void **cpu)
{
	struct buffer *buffer = kzalloc(sizeof(*buffer) + kfd_sim_sizeof("amdgpu_bo"), GFP_KERNEL);

	if (!buffer)
		return NULL;
	buffer->gpu = gpu;
	buffer->kind = kind;
	buffer->size = PAGE_ALIGN(size);
	buffer->resource = kzalloc(kfd_sim_sizeof("ttm_resource"), GFP_KERNEL);
	if (buffer->resource && (kind == USER || kfd_sim_bo_cpu(buffer->bo)))
		buffer->address = gen_pool_alloc(space_of(buffer), span_of(buffer));
	if (!buffer->address) {
		kvfree(buffer->cpu);
		kfree(buffer->resource);
		kfree(buffer);
		return NULL;
	}
	describe(buffer);
	spin_lock_irq(&kfd_sim_lock);
	list_add_tail(&buffer->link, &gpu->buffers);
	spin_unlock_irq(&kfd_sim_lock);
	if (address)
		*address = buffer->address;
	if (cpu)
		*cpu = kfd_sim_bo_cpu(buffer->bo);
	return buffer->bo;
}

void *kfd_sim_bo_create(struct kfd_sim_gpu *gpu, size_t size, u64 *address, void **cpu)
{
	return create(gpu, KERNEL, size, address, cpu);
}

void *kfd_sim_bo_create_user(struct kfd_sim_gpu *gpu, size_t size)
{
	return create(gpu, USER, size, NULL, NULL);
}

static void leave_lru(struct buffer *buffer)
{
	spinlock_t *lru_lock = kfd_sim_at(buffer->gpu->adev, ADEV "mman.bdev.lru_lock");

	spin_lock(lru_lock);
	list_del(kfd_sim_at(buffer->resource, LRU_LINK));
	spin_unlock(lru_lock);
}

void kfd_sim_bo_free(void *bo)
{
	struct buffer *buffer = buffer_of(bo);

	spin_lock_irq(&kfd_sim_lock);
	list_del(&buffer->link);
	spin_unlock_irq(&kfd_sim_lock);
	if (!kfd_sim_has(OWN_RESOURCE))
		leave_lru(buffer);
	gen_pool_free(space_of(buffer), buffer->address, span_of(buffer));
	dma_resv_fini(&buffer->resv);
	kvfree(buffer->cpu);
	kfree(buffer->resource);
	kfree(buffer);
}

/* What the GPU finds at @address, or NULL. The caller holds kfd_sim_lock. */
void *kfd_sim_translate(struct kfd_sim_gpu *gpu, u64 address, size_t size)
{
	struct buffer *buffer;

	list_for_each_entry(buffer, &gpu->buffers, link) {
		if (buffer->kind == KERNEL && address >= buffer->address &&
		    address + size <= buffer->address + buffer->size)
			return (u8 *)buffer->cpu + (address - buffer->address);
	}
	return NULL;
}

static int alloc_gtt_mem(void *adev, size_t size, void **bo, u64 *address, void **cpu)
{
	*bo = kfd_sim_bo_create(kfd_sim_gpu_of(adev), size, address, cpu);
	return *bo ? 0 : -ENOMEM;
}

static int alloc_kernel_mem(void *adev, size_t size, u32 domain, void **bo, u64 *address,
			    void **cpu)
{
	return alloc_gtt_mem(adev, size, bo, address, cpu);
}

/* MES queues also give back their write pointer's buffer this way; its address space owns it. */
static void free_kernel_mem(void *adev, void **bo)
{
	if (*bo && buffer_of(*bo)->kind != USER)
		kfd_sim_bo_free(*bo);
	*bo = NULL;
}

static void free_kernel_mem_old(void *adev, void *bo)
{
	free_kernel_mem(adev, &bo);
}

static int bo_create_kernel(void *adev, unsigned long size, int align, u32 domain, void **bo,
			    u64 *address, void **cpu)
{
	enum kind kind = domain == DOMAIN_DOORBELL ? DOORBELL : KERNEL;

	*bo = create(kfd_sim_gpu_of(adev), kind, size, address, cpu);
	return *bo ? 0 : -ENOMEM;
}

static void bo_free_kernel(void **bo, u64 *address, void **cpu)
{
	free_kernel_mem(NULL, bo);
	if (address)
		*address = 0;
	if (cpu)
		*cpu = NULL;
}

static int bo_kmap(void *bo, void **cpu)
{
	if (cpu)
		*cpu = kfd_sim_bo_cpu(bo);
	return 0;
}

/* Older drivers pass the device and the buffer, newer ones the buffer and a place for it. */
static int map_to_gart(void *first, void **second)
{
	if (!kfd_sim_gpu_of(first))
		*second = first;
	return 0;
}

struct kfd_sim_hook kfd_sim_memory_hooks[] = {
	{ "amdgpu_amdkfd_alloc_gtt_mem", alloc_gtt_mem },
	{ "amdgpu_amdkfd_alloc_kernel_mem", alloc_kernel_mem },
	{ "amdgpu_amdkfd_free_gtt_mem", free_kernel_mem, free_kernel_mem_old },
	{ "amdgpu_amdkfd_free_kernel_mem", free_kernel_mem },
	{ "amdgpu_amdkfd_map_gtt_bo_to_gart", map_to_gart },
	{ "amdgpu_amdkfd_alloc_gws", kfd_sim_nothing },
	{ "amdgpu_bo_create_kernel", bo_create_kernel },
	{ "amdgpu_bo_free_kernel", bo_free_kernel },
	{ "amdgpu_bo_kmap", bo_kmap },
	{}
};

static struct gen_pool *space_create(unsigned long start, size_t size)
{
	struct gen_pool *space = gen_pool_create(PAGE_SHIFT, NUMA_NO_NODE);

	if (space && gen_pool_add(space, start, size, NUMA_NO_NODE)) {
		gen_pool_destroy(space);
		return NULL;
	}
	return space;
}

/* The doorbell BAR is a hole in the physical address space, where stores go nowhere. */
int kfd_sim_memory_init(struct kfd_sim_gpu *gpu)
{
	void *adev = gpu->adev;
	int err;

	if (!kfd_sim_has(OWN_RESOURCE))
		INIT_LIST_HEAD(kfd_sim_at(adev, ADEV "mman.bdev.pinned|unevictable"));
	kfd_sim_set(adev, ADEV "gmc.gart_start", KFD_SIM_GART_START);
	gpu->bar = (struct resource){ .name = "kfd_sim doorbells", .flags = IORESOURCE_MEM };
	err = allocate_resource(&iomem_resource, &gpu->bar, KFD_SIM_BAR_BYTES, BIT_ULL(38),
				BIT_ULL(39), KFD_SIM_BAR_BYTES, NULL, NULL);
	if (err)
		return err;
	gpu->doorbells = ioremap(gpu->bar.start, KFD_SIM_BAR_BYTES);
	gpu->gart_space = space_create(KFD_SIM_GART_START, GART_BYTES);
	gpu->doorbell_space = space_create(KFD_SIM_RING_DOORBELL_BYTES,
					   KFD_SIM_BAR_BYTES - KFD_SIM_RING_DOORBELL_BYTES);
	if (!gpu->doorbells || !gpu->gart_space || !gpu->doorbell_space)
		return -ENOMEM;
	kfd_sim_set(adev, ADEV "doorbell.base", gpu->bar.start);
	kfd_sim_set(adev, ADEV "doorbell.size", KFD_SIM_BAR_BYTES);
	kfd_sim_point(adev, ADEV "doorbell.ptr|cpu_addr", gpu->doorbells);
	kfd_sim_set(adev, ADEV "doorbell.num_doorbells|num_kernel_doorbells",
		    KFD_SIM_RING_DOORBELL_BYTES / 4);
	return 0;
}

void kfd_sim_memory_fini(struct kfd_sim_gpu *gpu)
{
	struct buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, &gpu->buffers, link)
		kfd_sim_bo_free(buffer->bo);
	if (gpu->doorbell_space)
		gen_pool_destroy(gpu->doorbell_space);
	if (gpu->gart_space)
		gen_pool_destroy(gpu->gart_space);
	if (gpu->doorbells)
		iounmap(gpu->doorbells);
	if (gpu->bar.parent)
		release_resource(&gpu->bar);
}
