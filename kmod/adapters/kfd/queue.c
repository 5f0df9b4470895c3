// SPDX-License-Identifier: GPL-2.0
/*
 * The life of user queues. An ioctl gives the request and the result, and the queue manager's call
 * inside it gives the queue. That call comes alone for CRIU, and for a change of CU mask.
 */
#include <linux/sched.h>
#include <uapi/linux/kfd_ioctl.h>

#include "kfd.h"

/* Its upper bits choose a part of the GPU. */
#define PERCENTAGE_MASK 0xff

#define take_args(args, call) kfd_peek(&(args), kfd_arg(call, 2), sizeof(args))

static void begin_ioctl(struct kfd_call *call)
{
	struct kfd_process *process = kfd_process_get(kfd_arg(call, 1));

	/* The driver lets a process act on its own queues only. */
	kfd_owner_of_task(&call->about.owner, current);
	call->about.process = kfd_arg(call, 1);
	if (process)
		process->owner = call->about.owner;
}

/* The structure has grown, and the driver may be older than our headers. */
static bool take_create_args(struct kfd_ioctl_create_queue_args *args, const struct kfd_call *call)
{
	return kfd_peek(args, kfd_arg(call, 2), offsetofend(typeof(*args), queue_id));
}

static void create_ioctl_enter(struct kfd_call *call)
{
	struct kfd_ioctl_create_queue_args args;
	struct kfd_queue *about = &call->about;

	begin_ioctl(call);
	if (!take_create_args(&args, call))
		return;
	about->gpu_id = args.gpu_id;
	about->type = grtrace_kfd_type_from_ioctl(args.queue_type);
	about->priority = args.queue_priority;
	about->percentage = args.queue_percentage & PERCENTAGE_MASK;
	about->ring_base = args.ring_base_address;
	about->ring_size = args.ring_size;
	about->read_ptr = args.read_pointer_address;
	about->write_ptr = args.write_pointer_address;
}

/* The driver has dropped its lock, so another thread's new queue may have this one's address. */
static struct kfd_queue *queue_at_return(struct kfd_call *call)
{
	struct kfd_queue *queue = kfd_call_queue(call);

	return queue->process == call->about.process && queue->queue_id == call->about.queue_id ?
		       queue :
		       &call->about;
}

static void create_ioctl_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_queue *queue = queue_at_return(call);
	struct kfd_ioctl_create_queue_args args;

	if ((int)result) {
		queue->queue_id = GRTRACE_UNKNOWN;
		queue->doorbell = GRTRACE_UNKNOWN;
		queue->mqd_addr = 0;
	} else if (take_create_args(&args, call)) {
		if (queue->queue_id != GRTRACE_UNKNOWN && queue->queue_id != args.queue_id)
			kfd_offsets_reject();
		queue->queue_id = args.queue_id;
		/* The driver raises one that is too small. */
		queue->ring_size = args.ring_size;
	}
	grtrace_kfd_emit(GRTRACE_KFD_CREATE, kfd_record(call, queue, result));
}

/* The request tells what the offsets must give. */
static void read_and_check(struct kfd_queue *queue, const void *q)
{
	struct kfd_queue read = *queue;

	if (kfd_queue_read(&read, q) && read.process == queue->process &&
	    read.owner.pid == queue->owner.pid && read.ring_base == queue->ring_base &&
	    read.read_ptr == queue->read_ptr && read.write_ptr == queue->write_ptr &&
	    read.priority == queue->priority && read.percentage == queue->percentage &&
	    (!queue->mqd_addr || read.mqd_addr == queue->mqd_addr) &&
	    (queue->doorbell == GRTRACE_UNKNOWN || read.doorbell == queue->doorbell))
		*queue = read;
	else if (kfd_queue_readable(q) &&
		 !kfd_is_pointer(queue->ring_base | queue->read_ptr | queue->write_ptr))
		kfd_offsets_reject();
}

static void create_enter(struct kfd_call *call)
{
	struct kfd_queue *queue;

	call->q = kfd_arg(call, 1);
	call->about.dqm = kfd_arg(call, 0);
	if (kfd_enclosing(call, KFD_CALL_IOCTL))
		read_and_check(&call->about, call->q);
	else
		kfd_queue_read(&call->about, call->q);
	queue = kfd_queue_get(call->q);
	if (queue)
		*queue = call->about;
	kfd_tenant_get(kfd_arg(call, 0), kfd_arg(call, 2), &call->about);
}

/* Hands the queue on to the ioctl. Returns false if there is none, so the event is this call's. */
static bool leave_to_ioctl(struct kfd_call *call)
{
	struct kfd_call *ioctl = kfd_enclosing(call, KFD_CALL_IOCTL);

	call->about = *kfd_call_queue(call);
	if (ioctl) {
		ioctl->about = call->about;
		ioctl->q = call->q;
	}
	return ioctl;
}

static void create_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_call *ioctl = kfd_enclosing(call, KFD_CALL_IOCTL);

	if (!(int)result && ioctl)
		read_and_check(kfd_call_queue(call), call->q);
	else if (!(int)result)
		kfd_queue_read(kfd_call_queue(call), call->q);
	if (!leave_to_ioctl(call))
		grtrace_kfd_emit(GRTRACE_KFD_CREATE, kfd_record(call, &call->about, result));
	if (!(int)result)
		return;
	kfd_queue_drop(call->q);
	if (ioctl)
		ioctl->q = NULL;
}

/* For an update or a destruction, whose ioctl names the queue even if nothing else does. */
static void queue_enter(struct kfd_call *call)
{
	struct kfd_queue *queue;

	call->q = kfd_arg(call, call->hook->what);
	queue = kfd_queue_get(call->q);
	if (!queue)
		return;
	queue->dqm = kfd_arg(call, 0);
	if (kfd_enclosing(call, KFD_CALL_IOCTL)) {
		queue->owner = call->about.owner;
		queue->queue_id = call->about.queue_id;
	}
	call->about = *queue;
}

static void update_ioctl_enter(struct kfd_call *call)
{
	struct kfd_ioctl_update_queue_args args;

	begin_ioctl(call);
	if (take_args(args, call))
		call->about.queue_id = args.queue_id;
}

/* The event has what was asked for, also if that was refused. */
static void update_ioctl_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_queue *queue = (int)result ? &call->about : queue_at_return(call);
	struct kfd_ioctl_update_queue_args args;

	if (take_args(args, call)) {
		queue->ring_base = args.ring_base_address;
		queue->ring_size = args.ring_size;
		queue->priority = args.queue_priority;
		queue->percentage = args.queue_percentage & PERCENTAGE_MASK;
	}
	grtrace_kfd_emit(GRTRACE_KFD_UPDATE, kfd_record(call, queue, result));
}

static void update_leave(struct kfd_call *call, unsigned long result)
{
	kfd_queue_read(kfd_call_queue(call), call->q);
	if (!leave_to_ioctl(call))
		grtrace_kfd_emit(GRTRACE_KFD_UPDATE, kfd_record(call, &call->about, result));
}

static void emit_destroy(const struct kfd_call *call, int status, enum grtrace_kfd_cause cause,
			 bool gone)
{
	struct grtrace_kfd_record *record = kfd_record(call, &call->about, status);

	record->cause = cause;
	record->gone = gone;
	grtrace_kfd_emit(GRTRACE_KFD_DESTROY, record);
}

static void destroy_ioctl_enter(struct kfd_call *call)
{
	struct kfd_ioctl_destroy_queue_args args;

	begin_ioctl(call);
	if (take_args(args, call))
		call->about.queue_id = args.queue_id;
}

/* After some errors the driver lets the queue go all the same. */
static void destroy_ioctl_leave(struct kfd_call *call, unsigned long result)
{
	emit_destroy(call, result, GRTRACE_KFD_CAUSE_IOCTL, !(int)result || call->flag);
	if (!(int)result && !call->flag)
		kfd_queue_drop(call->q);
}

static void destroy_leave(struct kfd_call *call, unsigned long result)
{
	if (leave_to_ioctl(call))
		return;
	emit_destroy(call, result, GRTRACE_KFD_CAUSE_UNKNOWN, !(int)result);
	if (!(int)result)
		kfd_queue_drop(call->q);
}

/* Every queue ends here, a kernel's and a failed one too. */
static void uninit_enter(struct kfd_call *call)
{
	struct kfd_call *ioctl = kfd_enclosing(call, KFD_CALL_IOCTL);
	const void *q = kfd_arg(call, 0);
	const struct kfd_queue *queue = kfd_queue_find(q);

	if (ioctl && q == ioctl->q)
		ioctl->flag = true;
	if (q && !ioctl && !kfd_enclosing(call, KFD_CALL_KERNEL_QUEUE) &&
	    (queue || kfd_enclosing(call, KFD_CALL_EXIT))) {
		struct kfd_owner owner = call->about.owner;

		if (queue)
			call->about = *queue;
		if (call->about.owner.pid == GRTRACE_UNKNOWN)
			call->about.owner = owner;
		if (call->about.queue_id == GRTRACE_UNKNOWN)
			kfd_queue_read(&call->about, q);
		emit_destroy(call, 0, GRTRACE_KFD_CAUSE_EXIT, true);
	}
	kfd_queue_drop(q);
}

/* In the dying process, which older drivers have left by the time that its queues go. */
static void release_enter(struct kfd_call *call)
{
	struct kfd_process *process = kfd_process_get(kfd_arg(call, 0));

	if (process && process->owner.pid == GRTRACE_UNKNOWN && current->flags & PF_EXITING)
		kfd_owner_of_task(&process->owner, current);
}

static void dequeue_enter(struct kfd_call *call)
{
	struct kfd_process *process;

	kfd_process_drop(kfd_process_exiting());
	release_enter(call);
	kfd_about_process(&call->about, kfd_arg(call, 0));
	process = kfd_process_get(kfd_arg(call, 0));
	if (process)
		process->exiting = current;
}

static void termination_enter(struct kfd_call *call)
{
	const struct kfd_tenant *tenant =
		kfd_tenant_get(kfd_arg(call, 0), kfd_arg(call, 1), &call->about);

	if (tenant) {
		call->about.owner = tenant->owner;
		call->about.gpu_id = tenant->gpu_id;
	}
	kfd_tenant_drop(kfd_arg(call, 1));
}

/* It follows the dequeueing, in the same thread. */
static void last_step_enter(struct kfd_call *call)
{
	struct kfd_process *process = kfd_process_exiting();

	if (process)
		call->about.owner = process->owner;
}

static void last_step_leave(struct kfd_call *call, unsigned long result)
{
	kfd_process_drop(kfd_process_exiting());
}

/* clang-format off */
const struct kfd_hook kfd_queue_hooks[] = {
	{ { "kfd_ioctl_create_queue" },
	  KFD_CALL_IOCTL, .enter = create_ioctl_enter, .leave = create_ioctl_leave },
	{ { "kfd_ioctl_update_queue" },
	  KFD_CALL_IOCTL, .enter = update_ioctl_enter, .leave = update_ioctl_leave },
	{ { "kfd_ioctl_destroy_queue" },
	  KFD_CALL_IOCTL, .enter = destroy_ioctl_enter, .leave = destroy_ioctl_leave },
	{ { "create_queue_cpsch", "create_queue_nocpsch" },
	  KFD_CALL_QUEUE, .enter = create_enter, .leave = create_leave },
	/* what is the argument that has the queue. */
	{ { "update_queue" },
	  KFD_CALL_QUEUE, .what = 1, .enter = queue_enter, .leave = update_leave },
	{ { "destroy_queue_cpsch", "destroy_queue_nocpsch" },
	  KFD_CALL_QUEUE, .what = 2, .enter = queue_enter, .leave = destroy_leave },
	{ { "uninit_queue" }, .enter = uninit_enter },
	{ { "kfd_process_notifier_release_internal" },
	  .flags = KFD_HOOK_OPTIONAL, .enter = release_enter },
	{ { "kfd_process_dequeue_from_all_devices" },
	  KFD_CALL_EXIT, .enter = dequeue_enter, .leave = kfd_just_enclose },
	{ { "process_termination_cpsch", "process_termination_nocpsch" },
	  KFD_CALL_EXIT, .enter = termination_enter, .leave = kfd_just_enclose },
	{ { "pqm_uninit" }, KFD_CALL_EXIT, .enter = last_step_enter, .leave = last_step_leave },
	{},
};
/* clang-format on */
