// SPDX-License-Identifier: GPL-2.0
/* Operations on MQDs. One calls another, as init calls update: only the outermost is an event. */
#include "grtrace_mqd.h"
#include "kfd.h"

/* The call that is about one queue, a process's or the kernel's. */
static struct kfd_call *queue_call(const struct kfd_call *call)
{
	return kfd_enclosing(call, KFD_CALL_KERNEL_QUEUE) ?: kfd_enclosing(call, KFD_CALL_QUEUE);
}

static struct kfd_queue *queue_of(struct kfd_call *call, const void *mqd)
{
	struct kfd_call *outer = queue_call(call);
	struct kfd_queue *queue;
	unsigned int index = 0;

	if (outer)
		return kfd_call_queue(outer);
	while (mqd && (queue = kfd_queue_next(&index))) {
		/* An exit gives up an SDMA MQD's place before it frees it. */
		if (queue->mqd == mqd && !kfd_owners_differ(&queue->owner, &call->about.owner))
			return queue;
	}
	/* Of an exit or an eviction, this has the owner. */
	return &call->about;
}

static void read_registers(struct grtrace_kfd_record *record, const u32 *mqd)
{
	u32 header, window[GRTRACE_MQD_WINDOW];

	if (grtrace_mqd_layout_known(record->gen, record->kind) &&
	    kfd_peek(&header, mqd, sizeof(header)) && header == GRTRACE_MQD_HEADER &&
	    kfd_peek(window, mqd + GRTRACE_MQD_BASE_ADDR, sizeof(window)))
		grtrace_mqd_take(record, window);
}

static struct kfd_queue *emit(struct kfd_call *call, const void *mqd, u64 mqd_addr, int status)
{
	struct kfd_queue *queue = queue_of(call, mqd);
	struct grtrace_kfd_record *record = kfd_record(call, queue, status);

	record->op = call->hook->what;
	record->mqd_addr = mqd_addr ?: record->mqd_addr;
	kfd_manager_identify(kfd_arg(call, 0), record);
	read_registers(record, mqd);
	grtrace_kfd_emit(GRTRACE_KFD_MQD, record);

	queue->mqd = mqd;
	queue->mqd_addr = record->mqd_addr;
	if (record->has_registers) {
		queue->doorbell = grtrace_mqd_doorbell(record);
		/* The register lacks the address's low bits, which the request has. */
		if (queue->ring_base >> 8 != record->cp_hqd_pq_base)
			queue->ring_base = grtrace_mqd_ring_base(record);
	}
	return queue;
}

/* Older drivers do not pass the manager, so the allocator itself tells what it can. */
static void allocate_leave(struct kfd_call *call, unsigned long result)
{
	struct grtrace_kfd_record *record =
		kfd_record(call, queue_of(call, NULL), result ? 0 : -ENOMEM);
	u64 mqd_addr;

	record->op = GRTRACE_KFD_OP_ALLOCATE;
	kfd_manager_identify_function(call->function, record);
	/* gfx9.4.3 shares gfx9's allocator. */
	if (record->gen == GRTRACE_KFD_GFX9)
		record->gen = GRTRACE_KFD_GEN_UNKNOWN;
	kfd_manager_identify(kfd_arg(call, 0), record);
	if (kfd_enclosing(call, KFD_CALL_KERNEL_QUEUE))
		record->kind = GRTRACE_KFD_MQD_KERNEL;
	if (kfd_read((const void *)result, KFD_memory_gpu_addr, &mqd_addr) &&
	    kfd_is_gpu_address(mqd_addr) && IS_ALIGNED(mqd_addr, sizeof(u64)))
		record->mqd_addr = mqd_addr;
	grtrace_kfd_emit(GRTRACE_KFD_MQD, record);
}

/* It gives the MQD and its GPU address through pointers. The latter may be left out. */
static void init_leave(struct kfd_call *call, unsigned long result)
{
	const void *mqd = NULL;
	u64 mqd_addr = 0;

	kfd_peek(&mqd, kfd_arg(call, 1), sizeof(mqd));
	kfd_peek(&mqd_addr, kfd_arg(call, 3), sizeof(mqd_addr));
	emit(call, mqd, mqd_addr, 0);
}

static void update_leave(struct kfd_call *call, unsigned long result)
{
	emit(call, kfd_arg(call, 1), 0, 0);
}

static void hardware_leave(struct kfd_call *call, unsigned long result)
{
	emit(call, kfd_arg(call, 1), 0, result);
}

/* On return its memory may be another's. */
static void free_enter(struct kfd_call *call)
{
	emit(call, kfd_arg(call, 1), 0, 0)->mqd = NULL;
}

#define MQD_HOOK(op, ...) KFD_CALL_MQD, KFD_HOOK_OUTERMOST, GRTRACE_KFD_OP_##op, __VA_ARGS__

/* clang-format off */
const struct kfd_hook kfd_mqd_hooks[] = {
	{ { "allocate_mqd", "allocate_hiq_mqd", "allocate_sdma_mqd" },
	  MQD_HOOK(ALLOCATE, NULL, allocate_leave) },
	/* CRIU makes an MQD from a saved one. */
	{ { "init_mqd*", "restore_mqd*" }, MQD_HOOK(INIT, NULL, init_leave) },
	{ { "update_mqd", "update_mqd_v[0-9]*", "update_mqd_sdma*", "update_mqd_h*",
	    "update_mqd_tonga" },
	  MQD_HOOK(UPDATE, NULL, update_leave) },
	{ { "load_mqd*", "kfd_hiq_load_mqd_kiq", "hiq_load_mqd_kiq*", "kfd_load_mqd_sdma" },
	  MQD_HOOK(LOAD, NULL, hardware_leave) },
	{ { "kfd_destroy_mqd_*", "destroy_mqd*", "destroy_hiq_mqd*" },
	  MQD_HOOK(DESTROY, NULL, hardware_leave) },
	{ { "kfd_free_mqd_cp", "free_mqd", "free_mqd_hiq_sdma" }, MQD_HOOK(FREE, free_enter, NULL) },
	{},
};
/* clang-format on */
