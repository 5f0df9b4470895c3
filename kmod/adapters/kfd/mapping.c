// SPDX-License-Identifier: GPL-2.0
/*
 * Queues going on and off the hardware. Up to gfx10 the driver unmaps all of a GPU's queues for any
 * change, and sends the firmware a new runlist. Later GPUs' scheduler, MES, takes them one by one.
 */
#include <linux/string.h>

#include "kfd.h"

/* The firmware's MAP_QUEUES packet. */
struct map_packet {
	u32 header;
	u32 control;
	u32 doorbell;
	u32 mqd_addr_lo;
	u32 mqd_addr_hi;
};

/* The driver's filters for an unmap request, which begin at 1 as our scopes do. */
#define NR_FILTERS 3

static void emit(enum grtrace_kfd_event event, const struct kfd_call *call,
		 const struct kfd_queue *queue, int status)
{
	struct grtrace_kfd_record *record = kfd_record(call, queue, status);

	record->via = call->hook->kind == KFD_CALL_MES ? GRTRACE_KFD_VIA_MES :
							 GRTRACE_KFD_VIA_RUNLIST;
	record->scope = GRTRACE_KFD_SCOPE_QUEUE;
	record->count = 1;
	grtrace_kfd_emit(event, record);
}

/* A request as a whole is the GPU's, and no process's. */
static struct grtrace_kfd_record *request_record(const struct kfd_call *call, int gpu_id,
						 int status)
{
	struct grtrace_kfd_record *record = kfd_record(call, &kfd_unknown_queue, status);

	record->gpu_id = kfd_read_gpu_id(kfd_follow(kfd_arg(call, 0), KFD_pm_dqm), KFD_dqm_node);
	if (record->gpu_id == GRTRACE_UNKNOWN)
		record->gpu_id = gpu_id != GRTRACE_UNKNOWN ? gpu_id : call->about.gpu_id;
	record->via = GRTRACE_KFD_VIA_RUNLIST;
	return record;
}

/* The packet names the MQD even of a queue that nothing else is known of. */
static void packet_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_call *runlist = kfd_enclosing(call, KFD_CALL_RUNLIST);
	struct map_packet packet;
	struct kfd_queue *queue;

	if ((int)result || !runlist)
		return;
	runlist->count++;
	queue = kfd_queue_get(kfd_arg(call, 2));
	if (!queue)
		return;
	if (kfd_peek(&packet, kfd_arg(call, 1), sizeof(packet)))
		queue->mqd_addr = (u64)packet.mqd_addr_hi << 32 | packet.mqd_addr_lo;
	queue->runlist = kfd_arg(call, 0);
	queue->pending = true;
	queue->is_static = (u8)call->arg[3];
}

static void runlist_leave(struct kfd_call *call, unsigned long result)
{
	struct grtrace_kfd_record *record;
	int gpu_id = GRTRACE_UNKNOWN;
	struct kfd_queue *queue;
	unsigned int index = 0;

	while ((queue = kfd_queue_next(&index))) {
		if (queue->runlist != kfd_arg(call, 0) || !queue->pending)
			continue;
		emit(GRTRACE_KFD_MAP, call, queue, result);
		gpu_id = max(gpu_id, queue->gpu_id);
		queue->pending = false;
		if ((int)result)
			queue->runlist = NULL;
	}
	record = request_record(call, gpu_id, result);
	record->scope = GRTRACE_KFD_SCOPE_ALL;
	record->count = call->count;
	grtrace_kfd_emit(GRTRACE_KFD_MAP, record);
}

/* Older drivers put a queue type before the filter. That type is always 0, which no filter is. */
static unsigned int filter_of(const struct kfd_call *call)
{
	return (unsigned int)call->arg[1] ?: call->arg[2];
}

/* Only queues that were seen in a runlist get an event of their own. */
static void emit_unmaps(const struct kfd_call *call, unsigned long result)
{
	unsigned int filter = filter_of(call), index = 0;
	struct grtrace_kfd_record *record;
	int gpu_id = GRTRACE_UNKNOWN;
	struct kfd_queue *queue;

	while ((queue = kfd_queue_next(&index))) {
		if (queue->runlist != kfd_arg(call, 0))
			continue;
		gpu_id = max(gpu_id, queue->gpu_id);
		if (filter != GRTRACE_KFD_SCOPE_ALL &&
		    (filter != GRTRACE_KFD_SCOPE_DYNAMIC || queue->is_static))
			continue;
		emit(GRTRACE_KFD_UNMAP, call, queue, result);
		if (!(int)result)
			queue->runlist = NULL;
	}
	record = request_record(call, gpu_id, result);
	record->scope = filter <= NR_FILTERS ? filter : GRTRACE_KFD_SCOPE_UNKNOWN;
	grtrace_kfd_emit(GRTRACE_KFD_UNMAP, record);
}

/* This only sends the request. Its caller waits for the firmware, and knows how it went. */
static void unmap_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_call *preemption = kfd_enclosing(call, KFD_CALL_PREEMPTION);

	if (!preemption || preemption->flag || (int)result) {
		emit_unmaps(call, result);
		return;
	}
	memcpy(preemption->arg, call->arg, sizeof(call->arg));
	preemption->flag = true;
}

static void preemption_leave(struct kfd_call *call, unsigned long result)
{
	if (call->flag)
		emit_unmaps(call, result);
}

/* The compiler may have moved the arguments, so the queue is whichever of them is one. */
static void mes_enter(struct kfd_call *call)
{
	const struct kfd_queue *queue = NULL;
	size_t i;

	for (i = 0; i < 3 && !queue; i++)
		queue = kfd_queue_find(kfd_arg(call, i));
	for (i = 0; i < 3 && !queue; i++) {
		struct kfd_queue read = kfd_unknown_queue;

		if (kfd_queue_read(&read, kfd_arg(call, i)))
			queue = kfd_queue_get(kfd_arg(call, i));
	}
	/* Without one, the enclosing call may still know its owner. */
	if (queue && queue->owner.pid != GRTRACE_UNKNOWN)
		call->about = *queue;
}

static void mes_leave(struct kfd_call *call, unsigned long result)
{
	emit(call->hook->what, call, &call->about, result);
}

/* clang-format off */
const struct kfd_hook kfd_mapping_hooks[] = {
	{ { "pm_send_runlist" }, KFD_CALL_RUNLIST, .leave = runlist_leave },
	{ { "pm_map_queues_v9", "pm_map_queues_vi" }, .leave = packet_leave },
	{ { "pm_send_unmap_queue" }, .leave = unmap_leave },
	{ { "unmap_queues_cpsch*" },
	  KFD_CALL_PREEMPTION, KFD_HOOK_OPTIONAL | KFD_HOOK_CLONES, .leave = preemption_leave },
	{ { "add_queue_mes*" },
	  KFD_CALL_MES, KFD_HOOK_CLONES | KFD_HOOK_OUTERMOST, GRTRACE_KFD_MAP, mes_enter,
	  mes_leave, .only_with = KFD_MES_FUNCTION },
	{ { "remove_queue_mes*" },
	  KFD_CALL_MES, KFD_HOOK_CLONES | KFD_HOOK_OUTERMOST, GRTRACE_KFD_UNMAP, mes_enter,
	  mes_leave, .only_with = KFD_MES_FUNCTION },
	{},
};
/* clang-format on */
