// SPDX-License-Identifier: GPL-2.0
/* GPU address spaces: lists of buffers with no page tables, and the driver's eviction fence. */
#include <drm/drm_file.h>
#include <linux/delay.h>
#include <linux/dma-fence.h>
#include <linux/sched/mm.h>

#include "kfd_sim.h"

#define FIRST_PASID 0x8001
#define EVICTION_TIMEOUT_MS 30000
#define ROOT "amdgpu_fpriv.vm.root."

struct mapping {
	struct list_head link;
	u64 address;
	u64 size;
	void *bo;
	void *bo_va;
	void *bo_va_mapping;
	u64 kgd_mem[];
};

struct vm {
	struct drm_file drm; /* first, because KFD takes the file's private data for one */
	struct list_head link;
	struct list_head mappings;
	struct kfd_sim_owner owner;
	struct file *file;
	struct mm_struct *mm;
	pid_t pid;
	void *amdgpu_vm;
	void *root;
	/* Only a process's first address space has these. */
	void *process_info;
	struct dma_fence *fence;
};

/* The lock covers the list of acquired address spaces and all that is in them. */
static DEFINE_MUTEX(lock);
static LIST_HEAD(vms);
static unsigned int pasids;

/* The driver names an address space by any of these, depending on the call and its age. */
static struct vm *find_vm(const void *key)
{
	struct vm *vm;

	list_for_each_entry(vm, &vms, link) {
		if (key == vm->amdgpu_vm || key == vm->file || key == vm->process_info)
			return vm;
	}
	return NULL;
}

/* The newest comes first, so a program may map an address again with another size. */
static struct mapping *find_mapping(struct vm *vm, u64 address)
{
	struct mapping *mapping;

	list_for_each_entry(mapping, &vm->mappings, link) {
		if (address - mapping->address < mapping->size)
			return mapping;
	}
	return NULL;
}

static void free_mapping(struct mapping *mapping)
{
	if (mapping->bo)
		kfd_sim_bo_free(mapping->bo);
	kfree(mapping->bo_va);
	kfree(mapping->bo_va_mapping);
	kfree(mapping);
}

static struct mapping *mapping_of(void *kgd_mem)
{
	return (struct mapping *)((u8 *)kgd_mem - offsetof(struct mapping, kgd_mem));
}

int kfd_sim_vm_open(struct inode *inode, struct file *file)
{
	struct vm *vm = kzalloc(sizeof(*vm), GFP_KERNEL);

	if (!vm)
		return -ENOMEM;
	INIT_LIST_HEAD(&vm->link);
	INIT_LIST_HEAD(&vm->mappings);
	vm->file = file;
	file->private_data = vm;
	return 0;
}

int kfd_sim_vm_release(struct inode *inode, struct file *file)
{
	struct vm *vm = file->private_data;
	struct mapping *mapping, *next;

	mutex_lock(&lock);
	list_del(&vm->link);
	list_for_each_entry_safe(mapping, next, &vm->mappings, link)
		free_mapping(mapping);
	if (vm->root)
		kfd_sim_bo_free(vm->root);
	dma_fence_put(vm->fence);
	mutex_unlock(&lock);
	if (vm->mm)
		mmdrop(vm->mm);
	kfree(vm->process_info);
	kvfree(vm->drm.driver_priv);
	kfree(vm);
	return 0;
}

static int file_to_fpriv(struct file *file, void **fpriv)
{
	struct vm *vm = file->private_data;
	int err = 0;

	if (file->f_op->open != kfd_sim_vm_open)
		return -EINVAL;
	mutex_lock(&lock);
	if (!vm->drm.driver_priv)
		vm->drm.driver_priv = kvzalloc(kfd_sim_sizeof("amdgpu_fpriv"), GFP_KERNEL);
	if (!vm->drm.driver_priv) {
		err = -ENOMEM;
	} else if (list_empty(&vm->link)) {
		kfd_sim_init_locks(vm->drm.driver_priv, "amdgpu_fpriv");
		vm->amdgpu_vm = kfd_sim_at(vm->drm.driver_priv, "amdgpu_fpriv.vm");
		list_add(&vm->link, &vms);
	}
	*fpriv = vm->drm.driver_priv;
	mutex_unlock(&lock);
	return err;
}

/* Gives KFD a fresh fence of the driver's own kind: whoever waits for it starts an eviction. */
static int renew_fence(struct vm *vm, struct dma_fence **kfd_fence, struct dma_fence *old)
{
	unsigned long context_id = 0, third = 0;
	struct dma_fence *fence;

	if (kfd_sim_has("kfd_process.context_id"))
		context_id = kfd_sim_get(vm->owner.process, "kfd_process.context_id");
	/* The third argument is the process's mm, an SVM buffer or the context's id, by release. */
	if (kfd_sim_has("amdgpu_amdkfd_fence.process_mm"))
		third = (unsigned long)vm->mm;
	else if (!kfd_sim_has("amdgpu_amdkfd_fence.svm_bo"))
		third = context_id;
	fence = (void *)kfd_sim_call("amdgpu_amdkfd_fence_create",
				     (void *)dma_fence_context_alloc(1), vm->mm, third, context_id);
	if (!fence)
		return -ENOMEM;
	smp_store_release(kfd_fence, dma_fence_get(fence));
	dma_fence_put(old);
	dma_fence_put(vm->fence);
	vm->fence = fence;
	return 0;
}

static int acquire(struct vm *vm, void *adev, void **process_info, struct dma_fence **fence)
{
	void *fpriv = vm->drm.driver_priv;

	if (vm->mm)
		return -EINVAL;
	vm->owner.gpu = kfd_sim_gpu_of(adev);
	vm->root = kfd_sim_bo_create_user(vm->owner.gpu, PAGE_SIZE);
	if (!vm->root)
		return -ENOMEM;
	vm->owner.process = kfd_sim_container(process_info, "kfd_process.kgd_process_info");
	vm->owner.pasid = FIRST_PASID + pasids++ % (U16_MAX - FIRST_PASID);
	vm->pid = task_tgid_nr(current);
	vm->mm = current->mm;
	mmgrab(vm->mm);
	kfd_sim_point(fpriv, kfd_sim_has(ROOT "bo") ? ROOT "bo" : ROOT "base.bo", vm->root);
	kfd_sim_set(fpriv, "amdgpu_fpriv.vm.pasid", vm->owner.pasid);
	if (*process_info)
		return 0;
	vm->process_info = kzalloc(kfd_sim_sizeof("amdkfd_process_info"), GFP_KERNEL);
	if (!vm->process_info)
		return -ENOMEM;
	kfd_sim_init_locks(vm->process_info, "amdkfd_process_info");
	*process_info = vm->process_info;
	return renew_fence(vm, fence, NULL);
}

static int acquire_process_vm(void *adev, void *key, void **process_info, struct dma_fence **fence)
{
	struct vm *vm;
	void *fpriv;
	int err;

	mutex_lock(&lock);
	vm = find_vm(key);
	mutex_unlock(&lock);
	/* Older drivers pass the file, and have not looked at it yet. */
	if (!vm) {
		err = file_to_fpriv(key, &fpriv);
		if (err)
			return err;
		vm = ((struct file *)key)->private_data;
	}
	mutex_lock(&lock);
	err = acquire(vm, adev, process_info, fence);
	mutex_unlock(&lock);
	return err;
}

/* Older drivers choose one PASID for a whole process. */
static int set_vm_pasid(void *adev, void *key, u32 pasid)
{
	mutex_lock(&lock);
	find_vm(key)->owner.pasid = pasid;
	mutex_unlock(&lock);
	return 0;
}

static int acquire_process_vm_old(void *adev, struct file *file, u32 pasid, void **amdgpu_vm,
				  void **process_info, struct dma_fence **fence)
{
	int err = acquire_process_vm(adev, file, process_info, fence);

	if (err)
		return err;
	*amdgpu_vm = ((struct vm *)file->private_data)->amdgpu_vm;
	return set_vm_pasid(adev, file, pasid);
}

static int restore_process_bos(void *process_info, struct dma_fence **fence)
{
	int err;

	mutex_lock(&lock);
	err = renew_fence(find_vm(process_info), fence, *fence);
	mutex_unlock(&lock);
	return err;
}

static int alloc_memory(void *adev, u64 address, u64 size, struct vm *vm, void **kgd_mem)
{
	struct mapping *mapping = kzalloc(sizeof(*mapping) + kfd_sim_sizeof("kgd_mem"), GFP_KERNEL);
	void *range;

	if (!mapping)
		return -ENOMEM;
	mapping->address = address;
	mapping->size = PAGE_ALIGN(size);
	mapping->bo = kfd_sim_bo_create_user(vm->owner.gpu, size);
	mapping->bo_va = kzalloc(kfd_sim_sizeof("amdgpu_bo_va"), GFP_KERNEL);
	mapping->bo_va_mapping = kzalloc(kfd_sim_sizeof("amdgpu_bo_va_mapping"), GFP_KERNEL);
	range = mapping->bo_va_mapping;
	if (!mapping->bo || !mapping->bo_va || !range) {
		free_mapping(mapping);
		return -ENOMEM;
	}
	kfd_sim_point(mapping->kgd_mem, "kgd_mem.bo", mapping->bo);
	kfd_sim_point(mapping->bo_va, "amdgpu_bo_va.base.bo", mapping->bo);
	kfd_sim_point(range, "amdgpu_bo_va_mapping.bo_va", mapping->bo_va);
	kfd_sim_set(range, "amdgpu_bo_va_mapping.start", address >> PAGE_SHIFT);
	kfd_sim_set(range, "amdgpu_bo_va_mapping.last", (address + size - 1) >> PAGE_SHIFT);
	mutex_lock(&lock);
	list_add(&mapping->link, &vm->mappings);
	mutex_unlock(&lock);
	*kgd_mem = mapping->kgd_mem;
	return 0;
}

static int alloc_memory_old(void *adev, u64 address, u64 size, void *amdgpu_vm, void **kgd_mem)
{
	struct vm *vm;

	mutex_lock(&lock);
	vm = find_vm(amdgpu_vm);
	mutex_unlock(&lock);
	return alloc_memory(adev, address, size, vm, kgd_mem);
}

/* A queue may still use the buffer, which therefore lasts as long as its address space. */
static int free_memory(void *adev, void *kgd_mem, void *drm_priv, u64 *size)
{
	mutex_lock(&lock);
	mapping_of(kgd_mem)->size = 0;
	mutex_unlock(&lock);
	if (size)
		*size = 0;
	return 0;
}

static int free_memory_old(void *adev, void *kgd_mem, u64 *size)
{
	return free_memory(adev, kgd_mem, NULL, size);
}

static int map_to_kernel(void *kgd_mem, void **cpu, u64 *size)
{
	struct mapping *mapping = mapping_of(kgd_mem);

	mutex_lock(&lock);
	*cpu = kfd_sim_bo_cpu(mapping->bo);
	mutex_unlock(&lock);
	if (size)
		*size = mapping->size;
	return *cpu ? 0 : -ENOMEM;
}

static int map_to_kernel_old(void *adev, void *kgd_mem, void **cpu, u64 *size)
{
	return map_to_kernel(kgd_mem, cpu, size);
}

static void *lookup_mapping(void *amdgpu_vm, u64 page)
{
	struct mapping *mapping;

	mutex_lock(&lock);
	mapping = find_mapping(find_vm(amdgpu_vm), page << PAGE_SHIFT);
	mutex_unlock(&lock);
	return mapping ? mapping->bo_va_mapping : NULL;
}

struct kfd_sim_hook kfd_sim_vm_hooks[] = {
	{ "amdgpu_file_to_fpriv", file_to_fpriv },
	{ "amdgpu_vm_bo_lookup_mapping", lookup_mapping },
	{ "amdgpu_vm_flush_compute_tlb", kfd_sim_nothing },
	{ "amdgpu_vm_get_task_info_vm", kfd_sim_nothing },
	{ "kfd_flush_tlb", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_acquire_process_vm", acquire_process_vm, acquire_process_vm_old },
	{ "amdgpu_amdkfd_gpuvm_release_process_vm", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_destroy_cb", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_set_vm_pasid", set_vm_pasid },
	{ "amdgpu_amdkfd_gpuvm_restore_process_bos", restore_process_bos },
	{ "amdgpu_amdkfd_gpuvm_alloc_memory_of_gpu", alloc_memory, alloc_memory_old },
	{ "amdgpu_amdkfd_gpuvm_free_memory_of_gpu", free_memory, free_memory_old },
	{ "amdgpu_amdkfd_gpuvm_map_memory_to_gpu", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_unmap_memory_from_gpu", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_sync_memory", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_map_gtt_bo_to_kernel", map_to_kernel, map_to_kernel_old },
	{ "amdgpu_amdkfd_gpuvm_map_bo_to_kernel", map_to_kernel },
	{ "amdgpu_amdkfd_gpuvm_unmap_gtt_bo_from_kernel", kfd_sim_nothing },
	{ "amdgpu_amdkfd_gpuvm_unmap_bo_from_kernel", kfd_sim_nothing },
	{}
};

bool kfd_sim_vm_any(void)
{
	bool any;

	mutex_lock(&lock);
	any = !list_empty(&vms);
	mutex_unlock(&lock);
	return any;
}

/* NULL unless the caller acquired it, in which case KFD's process lives as long as the caller. */
const struct kfd_sim_owner *kfd_sim_vm_owner(struct file *file)
{
	struct vm *vm = file->private_data;

	return vm->mm == current->mm ? &vm->owner : NULL;
}

/* A store by the GPU. */
int kfd_sim_vm_write(struct file *file, u64 address, u64 value)
{
	struct mapping *mapping;
	u64 *cpu = NULL;

	mutex_lock(&lock);
	mapping = find_mapping(file->private_data, address);
	if (mapping)
		cpu = kfd_sim_bo_cpu(mapping->bo);
	if (cpu)
		cpu[(address - mapping->address) / sizeof(*cpu)] = value;
	mutex_unlock(&lock);
	return cpu ? 0 : -EFAULT;
}

static struct dma_fence *get_fence(pid_t pid)
{
	struct dma_fence *fence = NULL;
	struct vm *vm;

	mutex_lock(&lock);
	list_for_each_entry(vm, &vms, link) {
		if (!fence && vm->pid == pid)
			fence = dma_fence_get(vm->fence);
	}
	mutex_unlock(&lock);
	return fence;
}

static long wait_for_fence(void *fence)
{
	return dma_fence_wait_timeout(fence, false, msecs_to_jiffies(EVICTION_TIMEOUT_MS));
}

/*
 * As TTM does for memory that it wants: the caller asks whose it is, and a worker, like the copy
 * ring's scheduler, waits for the process's fence. Returns after the restore.
 */
int kfd_sim_vm_evict(pid_t pid)
{
	unsigned long end = jiffies + msecs_to_jiffies(EVICTION_TIMEOUT_MS);
	struct dma_fence *fence = get_fence(pid), *latest;
	bool waiting;

	if (!fence)
		return -ESRCH;
	if (!(u8)kfd_sim_call("amdkfd_fence_check_mm", fence, current->mm))
		work_on_cpu(0, wait_for_fence, fence);
	do {
		msleep(10);
		latest = get_fence(pid);
		waiting = latest == fence;
		dma_fence_put(latest);
	} while (waiting && time_before(jiffies, end));
	dma_fence_put(fence);
	flush_workqueue(*(struct workqueue_struct **)kfd_sim_symbol("kfd_restore_wq"));
	return waiting ? -ETIME : 0;
}
