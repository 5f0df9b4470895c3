/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of AMD's compute driver, KFD. The core declares them from these lists, and user space
 * reads them by the same. Recordings outlive this code: add fields and values, never change one.
 *
 * A number that is not known is GRTRACE_UNKNOWN; an address or a named value that is not, 0.
 */
#ifndef GRTRACE_KFD_H
#define GRTRACE_KFD_H

#include "grtrace_abi.h"

#define GRTRACE_KFD_TYPES(X)                              \
	X(0, GRTRACE_KFD_TYPE_UNKNOWN, "unknown")         \
	X(1, GRTRACE_KFD_TYPE_COMPUTE, "compute")         \
	X(2, GRTRACE_KFD_TYPE_SDMA, "sdma")               \
	X(3, GRTRACE_KFD_TYPE_AQL, "aql")                 \
	X(4, GRTRACE_KFD_TYPE_SDMA_XGMI, "sdma_xgmi")     \
	X(5, GRTRACE_KFD_TYPE_SDMA_ENGINE, "sdma_engine") \
	X(6, GRTRACE_KFD_TYPE_HIQ, "hiq")                 \
	X(7, GRTRACE_KFD_TYPE_DIQ, "diq")

#define GRTRACE_KFD_CAUSES(X)                      \
	X(0, GRTRACE_KFD_CAUSE_UNKNOWN, "unknown") \
	X(1, GRTRACE_KFD_CAUSE_IOCTL, "ioctl")     \
	X(2, GRTRACE_KFD_CAUSE_EXIT, "exit")

#define GRTRACE_KFD_ROUTES(X)                    \
	X(0, GRTRACE_KFD_VIA_UNKNOWN, "unknown") \
	X(1, GRTRACE_KFD_VIA_RUNLIST, "runlist") \
	X(2, GRTRACE_KFD_VIA_MES, "mes")

/* One queue, or the queues that a whole runlist request is about. */
#define GRTRACE_KFD_SCOPES(X)                      \
	X(0, GRTRACE_KFD_SCOPE_UNKNOWN, "unknown") \
	X(1, GRTRACE_KFD_SCOPE_ALL, "all")         \
	X(2, GRTRACE_KFD_SCOPE_DYNAMIC, "dynamic") \
	X(3, GRTRACE_KFD_SCOPE_PASID, "pasid")     \
	X(4, GRTRACE_KFD_SCOPE_QUEUE, "queue")

#define GRTRACE_KFD_TRIGGERS(X)                                 \
	X(0, GRTRACE_KFD_TRIGGER_UNKNOWN, "unknown")            \
	X(1, GRTRACE_KFD_TRIGGER_SVM, "svm")                    \
	X(2, GRTRACE_KFD_TRIGGER_USERPTR, "userptr")            \
	X(3, GRTRACE_KFD_TRIGGER_TTM, "ttm")                    \
	X(4, GRTRACE_KFD_TRIGGER_SUSPEND, "suspend")            \
	X(5, GRTRACE_KFD_TRIGGER_CHECKPOINT, "criu_checkpoint") \
	X(6, GRTRACE_KFD_TRIGGER_RESTORE, "criu_restore")       \
	X(7, GRTRACE_KFD_TRIGGER_FAULT, "fault")

#define GRTRACE_KFD_OPS(X)                        \
	X(0, GRTRACE_KFD_OP_UNKNOWN, "unknown")   \
	X(1, GRTRACE_KFD_OP_ALLOCATE, "allocate") \
	X(2, GRTRACE_KFD_OP_INIT, "init")         \
	X(3, GRTRACE_KFD_OP_LOAD, "load")         \
	X(4, GRTRACE_KFD_OP_UPDATE, "update")     \
	X(5, GRTRACE_KFD_OP_DESTROY, "destroy")   \
	X(6, GRTRACE_KFD_OP_FREE, "free")         \
	X(7, GRTRACE_KFD_OP_ENABLE, "enable")     \
	X(8, GRTRACE_KFD_OP_DISABLE, "disable")   \
	X(9, GRTRACE_KFD_OP_MAP, "map")           \
	X(10, GRTRACE_KFD_OP_UNMAP, "unmap")      \
	X(11, GRTRACE_KFD_OP_UNINIT, "uninit")    \
	X(12, GRTRACE_KFD_OP_WRITE, "write")

#define GRTRACE_KFD_GENS(X)                      \
	X(0, GRTRACE_KFD_GEN_UNKNOWN, "unknown") \
	X(1, GRTRACE_KFD_GFX7, "gfx7")           \
	X(2, GRTRACE_KFD_GFX8, "gfx8")           \
	X(3, GRTRACE_KFD_GFX9, "gfx9")           \
	X(4, GRTRACE_KFD_GFX9_4_3, "gfx9.4.3")   \
	X(5, GRTRACE_KFD_GFX10, "gfx10")         \
	X(6, GRTRACE_KFD_GFX11, "gfx11")         \
	X(7, GRTRACE_KFD_GFX12, "gfx12")         \
	X(8, GRTRACE_KFD_GFX12_1, "gfx12.1")

#define GRTRACE_KFD_MQD_KINDS(X)                 \
	X(0, GRTRACE_KFD_MQD_UNKNOWN, "unknown") \
	X(1, GRTRACE_KFD_MQD_COMPUTE, "compute") \
	X(2, GRTRACE_KFD_MQD_SDMA, "sdma")       \
	X(3, GRTRACE_KFD_MQD_KERNEL, "kernel")

enum grtrace_kfd_type { GRTRACE_KFD_TYPES(GRTRACE_AS_ENUM) };
enum grtrace_kfd_cause { GRTRACE_KFD_CAUSES(GRTRACE_AS_ENUM) };
enum grtrace_kfd_route { GRTRACE_KFD_ROUTES(GRTRACE_AS_ENUM) };
enum grtrace_kfd_scope { GRTRACE_KFD_SCOPES(GRTRACE_AS_ENUM) };
enum grtrace_kfd_trigger { GRTRACE_KFD_TRIGGERS(GRTRACE_AS_ENUM) GRTRACE_KFD_NR_TRIGGERS };
enum grtrace_kfd_op { GRTRACE_KFD_OPS(GRTRACE_AS_ENUM) GRTRACE_KFD_NR_OPS };
enum grtrace_kfd_gen { GRTRACE_KFD_GENS(GRTRACE_AS_ENUM) };
enum grtrace_kfd_mqd_kind { GRTRACE_KFD_MQD_KINDS(GRTRACE_AS_ENUM) };

/*
 * Each event's fields after time_ns, in the order of the record and of its text:
 * LONG(name) is an s64, INT an s32, UINT a u32, FLAG a u8, ADDRESS a u64 and REGISTER a u32, the
 * last two printed in hex. NAMED(name, LIST) is a u8 printed by name. TEXT(name) comes last, as it
 * may hold blanks. F(KIND, ...) is called for each.
 */

/* clang-format off */
#define GRTRACE_KFD_CALL(F)	F(LONG, duration_ns) F(INT, status)
#define GRTRACE_KFD_OWNER(F)	F(INT, pid) F(INT, ns_pid) F(UINT, pid_ns) F(INT, gpu_id)
#define GRTRACE_KFD_QUEUE(F)	GRTRACE_KFD_OWNER(F) F(INT, queue_id) F(ADDRESS, mqd_addr)
#define GRTRACE_KFD_RING(F)								\
	F(ADDRESS, ring_base) F(LONG, ring_size) F(INT, priority) F(INT, percentage)

#define GRTRACE_KFD_FIELDS_queue_create(F)						\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_QUEUE(F) GRTRACE_KFD_RING(F)			\
	F(ADDRESS, read_ptr) F(ADDRESS, write_ptr) F(INT, doorbell)			\
	F(NAMED, type, GRTRACE_KFD_TYPES) F(TEXT, comm)
#define GRTRACE_KFD_FIELDS_queue_update(F)						\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_QUEUE(F) GRTRACE_KFD_RING(F)
#define GRTRACE_KFD_FIELDS_queue_destroy(F)						\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_QUEUE(F) F(ADDRESS, ring_base)			\
	F(NAMED, cause, GRTRACE_KFD_CAUSES) F(FLAG, gone)
#define GRTRACE_KFD_FIELDS_queue_map(F)							\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_QUEUE(F) F(INT, count)				\
	F(NAMED, via, GRTRACE_KFD_ROUTES) F(NAMED, scope, GRTRACE_KFD_SCOPES)
#define GRTRACE_KFD_FIELDS_queue_unmap(F) GRTRACE_KFD_FIELDS_queue_map(F)
#define GRTRACE_KFD_FIELDS_evict(F)							\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_OWNER(F) F(INT, depth) F(INT, by_pid)		\
	F(NAMED, trigger, GRTRACE_KFD_TRIGGERS) F(TEXT, by_comm)
#define GRTRACE_KFD_FIELDS_restore(F)							\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_OWNER(F) F(INT, depth) F(LONG, evicted_ns)	\
	F(NAMED, trigger, GRTRACE_KFD_TRIGGERS)
#define GRTRACE_KFD_FIELDS_mqd(F)							\
	GRTRACE_KFD_CALL(F) GRTRACE_KFD_QUEUE(F) F(NAMED, op, GRTRACE_KFD_OPS)		\
	F(NAMED, gen, GRTRACE_KFD_GENS) F(NAMED, kind, GRTRACE_KFD_MQD_KINDS)		\
	F(FLAG, has_registers) F(ADDRESS, cp_hqd_pq_base)				\
	F(REGISTER, cp_hqd_pq_control) F(REGISTER, cp_hqd_ib_control)			\
	F(REGISTER, cp_hqd_vmid) F(REGISTER, cp_hqd_pq_doorbell_control)		\
	F(REGISTER, cp_hqd_pipe_priority) F(REGISTER, cp_hqd_queue_priority)
#define GRTRACE_KFD_FIELDS_kcq(F)							\
	GRTRACE_KFD_CALL(F) F(INT, count) F(ADDRESS, mqd_addr) F(INT, me) F(INT, pipe)	\
	F(INT, queue) F(INT, doorbell) F(NAMED, op, GRTRACE_KFD_OPS)			\
	F(TEXT, device) F(TEXT, ring)
#define GRTRACE_KFD_FIELDS_kernel_queue(F)						\
	GRTRACE_KFD_CALL(F) F(INT, gpu_id) F(ADDRESS, mqd_addr) F(INT, doorbell)	\
	F(NAMED, op, GRTRACE_KFD_OPS) F(NAMED, type, GRTRACE_KFD_TYPES)
#define GRTRACE_KFD_FIELDS_doorbell(F)							\
	F(LONG, value) F(INT, status) GRTRACE_KFD_OWNER(F) F(INT, queue_id)		\
	F(INT, doorbell) F(INT, doorbell_id) F(NAMED, op, GRTRACE_KFD_OPS)
#define GRTRACE_KFD_FIELDS_signal(F)							\
	GRTRACE_KFD_OWNER(F) F(INT, pasid) F(UINT, event_id) F(UINT, valid_bits)
#define GRTRACE_KFD_FIELDS_fault(F)							\
	GRTRACE_KFD_OWNER(F) F(ADDRESS, address) F(INT, pasid)

/* With the lowest level that writes each. A doorbell's write needs the verbose one. */
#define GRTRACE_KFD_EVENTS(X)								\
	X(queue_create, GRTRACE_KFD_CREATE, GRTRACE_LEVEL_SUMMARY)			\
	X(queue_update, GRTRACE_KFD_UPDATE, GRTRACE_LEVEL_SUMMARY)			\
	X(queue_destroy, GRTRACE_KFD_DESTROY, GRTRACE_LEVEL_SUMMARY)			\
	X(queue_map, GRTRACE_KFD_MAP, GRTRACE_LEVEL_SUMMARY)				\
	X(queue_unmap, GRTRACE_KFD_UNMAP, GRTRACE_LEVEL_SUMMARY)			\
	X(evict, GRTRACE_KFD_EVICT, GRTRACE_LEVEL_SUMMARY)				\
	X(restore, GRTRACE_KFD_RESTORE, GRTRACE_LEVEL_SUMMARY)				\
	X(mqd, GRTRACE_KFD_MQD, GRTRACE_LEVEL_NORMAL)					\
	X(kcq, GRTRACE_KFD_KCQ, GRTRACE_LEVEL_NORMAL)					\
	X(kernel_queue, GRTRACE_KFD_KERNEL_QUEUE, GRTRACE_LEVEL_NORMAL)			\
	X(doorbell, GRTRACE_KFD_DOORBELL, GRTRACE_LEVEL_NORMAL)				\
	X(signal, GRTRACE_KFD_SIGNAL, GRTRACE_LEVEL_VERBOSE)				\
	X(fault, GRTRACE_KFD_FAULT, GRTRACE_LEVEL_SUMMARY)
/* clang-format on */

#define GRTRACE_KFD_AS_EVENT(name, symbol, level) symbol,

enum grtrace_kfd_event { GRTRACE_KFD_EVENTS(GRTRACE_KFD_AS_EVENT) GRTRACE_KFD_NR_EVENTS };

/* Room for any event. docs/events.md says what each field means. */
struct grtrace_kfd_record {
	long long time_ns, duration_ns, status;
	long long pid, ns_pid, pid_ns, gpu_id, queue_id, mqd_addr;
	long long type, ring_base, ring_size, priority, percentage, read_ptr, write_ptr;
	long long doorbell, doorbell_id, value;
	long long cause, gone, via, scope, count;
	long long trigger, depth, evicted_ns, by_pid;
	long long op, gen, kind, has_registers;
	long long cp_hqd_pq_base, cp_hqd_pq_control, cp_hqd_ib_control, cp_hqd_vmid;
	long long cp_hqd_pq_doorbell_control, cp_hqd_pipe_priority, cp_hqd_queue_priority;
	long long me, pipe, queue;
	long long pasid, event_id, valid_bits, address;
	char comm[GRTRACE_COMM_LEN];
	char by_comm[GRTRACE_COMM_LEN];
	char device[GRTRACE_DEVICE_LEN];
	char ring[GRTRACE_RING_LEN];
};

static inline void grtrace_kfd_record_init(struct grtrace_kfd_record *r)
{
	*r = (struct grtrace_kfd_record){ 0 };
	r->duration_ns = r->evicted_ns = r->depth = r->count = r->value = GRTRACE_UNKNOWN;
	r->pid = r->ns_pid = r->by_pid = r->pasid = r->gpu_id = r->queue_id = GRTRACE_UNKNOWN;
	r->ring_size = r->priority = r->percentage = GRTRACE_UNKNOWN;
	r->doorbell = r->doorbell_id = r->me = r->pipe = r->queue = GRTRACE_UNKNOWN;
}

/* From the queue type of the create ioctl. */
static inline enum grtrace_kfd_type grtrace_kfd_type_from_ioctl(unsigned int type)
{
	return type < GRTRACE_KFD_TYPE_SDMA_ENGINE ? type + 1 : GRTRACE_KFD_TYPE_UNKNOWN;
}

/* From the driver's KFD_QUEUE_EVICTION_ number. */
static inline enum grtrace_kfd_trigger grtrace_kfd_trigger_from_driver(unsigned int trigger)
{
	return trigger < GRTRACE_KFD_TRIGGER_RESTORE ? trigger + 1 : GRTRACE_KFD_TRIGGER_UNKNOWN;
}

#endif
