// SPDX-License-Identifier: GPL-2.0
/* Describes processes and queues, and turns them into records. */
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <uapi/linux/kfd_ioctl.h>

#include "kfd.h"

/* The driver's own queue types. A process's other ones are all SDMA's. */
enum { DRIVER_COMPUTE, DRIVER_NR_TYPES = 8 };

#define MAX_QUEUE_ID 0xffff

const struct kfd_queue kfd_unknown_queue = {
	.owner = { .pid = GRTRACE_UNKNOWN, .ns_pid = GRTRACE_UNKNOWN },
	.gpu_id = GRTRACE_UNKNOWN,
	.queue_id = GRTRACE_UNKNOWN,
	.priority = GRTRACE_UNKNOWN,
	.percentage = GRTRACE_UNKNOWN,
	.doorbell = GRTRACE_UNKNOWN,
	.ring_size = GRTRACE_UNKNOWN,
};

/* @task is current, or was found under RCU. */
void kfd_owner_of_task(struct kfd_owner *owner, struct task_struct *task)
{
	struct pid_namespace *ns;

	*owner = kfd_unknown_queue.owner;
	owner->pid = task->tgid;
	owner->mm = READ_ONCE(task->mm);
	rcu_read_lock();
	ns = task_active_pid_ns(task);
	if (ns && pid_alive(task)) {
		owner->ns_pid = task_tgid_nr_ns(task, ns) ?: GRTRACE_UNKNOWN;
		owner->pid_ns = ns->ns.inum;
		/* The name may be changing; the last byte stays zero. */
		memcpy(owner->comm, task->group_leader->comm, sizeof(owner->comm) - 1);
	}
	rcu_read_unlock();
}

/* With @expected, only if the pid is still that task's. */
static bool owner_of_live(struct kfd_owner *owner, pid_t pid, const void *expected)
{
	struct task_struct *task;
	bool found;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	found = task && (!expected || task == expected);
	if (found)
		kfd_owner_of_task(owner, task);
	rcu_read_unlock();
	return found;
}

/* These two leave @owner as it is if they fail. */
bool kfd_owner_of_pid(struct kfd_owner *owner, pid_t pid)
{
	if (pid <= 0)
		return false;
	if (!owner_of_live(owner, pid, NULL) && owner->pid != pid) {
		*owner = kfd_unknown_queue.owner;
		owner->pid = pid;
	}
	return true;
}

/* The caller holds @mm. Leaves @owner as it is unless the kernel knows the owner. */
void kfd_owner_of_mm(struct kfd_owner *owner, const struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	struct task_struct *task;

	rcu_read_lock();
	task = rcu_dereference(mm->owner);
	if (task)
		kfd_owner_of_task(owner, task);
	rcu_read_unlock();
#endif
}

/* @task may be anything. A process's main thread, alive or dead, shows by pointing to itself. */
bool kfd_owner_of_leader(struct kfd_owner *owner, const void *task)
{
	const struct task_struct *suspect = task, *leader;
	pid_t pid, tgid;

	if (!task || !kfd_peek(&leader, &suspect->group_leader, sizeof(void *)) ||
	    leader != suspect || !kfd_peek(&pid, &suspect->pid, sizeof(pid)) ||
	    !kfd_peek(&tgid, &suspect->tgid, sizeof(tgid)) || pid != tgid || pid <= 0)
		return false;
	if (owner->pid != pid && !owner_of_live(owner, pid, task)) {
		*owner = kfd_unknown_queue.owner;
		owner->pid = pid;
	}
	return true;
}

void kfd_about_process(struct kfd_queue *about, const void *p)
{
	const struct kfd_process *process = kfd_process_get(p);

	about->process = p;
	about->owner = process ? process->owner : kfd_unknown_queue.owner;
}

const void *kfd_process_of_qpd(const void *qpd)
{
	return kfd_follow(kfd_follow(qpd, KFD_qpd_pqm), KFD_pqm_process);
}

/* Whether there are offsets for all that kfd_queue_read() needs. */
bool kfd_queue_readable(const void *q)
{
	enum kfd_member member;

	for (member = KFD_queue_mqd; member <= KFD_process_thread; member++) {
		if (!kfd_member(q, member))
			return false;
	}
	return true;
}

/* Fails, and leaves @queue as it is, unless the offsets give a process and sensible values. */
bool kfd_queue_read(struct kfd_queue *queue, const void *q)
{
	u64 type, format, id, size, priority, percentage, doorbell;
	struct kfd_queue read = *queue;

	read.process = kfd_follow(q, KFD_queue_process);
	if (!kfd_owner_of_leader(&read.owner, kfd_follow(read.process, KFD_process_thread)) ||
	    !kfd_read(q, KFD_queue_type, &type) || type >= DRIVER_NR_TYPES ||
	    !kfd_read(q, KFD_queue_format, &format) || format > 1 ||
	    !kfd_read(q, KFD_queue_id, &id) || id > MAX_QUEUE_ID ||
	    !kfd_read(q, KFD_queue_ring_size, &size) || size > U32_MAX || size & (size - 1) ||
	    !kfd_read(q, KFD_queue_priority, &priority) || priority > KFD_MAX_QUEUE_PRIORITY ||
	    !kfd_read(q, KFD_queue_percentage, &percentage) ||
	    percentage > KFD_MAX_QUEUE_PERCENTAGE || !kfd_read(q, KFD_queue_doorbell, &doorbell) ||
	    !kfd_read(q, KFD_queue_ring_base, &read.ring_base) ||
	    !kfd_read(q, KFD_queue_read_ptr, &read.read_ptr) ||
	    !kfd_read(q, KFD_queue_write_ptr, &read.write_ptr) ||
	    !kfd_read(q, KFD_queue_mqd_addr, &read.mqd_addr) || kfd_is_pointer(read.ring_base) ||
	    kfd_is_pointer(read.read_ptr) || kfd_is_pointer(read.write_ptr) ||
	    !IS_ALIGNED(read.mqd_addr, sizeof(u64)))
		return false;
	read.mqd = kfd_follow(q, KFD_queue_mqd);
	if (!kfd_is_gpu_address(read.mqd_addr) || !read.mqd != !read.mqd_addr)
		return false;
	if (read.type == GRTRACE_KFD_TYPE_UNKNOWN)
		read.type = type != DRIVER_COMPUTE ? GRTRACE_KFD_TYPE_SDMA :
			    format		   ? GRTRACE_KFD_TYPE_AQL :
						     GRTRACE_KFD_TYPE_COMPUTE;
	read.queue_id = id;
	read.ring_size = size;
	read.priority = priority;
	read.percentage = percentage;
	/* It has its doorbell before its MQD. */
	read.doorbell = read.mqd ? (int)doorbell : GRTRACE_UNKNOWN;
	if (kfd_read_gpu_id(q, KFD_queue_node) != GRTRACE_UNKNOWN)
		read.gpu_id = kfd_read_gpu_id(q, KFD_queue_node);
	*queue = read;
	return true;
}

/* For the end of @call. There is one record, which lasts until the next is asked for. */
struct grtrace_kfd_record *kfd_record(const struct kfd_call *call, const struct kfd_queue *queue,
				      int status)
{
	static struct grtrace_kfd_record record;

	lockdep_assert_held(&kfd_lock);
	grtrace_kfd_record_init(&record);
	record.time_ns = max(grtrace_now_ns(), call->start_ns);
	if (call->hook->leave)
		record.duration_ns = record.time_ns - call->start_ns;
	record.status = status;
	record.pid = queue->owner.pid;
	record.ns_pid = queue->owner.ns_pid;
	record.pid_ns = queue->owner.pid_ns;
	memcpy(record.comm, queue->owner.comm, sizeof(record.comm));
	record.gpu_id = queue->gpu_id;
	record.queue_id = queue->queue_id;
	record.type = queue->type;
	record.priority = queue->priority;
	record.percentage = queue->percentage;
	record.doorbell = queue->doorbell;
	record.ring_size = queue->ring_size;
	record.ring_base = queue->ring_base;
	record.read_ptr = queue->read_ptr;
	record.write_ptr = queue->write_ptr;
	record.mqd_addr = queue->mqd_addr;
	return &record;
}
