// SPDX-License-Identifier: GPL-2.0
/* A process's queues are evicted and restored GPU by GPU, and each of those is an event. */
#include <linux/dma-fence.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "kfd.h"

/* A buffer that was picked for eviction longer ago than this was left alone. */
#define PICK_LIFE_NS NSEC_PER_SEC
/*
 * From Linux 6.0 the driver passes the trigger to this function, for each GPU. The trigger is never
 * taken from kfd_process_evict_queues(): that has it second, third in AMD's tree, or not at all.
 */
#define NOTICE "kfd_smi_event_queue_eviction"

/*
 * Whoever needs GPU memory picks a buffer that has a process's fence on it. A scheduler's thread
 * then waits for that fence, which asks for the eviction, and a worker does it. These are the
 * latest picks, by fence, and the latest requests, by the victim's address space.
 */
static struct request {
	const void *key;
	u64 time_ns;
	pid_t pid;
	char comm[GRTRACE_COMM_LEN];
} requests[64];
static unsigned int next_request;
/* A method that only KFD's fences have. */
static unsigned long fence_name_method;
static bool has_svm;

void kfd_evictions_init(const struct module *driver)
{
	has_svm = kfd_symbol_address(driver, "svm_range_list_init");
	memset(requests, 0, sizeof(requests));
	fence_name_method = kfd_symbol_address(driver, "amdkfd_fence_get_driver_name");
}

static struct request *find_request(const void *key)
{
	struct request *request;

	for (request = requests; key && request < requests + ARRAY_SIZE(requests); request++) {
		if (request->key == key)
			return request;
	}
	return NULL;
}

static void keep_request(struct request request, const void *key)
{
	request.key = key;
	*(find_request(key) ?: &requests[next_request++ % ARRAY_SIZE(requests)]) = request;
}

static struct request by_current(const struct kfd_call *call)
{
	struct request request = { .time_ns = call->start_ns };
	struct kfd_owner owner;

	kfd_owner_of_task(&owner, current);
	request.pid = owner.pid;
	memcpy(request.comm, owner.comm, sizeof(request.comm));
	return request;
}

/* It is asked of every fence of a buffer, and is true if the buffer is the caller's own. */
static void pick_leave(struct kfd_call *call, unsigned long result)
{
	const struct dma_fence *fence = kfd_arg(call, 0);
	const struct dma_fence_ops *ops;
	unsigned long method;

	if (!(u8)result && fence && kfd_peek(&ops, &fence->ops, sizeof(void *)) && ops &&
	    kfd_peek(&method, &ops->get_driver_name, sizeof(method)) && method == fence_name_method)
		keep_request(by_current(call), fence);
}

/* Newer drivers have the fence as the third argument. */
static void request_enter(struct kfd_call *call)
{
	const struct request *pick = find_request(kfd_arg(call, 1)) ?:
								      find_request(kfd_arg(call, 2));
	struct request request = { .pid = GRTRACE_UNKNOWN };

	if (!(current->flags & PF_KTHREAD))
		request = by_current(call);
	else if (pick && call->start_ns - pick->time_ns < PICK_LIFE_NS)
		request = *pick;
	keep_request(request, kfd_arg(call, 0));
}

/* Returns the time that it gave the event. */
static u64 emit_evict(const struct kfd_call *call, int status, int depth)
{
	struct grtrace_kfd_record *record = kfd_record(call, &call->about, status);
	struct request own = by_current(call);
	const struct request *by = call->trigger == GRTRACE_KFD_TRIGGER_TTM ?
					   find_request(call->about.owner.mm) :
					   &own;

	record->depth = depth;
	record->trigger = call->trigger;
	if (by) {
		record->by_pid = by->pid;
		memcpy(record->by_comm, by->comm, sizeof(record->by_comm));
	}
	grtrace_kfd_emit(GRTRACE_KFD_EVICT, record);
	return record->time_ns;
}

/* In a driver that passes no trigger, the function that asks for the eviction tells it. */
static void cause_enter(struct kfd_call *call)
{
	call->trigger = call->hook->what;
}

/* Only the MMU notifiers of userptr buffers and of SVM ranges call this. */
static void quiesce_enter(struct kfd_call *call)
{
	call->trigger = has_svm && !kfd_enclosing(call, KFD_CALL_CAUSE) ?
				GRTRACE_KFD_TRIGGER_SVM :
				GRTRACE_KFD_TRIGGER_USERPTR;
}

/* Such a driver does not name the process either, but first looks it up by its address space. */
static void lookup_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_process *process = kfd_process_get((const void *)result);

	if (process && process->owner.pid == GRTRACE_UNKNOWN)
		kfd_owner_of_mm(&process->owner, kfd_arg(call, 0));
}

static void process_enter(struct kfd_call *call)
{
	const struct kfd_call *cause = kfd_enclosing(call, KFD_CALL_CAUSE);

	kfd_about_process(&call->about, kfd_arg(call, 0));
	if (cause && call->hook->what == GRTRACE_KFD_EVICT)
		call->trigger = cause->trigger;
}

/* A process that is on no GPU has had no event. */
static void process_leave(struct kfd_call *call, unsigned long result)
{
	struct request *request = find_request(call->about.owner.mm);

	if (!call->count && call->hook->what == GRTRACE_KFD_EVICT)
		emit_evict(call, result, GRTRACE_UNKNOWN);
	else if (!call->count)
		grtrace_kfd_emit(GRTRACE_KFD_RESTORE, kfd_record(call, &call->about, result));
	if (request && call->trigger == GRTRACE_KFD_TRIGGER_TTM)
		request->key = NULL;
}

/* This tells the process with no offsets: by its pid, and in newer drivers by its main thread. */
static void notice_enter(struct kfd_call *call)
{
	struct kfd_call *outer = kfd_enclosing(call, KFD_CALL_EVICTION);
	struct kfd_process *process;

	if (outer && call->hook->what == GRTRACE_KFD_EVICT)
		outer->trigger = grtrace_kfd_trigger_from_driver(call->arg[2]);
	if (!outer || outer->about.owner.pid != GRTRACE_UNKNOWN)
		return;
	if (kfd_is_pointer(call->arg[1]))
		kfd_owner_of_leader(&outer->about.owner, kfd_arg(call, 1));
	else
		kfd_owner_of_pid(&outer->about.owner, call->arg[1]);
	process = kfd_process_get(outer->about.process);
	if (process)
		process->owner = outer->about.owner;
}

static void fault_enter(struct kfd_call *call)
{
	call->trigger = GRTRACE_KFD_TRIGGER_FAULT;
	/* Newer drivers name the process by its part on one GPU. */
	call->flag = call->hook->what;
}

static struct kfd_tenant *get_tenant(struct kfd_call *call)
{
	struct kfd_tenant *tenant =
		kfd_tenant_get(kfd_arg(call, 0), kfd_arg(call, 1), &call->about);

	if (tenant) {
		call->about.owner = tenant->owner;
		call->about.gpu_id = tenant->gpu_id;
	}
	return tenant;
}

static void device_enter(struct kfd_call *call)
{
	struct kfd_call *outer = kfd_enclosing(call, KFD_CALL_EVICTION);
	struct kfd_tenant *tenant = get_tenant(call);

	call->flag = tenant && !tenant->depth;
	if (!outer)
		return;
	outer->count++;
	call->trigger = outer->trigger;
	if (tenant && outer->flag)
		tenant->pdd = kfd_arg(outer, 0);
}

/* The driver counts it even if it fails. */
static void evict_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_tenant *tenant = get_tenant(call);
	u64 time_ns;

	if (tenant && !tenant->exact)
		tenant->depth++;
	time_ns = emit_evict(call, result, tenant ? tenant->depth : GRTRACE_UNKNOWN);
	/* It may have waited for the driver's lock while a restoration ended. */
	if (tenant && (call->flag || tenant->depth == 1) && !tenant->since_ns) {
		tenant->since_ns = time_ns;
		tenant->trigger = call->trigger;
		tenant->tally = grtrace_kfd_eviction_begin(tenant->owner.pid, call->about.process,
							   call->trigger);
	}
}

static void restore_leave(struct kfd_call *call, unsigned long result)
{
	struct kfd_tenant *tenant = get_tenant(call);
	struct grtrace_kfd_record *record = kfd_record(call, &call->about, result);

	/* Whether the driver counts a failed one depends on where it failed. */
	if (tenant && !tenant->exact && (int)result) {
		tenant->depth = 0;
		kfd_tenant_end_eviction(tenant);
	}
	if (tenant && tenant->exact)
		record->depth = tenant->depth;
	else if (tenant && tenant->depth)
		record->depth = --tenant->depth;
	if (tenant && tenant->since_ns) {
		record->trigger = tenant->trigger;
		if (!record->depth) {
			record->evicted_ns = max_t(s64, record->time_ns - tenant->since_ns, 0);
			kfd_tenant_end_eviction(tenant);
		}
	}
	grtrace_kfd_emit(GRTRACE_KFD_RESTORE, record);
}

#define CAUSE_HOOK(trigger, handler)                                                 \
	KFD_CALL_CAUSE, 0, GRTRACE_KFD_TRIGGER_##trigger, handler, kfd_just_enclose, \
		.only_without = NOTICE

/* clang-format off */
const struct kfd_hook kfd_eviction_hooks[] = {
	{ { "amdkfd_fence_check_mm" }, .flags = KFD_HOOK_OPTIONAL, .leave = pick_leave },
	{ { "kgd2kfd_schedule_evict_and_restore_process" }, .enter = request_enter },
	{ { "kfd_process_evict_queues" },
	  KFD_CALL_EVICTION, 0, GRTRACE_KFD_EVICT, process_enter, process_leave },
	{ { "kfd_process_restore_queues" },
	  KFD_CALL_EVICTION, 0, GRTRACE_KFD_RESTORE, process_enter, process_leave },
	{ { NOTICE },
	  KFD_CALL_OTHER, KFD_HOOK_INNER, GRTRACE_KFD_EVICT, notice_enter, .only_with = NOTICE },
	{ { "kfd_smi_event_queue_restore" },
	  KFD_CALL_OTHER, KFD_HOOK_INNER, GRTRACE_KFD_RESTORE, notice_enter, .only_with = NOTICE },
	{ { "evict_process_worker" }, CAUSE_HOOK(TTM, cause_enter) },
	{ { "kfd_suspend_all_processes" }, CAUSE_HOOK(SUSPEND, cause_enter) },
	{ { "amdgpu_amdkfd_evict_userptr" }, CAUSE_HOOK(USERPTR, cause_enter) },
	{ { "kgd2kfd_quiesce_mm" }, CAUSE_HOOK(UNKNOWN, quiesce_enter) },
	{ { "kfd_lookup_process_by_mm" }, .leave = lookup_leave, .only_without = NOTICE },
	{ { "kfd_dqm_evict_pasid", "kfd_process_vm_fault" },
	  KFD_CALL_EVICTION, KFD_HOOK_OPTIONAL, false, fault_enter, kfd_just_enclose },
	{ { "kfd_evict_process_device" },
	  KFD_CALL_EVICTION, KFD_HOOK_OPTIONAL, true, fault_enter, kfd_just_enclose },
	{ { "evict_process_queues_cpsch", "evict_process_queues_nocpsch" },
	  .enter = device_enter, .leave = evict_leave },
	{ { "restore_process_queues_cpsch", "restore_process_queues_nocpsch" },
	  .enter = device_enter, .leave = restore_leave },
	{},
};
/* clang-format on */
