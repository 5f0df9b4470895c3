// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kfd/fallback.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <tracefs.h>

#include "common/file.h"
#include "common/kprobes.h"
#include "common/log.h"
#include "common/macros.h"
#include "tracefs-setup/kernel/btf.h"
#include "tracefs-setup/kernel/driver_btf.h"
#include "tracefs-setup/kernel/modules.h"

#define DRIVER "amdgpu"
#define MAX_CALLS "256"
#define ARGUMENTS_MAX 512
/* From Linux 6.0. Its caller's own arguments differ between the kernel's driver and AMD's. */
#define NOTICE "kfd_smi_event_queue_eviction"
/* Newer drivers pass a pointer where older ones pass a pid. */
#define IS_PID "pid <= 4194304"

/* The offsets are those of the ioctls' structures, which never change. */
static const struct call {
	const char *name;
	const char *function;
	/* The argument that is the driver's process. */
	int process;
	const char *fields;
	/* For the return probe. Before 6.9 that cannot see the arguments. */
	const char *results;
} calls[] = {
	{ GRTRACE_KPROBE_CREATE, "kfd_ioctl_create_queue", 2,
	  "ring_base=+0($arg3):x64 write_ptr=+8($arg3):x64 read_ptr=+16($arg3):x64 ring_size=+32($arg3):u32 gpu_id=+36($arg3):s32 ioctl_type=+40($arg3):u32 percentage=+44($arg3):u8 priority=+48($arg3):s32",
	  "queue_id=+52($arg3):s32" },
	{ GRTRACE_KPROBE_UPDATE, "kfd_ioctl_update_queue", 2,
	  "ring_base=+0($arg3):x64 queue_id=+8($arg3):s32 ring_size=+12($arg3):u32 percentage=+16($arg3):u8 priority=+20($arg3):s32",
	  "" },
	{ GRTRACE_KPROBE_DESTROY, "kfd_ioctl_destroy_queue", 2, "queue_id=+0($arg3):s32", "" },
	{ GRTRACE_KPROBE_EVICT, "kfd_process_evict_queues", 1, "", "" },
	{ GRTRACE_KPROBE_RESTORE, "kfd_process_restore_queues", 1, "", "" },
	{ GRTRACE_KPROBE_EXIT, "kfd_process_dequeue_from_all_devices", 1, "", NULL },
};

/*
 * The function tracer takes every static copy of a name, which a kprobe event does not. It is one
 * expression because each costs a pass over all of the kernel's functions, which takes seconds.
 */
#define OR "\\|"
/* clang-format off */
#define FUNCTIONS									\
	"allocate_.*mqd" OR "init_mqd.*" OR "update_mqd.*" OR ".*load_mqd.*" OR		\
	".*destroy.*_mqd.*" OR ".*free_mqd.*" OR "pm_send_runlist" OR			\
	"pm_send_unmap_queue" OR "add_queue_mes.*" OR "remove_queue_mes.*" OR		\
	"amdgpu_gfx_.*able_kcq" OR "kernel_queue_.*init"
/* clang-format on */

struct probing {
	struct grtrace_capture *capture;
	char group[GRTRACE_INSTANCE_NAME_MAX];
	bool has_offsets;
	struct grtrace_offsets offsets;
};

static void name_group(char *group, const char *instance_name)
{
	snprintf(group, GRTRACE_INSTANCE_NAME_MAX, "%s", instance_name);
	for (char *dash = strchr(group, '-'); dash; dash = strchr(dash, '-'))
		*dash = '_';
}

static bool add_probe(struct probing *probing, const char *name, bool on_return,
		      const char *function, const char *fields, const char *filter)
{
	const char *suffix = on_return ? GRTRACE_KPROBE_DONE : "";
	char pattern[128], definition[ARGUMENTS_MAX + 256];
	struct grtrace_event_choice selection = { pattern, filter };

	snprintf(pattern, sizeof(pattern), "%s:" GRTRACE_KPROBE_PREFIX "%s%s", probing->group, name,
		 suffix);
	/* libtracefs 1.6 garbles a return probe that has a number of calls. */
	snprintf(definition, sizeof(definition),
		 "%s:%s/" GRTRACE_KPROBE_PREFIX "%s%s " DRIVER ":%s %s",
		 on_return ? "r" MAX_CALLS : "p", probing->group, name, suffix, function, fields);
	return tracefs_instance_file_append(NULL, "dynamic_events", definition) > 0 &&
	       !grtrace_events_select(&probing->capture->events, probing->capture->instance,
				      &selection, GRTRACE_LEVEL_AS_SET);
}

static bool add_call(struct probing *probing, const struct call *call)
{
	const struct grtrace_offsets *offsets = &probing->offsets;
	char fields[ARGUMENTS_MAX], pid[64] = "";

	if (probing->has_offsets && offsets->task_tgid >= 0)
		snprintf(pid, sizeof(pid), "pid=+%d(+%d($arg%d)):s32", offsets->task_tgid,
			 offsets->of[GRTRACE_MEMBER_process_thread], call->process);
	snprintf(fields, sizeof(fields), "process=$arg%d:x32 %s %s", call->process, pid,
		 call->fields);
	if (!add_probe(probing, call->name, false, call->function, fields, NULL))
		return false;
	if (!call->results)
		return true;
	snprintf(fields, sizeof(fields), "status=$retval:s32 %s", call->results);
	return add_probe(probing, call->name, true, call->function, fields, NULL) ||
	       add_probe(probing, call->name, true, call->function, "status=$retval:s32", NULL);
}

static void add_details(struct probing *probing)
{
	const int *of = probing->offsets.of;
	char fields[ARGUMENTS_MAX];

	add_probe(probing, GRTRACE_KPROBE_TRIGGER, false, NOTICE, "driver_trigger=$arg3:u32", NULL);
	if (!probing->has_offsets) {
		add_probe(probing, GRTRACE_KPROBE_OWNER, false, NOTICE, "pid=$arg2:u64", IS_PID);
		return;
	}
	if (of[GRTRACE_MEMBER_queue_id] < 0 || of[GRTRACE_MEMBER_queue_mqd_addr] < 0 ||
	    of[GRTRACE_MEMBER_queue_doorbell] < 0)
		return;
	snprintf(fields, sizeof(fields),
		 "queue_id=+%d($arg1):s32 mqd_addr=+%d($arg1):x64 doorbell=+%d($arg1):s32",
		 of[GRTRACE_MEMBER_queue_id], of[GRTRACE_MEMBER_queue_mqd_addr],
		 of[GRTRACE_MEMBER_queue_doorbell]);
	add_probe(probing, GRTRACE_KPROBE_QUEUE, false, "kfd_procfs_add_queue", fields, NULL);
}

static bool trace_functions(struct tracefs_instance *instance, bool with_calls)
{
	char enabled[8], wanted[1024] = "^\\(" FUNCTIONS;
	size_t used = strlen(wanted);

	grtrace_file_read(AT_FDCWD, "/proc/sys/kernel/ftrace_enabled", enabled, sizeof(enabled));
	if (enabled[0] != '1')
		return false;
	for (size_t i = 0; with_calls && i < ARRAY_SIZE(calls); i++)
		used += snprintf(wanted + used, sizeof(wanted) - used, OR "%s", calls[i].function);
	snprintf(wanted + used, sizeof(wanted) - used, "\\)$");
	/* With no match at all it would take everything. */
	return !tracefs_function_filter(instance, wanted, DRIVER, 0) &&
	       !tracefs_tracer_set(instance, TRACEFS_TRACER_FUNCTION);
}

int grtrace_fallback_enable(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	struct probing probing = { .capture = capture };
	struct grtrace_driver_btf own;
	bool has_kprobes;

	if (!grtrace_module_loaded(DRIVER)) {
		grtrace_warn("amdgpu is not loaded either, so nothing of KFD is recorded");
		return 0;
	}
	if (config->btf || grtrace_driver_btf_get(DRIVER, &own)) {
		int err =
			grtrace_btf_resolve(&probing.offsets, config->btf ? config->btf : own.path);

		if (err && config->btf)
			return err;
		probing.has_offsets = !err;
	}
	name_group(probing.group, capture->lock.name);
	has_kprobes = add_call(&probing, &calls[0]);
	for (size_t i = 1; has_kprobes && i < ARRAY_SIZE(calls); i++)
		add_call(&probing, &calls[i]);
	if (has_kprobes)
		add_details(&probing);
	/* An instance has only one tracer. */
	if (!capture->graph)
		capture->functions |= trace_functions(capture->instance, !has_kprobes);
	if (has_kprobes)
		grtrace_warn(
			"recording KFD through kprobe events instead: queues and evictions, but no MQD's contents");
	else if (capture->functions)
		grtrace_warn(
			"recording KFD through function tracing instead: when things happened, but no addresses or results");
	else if (capture->graph)
		grtrace_warn(
			"this kernel allows no kprobe events, so of KFD only the existing queues are recorded; leave out --graph to record more");
	else
		grtrace_warn(
			"this kernel allows neither kprobe events nor function tracing, so of KFD only the existing queues are recorded");
	return 0;
}

void grtrace_fallback_remove(const char *instance_name)
{
	char group[GRTRACE_INSTANCE_NAME_MAX];
	struct tracefs_dynevent **probes;

	name_group(group, instance_name);
	if (!grtrace_file_exists("%s/events/%s", tracefs_tracing_dir(), group))
		return;
	probes = tracefs_dynevent_get_all(TRACEFS_DYNEVENT_KPROBE | TRACEFS_DYNEVENT_KRETPROBE,
					  group);
	for (struct tracefs_dynevent **probe = probes; probe && *probe; probe++)
		tracefs_dynevent_destroy(*probe, false);
	tracefs_dynevent_list_free(probes);
}
