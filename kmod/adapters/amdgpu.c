// SPDX-License-Identifier: GPL-2.0
/*
 * What the scheduler does not see of amdgpu: interrupts, resets and VM faults. Its jobs are the
 * bridge's, and nothing here makes one.
 *
 * Resets and faults are told by calls and their results, so they need no offsets; those add the
 * device, the job, the address and the process. There is no lock. The two tables hold single words
 * that are never followed, and a place that is taken over costs only a detail.
 */
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/ptrace.h>

#include "fence.h"
#include "grtrace_layout.h"

/* After the hardware's rings comes one to which the driver passes interrupts, to handle later. */
#define SOFT_RING 3
#define TABLE_BITS 8

/* clang-format off */
enum {
	DEVICE, FIRST_IH, SECOND_IH, RESETS, IV_IH, IV_CLIENT, IV_SOURCE, IV_PASID, IV_DATA,
	JOB_SCHED, JOB_FENCES, FINISHED, RING_SCHED, RING_ADEV, TASK_TGID,
};
/* clang-format on */

#define MEMBER(path, size)       \
	{                        \
		path, size, true \
	}

static struct grtrace_member members[] = {
	[DEVICE] = MEMBER("amdgpu_device.dev", sizeof(void *)),
	[FIRST_IH] = MEMBER("amdgpu_device.irq.ih", 0),
	[SECOND_IH] = MEMBER("amdgpu_device.irq.ih1", 0),
	[RESETS] = MEMBER("amdgpu_device.gpu_reset_counter", sizeof(int)),
	[IV_IH] = MEMBER("amdgpu_iv_entry.ih", sizeof(void *)),
	[IV_CLIENT] = MEMBER("amdgpu_iv_entry.client_id", sizeof(u32)),
	[IV_SOURCE] = MEMBER("amdgpu_iv_entry.src_id", sizeof(u32)),
	[IV_PASID] = MEMBER("amdgpu_iv_entry.pasid", sizeof(u32)),
	[IV_DATA] = MEMBER("amdgpu_iv_entry.src_data", 0),
	/* From BTF too, because AMD's own scheduler differs from the kernel's headers. */
	[JOB_SCHED] = MEMBER("drm_sched_job.sched", sizeof(void *)),
	[JOB_FENCES] = MEMBER("drm_sched_job.s_fence", sizeof(void *)),
	[FINISHED] = MEMBER("drm_sched_fence.finished", sizeof(struct dma_fence)),
	[RING_SCHED] = MEMBER("amdgpu_ring.sched", 0),
	[RING_ADEV] = MEMBER("amdgpu_ring.adev", sizeof(void *)),
	[TASK_TGID] = MEMBER("amdgpu_task_info.tgid", sizeof(pid_t)),
};

static struct grtrace_adapter adapter;
static struct grtrace_layout layout = { &adapter, members, ARRAY_SIZE(members) };

/* A call that may turn out to be a fault or a reset. */
struct call {
	struct grtrace_incident incident;
	const void *adev;
	u32 pasid;
	/* The device's count of resets on entry, if that is known. */
	bool counted;
	int resets;
};

static void name_device(char name[GRTRACE_DEVICE_LEN], const void *adev)
{
	grtrace_peek_device(name, grtrace_layout_follow(&layout, adev, DEVICE));
}

static struct call *begin(struct kretprobe_instance *instance, enum grtrace_error_kind kind,
			  const void *adev)
{
	struct call *call = (struct call *)instance->data;

	*call = (struct call){
		.incident = { .kind = kind, .pid = GRTRACE_UNKNOWN, .address = GRTRACE_UNKNOWN },
		.adev = adev,
	};
	return call;
}

static void report(struct call *call)
{
	name_device(call->incident.device, call->adev);
	grtrace_incident(&call->incident);
}

static const void *argument(struct pt_regs *regs, unsigned int position)
{
	return (const void *)regs_get_kernel_argument(regs, position);
}

/* @index counts the device's interrupt rings, which lie side by side in it. */
static void on_interrupt(void *data, unsigned int index, const void *entry)
{
	int first = grtrace_layout_find(&layout, FIRST_IH);
	int second = grtrace_layout_find(&layout, SECOND_IH);
	char device[GRTRACE_DEVICE_LEN] = "";
	u32 client, source;
	const u8 *ih;

	if (!grtrace_level_reaches(GRTRACE_LEVEL_VERBOSE) || index == SOFT_RING ||
	    !grtrace_layout_read(&layout, entry, IV_CLIENT, client) ||
	    !grtrace_layout_read(&layout, entry, IV_SOURCE, source))
		return;
	ih = grtrace_layout_follow(&layout, entry, IV_IH);
	if (ih && first >= 0 && second > first)
		name_device(device, ih - first - (size_t)index * (second - first));
	grtrace_device_irq(device, client << 8 | source);
}

/*
 * The processes of address spaces, as PASID << 32 | pid. The driver looks one up for its own log,
 * at the first faults of a burst only, and we remember the answer until the PASID is freed.
 */
static atomic64_t owners[1 << TABLE_BITS];

static atomic64_t *owner_of(u32 pasid)
{
	return &owners[pasid % ARRAY_SIZE(owners)];
}

static int on_owner_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(u32 *)instance->data = regs_get_kernel_argument(regs, 1);
	return 0;
}

/* The result comes with a reference, which the caller has yet to drop. */
static int on_owner_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	u32 pasid = *(u32 *)instance->data, pid;

	if (!grtrace_layout_read(&layout, (void *)regs_return_value(regs), TASK_TGID, pid))
		pid = 0;
	atomic64_set(owner_of(pasid), (u64)pasid << 32 | pid);
	return 0;
}

static void on_pasid_freed(void *data, unsigned int pasid)
{
	atomic64_set(owner_of(pasid), 0);
}

/* @high_bits of the page's number are in the entry's second word; before Vega it has none of it. */
static int on_fault_call(struct kretprobe_instance *instance, struct pt_regs *regs, u32 high_bits)
{
	struct call *call = begin(instance, GRTRACE_ERROR_FAULT, argument(regs, 0));
	const void *entry = argument(regs, 2);
	u32 words[2];

	if (!grtrace_layout_read(&layout, entry, IV_PASID, call->pasid))
		call->pasid = 0;
	if (high_bits && grtrace_layout_read(&layout, entry, IV_DATA, words))
		call->incident.address =
			((u64)(words[1] & GENMASK(high_bits - 1, 0)) << 32 | words[0]) << 12;
	return 0;
}

static int on_fault_v6(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return on_fault_call(instance, regs, 0);
}

static int on_fault_v9(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return on_fault_call(instance, regs, 4);
}

static int on_fault_v12_1(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return on_fault_call(instance, regs, 13);
}

/* The handler gives 1 for a fault that is only paging: one that it mends, drops or passes on. */
static int on_fault_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (struct call *)instance->data;
	u64 owner = atomic64_read(owner_of(call->pasid));

	if ((int)regs_return_value(regs))
		return 0;
	if (call->pasid && owner >> 32 == call->pasid && (s32)owner > 0)
		call->incident.pid = (s32)owner;
	call->incident.status = -EFAULT;
	report(call);
	return 0;
}

/* By hash, the threads whose timeout handler has led to a full reset, which is reported itself. */
static pid_t escalated[1 << TABLE_BITS];

static pid_t *escalation(void)
{
	return &escalated[hash_32(current->pid, TABLE_BITS)];
}

/* The job may be freed before the call returns, so it is looked up now. */
static void begin_reset(struct kretprobe_instance *instance, const void *adev, const void *job)
{
	struct call *call = begin(instance, GRTRACE_ERROR_RESET, adev);
	const void *fences = grtrace_layout_follow(&layout, job, JOB_FENCES);
	struct dma_fence finished;

	if (grtrace_layout_read(&layout, fences, FINISHED, finished))
		grtrace_incident_blame(&call->incident, grtrace_fence_key(&finished));
	call->counted = grtrace_layout_read(&layout, adev, RESETS, call->resets);
}

static bool count_has_risen(const struct call *call)
{
	int resets;

	return call->counted && grtrace_layout_read(&layout, call->adev, RESETS, resets) &&
	       resets != call->resets;
}

/* An amdgpu_job, which may be NULL here, begins with its drm_sched_job. */
static int on_recover_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	begin_reset(instance, argument(regs, 0), argument(regs, 1));
	return 0;
}

/* It also gives 0 when it leaves the reset to one that is under way, and then counts none. */
static int on_recover_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (struct call *)instance->data;

	WRITE_ONCE(*escalation(), current->pid);
	call->incident.status = regs_return_value(regs);
	if (call->incident.status || !call->counted || count_has_risen(call))
		report(call);
	return 0;
}

/* Killing the job's waves and resetting its ring have no function in common, but both count. */
static int on_timeout_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const void *job = argument(regs, 0);
	const u8 *sched = grtrace_layout_follow(&layout, job, JOB_SCHED);
	int offset = grtrace_layout_find(&layout, RING_SCHED);

	if (!sched || offset < 0)
		return 1;
	cmpxchg(escalation(), current->pid, 0);
	begin_reset(instance, grtrace_layout_follow(&layout, sched - offset, RING_ADEV), job);
	return 0;
}

static int on_timeout_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = (struct call *)instance->data;

	if (READ_ONCE(*escalation()) != current->pid && count_has_risen(call))
		report(call);
	return 0;
}

#define AROUND(name, entry, done, ...)                                          \
	{                                                                       \
		.function = name, .on_call = entry, .on_return = done,          \
		.call_size = sizeof(struct call), .optional = true, __VA_ARGS__ \
	}
/* A driver has those of the chips that it was built for. */
#define FAULT(version, entry) \
	AROUND("gmc_" version "_process_interrupt", entry, on_fault_return, .often_absent = true)

/* All are optional: an adapter that fails is taken to leave its driver's jobs untraced. */
static struct grtrace_hook hooks[] = {
	{ .tracepoint = { GRTRACE_PRIVATE("amdgpu_iv") }, .probe = on_interrupt, .optional = true },
	{ .tracepoint = { GRTRACE_PRIVATE("amdgpu_pasid_freed") },
	  .probe = on_pasid_freed,
	  .optional = true },
	AROUND("amdgpu_vm_get_task_info_pasid", on_owner_call, on_owner_return,
	       .often_absent = true),
	FAULT("v6_0", on_fault_v6),
	FAULT("v7_0", on_fault_v6),
	FAULT("v8_0", on_fault_v6),
	AROUND("gmc_v9_0_process_interrupt", on_fault_v9, on_fault_return),
	FAULT("v10_0", on_fault_v9),
	FAULT("v11_0", on_fault_v9),
	FAULT("v12_0", on_fault_v9),
	FAULT("v12_1", on_fault_v12_1),
	AROUND("amdgpu_device_gpu_recover", on_recover_call, on_recover_return),
	AROUND("amdgpu_job_timedout", on_timeout_call, on_timeout_return),
};

/* PASIDs may have changed hands while we were not looking. */
static int attach(const struct module *driver, const char **missing)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(owners); i++)
		atomic64_set(&owners[i], 0);
	return 0;
}

static struct grtrace_adapter adapter = {
	.name = "amdgpu",
	.driver = "amdgpu",
	.hooks = hooks,
	.nr_hooks = ARRAY_SIZE(hooks),
	.attach = attach,
};

static int __init amdgpu_adapter_init(void)
{
	grtrace_layout_register(&layout);
	return 0;
}

static void __exit amdgpu_adapter_exit(void)
{
	grtrace_layout_unregister(&layout);
}

module_init(amdgpu_adapter_init);
module_exit(amdgpu_adapter_exit);

MODULE_DESCRIPTION("grtrace adapter for amdgpu's interrupts, resets and faults");
MODULE_LICENSE("GPL");
