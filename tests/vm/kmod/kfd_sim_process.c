// SPDX-License-Identifier: GPL-2.0
/* What happens to a process from outside, each in the context that it has on hardware. */
#include <linux/irq_work.h>
#include <linux/mmu_notifier.h>
#include <linux/uaccess.h>

#include "kfd_sim.h"

/* The first word of an interrupt ring's entry. */
#define IH_CLIENT_MEMORY 0x12
#define IH_CLIENT_CP 0x14
#define IH_SOURCE_END_OF_PIPE (181 << 8)
#define IH_PAGE_NOT_PRESENT (0x08 << 16)
#define IH_VMID (KFD_SIM_FIRST_VMID << 24)

struct eviction {
	struct work_struct work;
	kfd_sim_function function;
	struct mm_struct *mm;
	u32 trigger;
	int result;
};

struct interrupt {
	struct irq_work work;
	kfd_sim_function function;
	void *adev;
	u32 entry[8];
};

static void eviction_work(struct work_struct *work)
{
	struct eviction *eviction = container_of(work, struct eviction, work);

	eviction->result = eviction->function(eviction->mm, eviction->trigger);
}

static int call_in_worker(const char *name, u32 trigger)
{
	struct eviction eviction = {
		.function = kfd_sim_symbol("%s", name),
		.mm = current->mm,
		.trigger = trigger,
	};

	INIT_WORK_ONSTACK(&eviction.work, eviction_work);
	schedule_work(&eviction.work);
	flush_work(&eviction.work);
	destroy_work_on_stack(&eviction.work);
	return eviction.result;
}

static void interrupt_work(struct irq_work *work)
{
	struct interrupt *interrupt = container_of(work, struct interrupt, work);

	interrupt->function(interrupt->adev, interrupt->entry);
}

/* Returns once KFD's worker has handled it. */
static void raise_interrupt(const struct kfd_sim_owner *owner, u32 source, u64 data)
{
	void *kfd = kfd_sim_pointer(owner->gpu->adev, ADEV "kfd.dev");
	struct interrupt interrupt = {
		.function = kfd_sim_symbol("amdgpu_amdkfd_interrupt"),
		.adev = owner->gpu->adev,
		.entry = { source | IH_VMID, 0, 0, owner->pasid, data, data >> 32 },
	};

	init_irq_work(&interrupt.work, interrupt_work);
	irq_work_queue(&interrupt.work);
	irq_work_sync(&interrupt.work);
	flush_workqueue(kfd_sim_pointer(kfd, "kfd_dev.ih_wq"));
}

static int signal_event(struct file *file, const struct kfd_sim_owner *owner, void __user *from)
{
	struct kfd_sim_signal signal;
	int err;

	if (copy_from_user(&signal, from, sizeof(signal)))
		return -EFAULT;
	err = kfd_sim_vm_write(file, signal.event_page + signal.event_id * 8ULL, signal.event_id);
	if (!err)
		raise_interrupt(owner, IH_CLIENT_CP | IH_SOURCE_END_OF_PIPE, signal.event_id);
	return err;
}

static void read_queue(void *queue, struct kfd_sim_queue *result)
{
	void *mqd = kfd_sim_pointer(queue, "queue.mqd");

	result->mqd_addr = kfd_sim_get(queue, "queue.gart_mqd_addr");
	result->doorbell = kfd_sim_get(queue, "queue.properties.doorbell_off");
	if (kfd_sim_get(queue, "queue.properties.type") != kfd_sim_enum("KFD_QUEUE_TYPE_COMPUTE"))
		return;
	result->pq_control = kfd_sim_get(mqd, "v9_mqd.cp_hqd_pq_control");
	result->ib_control = kfd_sim_get(mqd, "v9_mqd.cp_hqd_ib_control");
}

static int describe_queue(void *process, struct kfd_sim_queue __user *user)
{
	struct mutex *mutex = kfd_sim_at(process, "kfd_process.mutex");
	struct kfd_sim_queue result = {};
	void *queue;

	if (get_user(result.queue_id, &user->queue_id))
		return -EFAULT;
	mutex_lock(mutex);
	queue = (void *)kfd_sim_call("pqm_get_user_queue", kfd_sim_at(process, "kfd_process.pqm"),
				     result.queue_id);
	if (queue)
		read_queue(queue, &result);
	mutex_unlock(mutex);
	if (!queue)
		return -ENOENT;
	return copy_to_user(user, &result, sizeof(result)) ? -EFAULT : 0;
}

long kfd_sim_process_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	const struct kfd_sim_owner *owner = kfd_sim_vm_owner(file);

	if (!owner)
		return -ENXIO;
	switch (command) {
	case KFD_SIM_PASID:
		return owner->pasid;
	case KFD_SIM_QUEUE:
		return describe_queue(owner->process, (void __user *)argument);
	case KFD_SIM_EVICT:
		return call_in_worker("kgd2kfd_quiesce_mm", argument);
	case KFD_SIM_RESTORE:
		return call_in_worker("kgd2kfd_resume_mm", 0);
	case KFD_SIM_SIGNAL:
		return signal_event(file, owner, (void __user *)argument);
	case KFD_SIM_FAULT:
		raise_interrupt(owner, IH_CLIENT_MEMORY | IH_PAGE_NOT_PRESENT,
				argument >> PAGE_SHIFT);
		return 0;
	}
	return -ENOTTY;
}

/* Waits until KFD has freed the processes that have exited, and says whether that was all. */
bool kfd_sim_processes_settle(void)
{
	size_t size = 0;
	void *table = kfd_sim_find_symbol("kfd_processes_table", &size);
	bool none = !memchr_inv(table, 0, size);

	mmu_notifier_synchronize();
	flush_workqueue(*(struct workqueue_struct **)kfd_sim_symbol("kfd_process_wq"));
	return none && !kfd_sim_vm_any();
}
