// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own queues: KFD's HIQ and DIQ, which talk to the firmware's scheduler, and amdgpu's
 * compute rings, the KCQs.
 */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "kfd.h"

/* The driver's queue types. Those that have no DIQ never make a kernel queue of that number. */
enum { DRIVER_HIQ = 2, DRIVER_DIQ };

#define COMPUTE_RING "comp_"

static enum grtrace_kfd_type type_from_driver(unsigned int type)
{
	return type == DRIVER_HIQ ? GRTRACE_KFD_TYPE_HIQ :
	       type == DRIVER_DIQ ? GRTRACE_KFD_TYPE_DIQ :
				    GRTRACE_KFD_TYPE_UNKNOWN;
}

static void emit_kernel_queue(struct kfd_call *call, int status)
{
	struct grtrace_kfd_record *record = kfd_record(call, &call->about, status);

	record->op = call->hook->what;
	grtrace_kfd_emit(GRTRACE_KFD_KERNEL_QUEUE, record);
}

static void init_enter(struct kfd_call *call)
{
	call->about = kfd_unknown_queue;
	call->about.type = type_from_driver(call->arg[1]);
	call->about.gpu_id = kfd_read_node_id(kfd_arg(call, 0));
}

/* It is kept among the queues, under a key that no call of the queue manager has. */
static void init_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_queue *queue = kfd_queue_get((const void *)result);

	if (queue)
		*queue = call->about;
	/* The driver gives no reason. */
	emit_kernel_queue(call, result ? 0 : -EIO);
}

static void uninit_enter(struct kfd_call *call)
{
	const void *kq = kfd_arg(call, 0);
	const struct kfd_queue *queue = kfd_queue_find(kq);
	u64 type;

	call->about = queue ? *queue : kfd_unknown_queue;
	if (!queue && kfd_read(kfd_follow(kq, KFD_kq_queue), KFD_queue_type, &type))
		call->about.type = type_from_driver(type);
	/* The HIQ is made before its GPU has an id. */
	if (call->about.type != GRTRACE_KFD_TYPE_UNKNOWN)
		call->about.gpu_id = kfd_read_gpu_id(kq, KFD_kq_node);
	kfd_queue_drop(kq);
}

static void uninit_leave(struct kfd_call *call, unsigned long result)
{
	emit_kernel_queue(call, 0);
}

/* Leaves @to empty unless @from is a short, printable word. */
static void peek_name(char *to, size_t size, const char *from)
{
	size_t len;

	for (len = 0; from && len < size && kfd_peek(to + len, from + len, 1); len++) {
		if (!to[len])
			return;
		if (!isascii(to[len]) || !isgraph(to[len]))
			break;
	}
	to[0] = '\0';
}

static void read_device(struct grtrace_kfd_record *record, const void *adev)
{
	const struct device *dev = kfd_follow(adev, KFD_adev_device);
	const char *name;

	if (dev && kfd_peek(&name, &dev->kobj.name, sizeof(name)))
		peek_name(record->device, sizeof(record->device), name);
}

/* A ring's name ends in the same three numbers, which proves the offsets. */
static bool read_ring(struct grtrace_kfd_record *record, const void *ring)
{
	u64 me, pipe, queue, doorbell, mqd_addr;
	char name[GRTRACE_RING_LEN], place[GRTRACE_RING_LEN];
	size_t len;

	peek_name(name, sizeof(name), kfd_member(ring, KFD_ring_name));
	if (!str_has_prefix(name, COMPUTE_RING) || !kfd_read(ring, KFD_ring_me, &me) ||
	    !kfd_read(ring, KFD_ring_pipe, &pipe) || !kfd_read(ring, KFD_ring_queue, &queue))
		return false;
	len = scnprintf(place, sizeof(place), "%llu.%llu.%llu", me, pipe, queue);
	if (len > strlen(name) || strcmp(name + strlen(name) - len, place))
		return false;
	memcpy(record->ring, name, strlen(name) + 1);
	record->me = me;
	record->pipe = pipe;
	record->queue = queue;
	if (kfd_read(ring, KFD_ring_doorbell, &doorbell))
		record->doorbell = (int)doorbell;
	if (kfd_read(ring, KFD_ring_mqd_addr, &mqd_addr) && kfd_is_gpu_address(mqd_addr))
		record->mqd_addr = mqd_addr;
	read_device(record, kfd_follow(ring, KFD_ring_adev));
	return true;
}

static void all_rings_leave(struct kfd_call *call, unsigned long result)
{
	struct grtrace_kfd_record *record = kfd_record(call, &kfd_unknown_queue, result);

	record->op = call->hook->what;
	record->count = call->count;
	read_device(record, kfd_arg(call, 0));
	grtrace_kfd_emit(GRTRACE_KFD_KCQ, record);
}

/* These functions serve graphics rings too. The KIQ's return nothing. */
static void ring_leave(struct kfd_call *call, int status)
{
	struct grtrace_kfd_record *record = kfd_record(call, &kfd_unknown_queue, status);
	struct kfd_call *all = kfd_enclosing(call, KFD_CALL_KCQS);

	if (!read_ring(record, kfd_arg(call, 1)) && !all)
		return;
	if (all)
		all->count++;
	record->op = call->hook->what;
	record->count = 1;
	grtrace_kfd_emit(GRTRACE_KFD_KCQ, record);
}

static void kiq_leave(struct kfd_call *call, unsigned long result)
{
	ring_leave(call, 0);
}

static void mes_leave(struct kfd_call *call, unsigned long result)
{
	ring_leave(call, result);
}

/* clang-format off */
const struct kfd_hook kfd_kernel_queue_hooks[] = {
	{ { "kernel_queue_init" },
	  KFD_CALL_KERNEL_QUEUE, 0, GRTRACE_KFD_OP_INIT, init_enter, init_leave },
	{ { "kernel_queue_uninit" },
	  KFD_CALL_KERNEL_QUEUE, 0, GRTRACE_KFD_OP_UNINIT, uninit_enter, uninit_leave },
	{ { "amdgpu_gfx_enable_kcq" },
	  KFD_CALL_KCQS, 0, GRTRACE_KFD_OP_ENABLE, NULL, all_rings_leave },
	{ { "amdgpu_gfx_disable_kcq" },
	  KFD_CALL_KCQS, 0, GRTRACE_KFD_OP_DISABLE, NULL, all_rings_leave },
	{ { "gfx*_kiq_map_queues" },
	  KFD_CALL_KCQ, KFD_HOOK_OUTERMOST, GRTRACE_KFD_OP_MAP, NULL, kiq_leave },
	{ { "gfx*_kiq_unmap_queues" },
	  KFD_CALL_KCQ, KFD_HOOK_OUTERMOST, GRTRACE_KFD_OP_UNMAP, NULL, kiq_leave },
	{ { "amdgpu_mes_map_legacy_queue" },
	  KFD_CALL_KCQ, KFD_HOOK_OUTERMOST | KFD_HOOK_OPTIONAL, GRTRACE_KFD_OP_MAP, NULL,
	  mes_leave },
	{ { "amdgpu_mes_unmap_legacy_queue" },
	  KFD_CALL_KCQ, KFD_HOOK_OUTERMOST, GRTRACE_KFD_OP_UNMAP, NULL, mes_leave,
	  .only_with = KFD_MES_FUNCTION },
	{},
};
/* clang-format on */
