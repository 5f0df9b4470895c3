// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/coverage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <tracefs.h>

#include "common/array.h"
#include "common/file.h"
#include "common/namespace.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/instance_lock.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/mount.h"

#define KFD "/sys/class/kfd/kfd"

/* Only once, because a private mount lasts as long as the process. */
static int use_tracefs(void)
{
	static int result = 1;

	if (result > 0)
		result = grtrace_mount_use();
	return result;
}

static int add_queue(struct grtrace_coverage *coverage, int64_t pid)
{
	struct grtrace_queue_owner *owner;
	char path[64];

	coverage->kfd_queues++;
	if (coverage->nr_owners && coverage->owners[coverage->nr_owners - 1].pid == pid) {
		coverage->owners[coverage->nr_owners - 1].queues++;
		return 0;
	}
	owner = grtrace_array_add(coverage->owners, coverage->nr_owners);
	if (!owner)
		return grtrace_fail_memory();
	owner->pid = pid;
	owner->queues = 1;
	if (!grtrace_sees_host_pids())
		return 0;
	snprintf(path, sizeof(path), "/proc/%lld/comm", (long long)pid);
	grtrace_file_read(AT_FDCWD, path, owner->comm, sizeof(owner->comm));
	owner->exiting = !grtrace_file_exists("/proc/%lld/exe", (long long)pid) && errno == ENOENT;
	return 0;
}

/* The driver's own list also has the queues that are older than the statistics. */
static int find_queues(struct grtrace_coverage *coverage)
{
	glob_t queues = { 0 };
	int err = 0;

	glob(KFD "/proc/*/{,context_*/}queues/*", GLOB_NOSORT | GLOB_BRACE, NULL, &queues);
	for (size_t i = 0; !err && i < queues.gl_pathc; i++)
		err = add_queue(coverage,
				strtoll(queues.gl_pathv[i] + strlen(KFD "/proc/"), NULL, 10));
	globfree(&queues);
	return err;
}

static bool has_all_hooks(const struct grtrace_adapter_state *states, size_t count,
			  const char *name)
{
	for (const struct grtrace_adapter_state *state = states; state < states + count; state++) {
		if (!strcmp(state->name, name))
			return !strcmp(state->state, "attached") || !strcmp(state->state, "ready");
	}
	return false;
}

/* Only NVIDIA's open driver has this tracepoint, from release 575. */
static bool has_xid_tracepoint(void)
{
	return !use_tracefs() &&
	       grtrace_file_exists("%s/events/nvidia/nvidia_dev_xid", tracefs_tracing_dir());
}

int grtrace_coverage_find(struct grtrace_coverage *coverage)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);

	grtrace_coverage_free(coverage);
	coverage->has_nvidia = grtrace_module_loaded("nvidia");
	coverage->incomplete[GRTRACE_COUNTS_KFD] = grtrace_file_exists(KFD) &&
						   !has_all_hooks(states, count, "kfd");
	coverage->incomplete[GRTRACE_COUNTS_AMDGPU] = grtrace_module_loaded("amdgpu") &&
						      !has_all_hooks(states, count, "amdgpu");
	coverage->incomplete[GRTRACE_COUNTS_XID] =
		coverage->has_nvidia &&
		!(has_all_hooks(states, count, "nvidia") && has_xid_tracepoint());
	for (const struct grtrace_adapter_state *state = states; state < states + count; state++) {
		size_t used = strlen(coverage->untraced);

		if (grtrace_adapter_blind(state))
			snprintf(coverage->untraced + used, sizeof(coverage->untraced) - used,
				 "%s%s", coverage->nr_untraced++ ? ", " : "", state->driver);
	}
	return find_queues(coverage);
}

void grtrace_coverage_free(struct grtrace_coverage *coverage)
{
	free(coverage->owners);
	memset(coverage, 0, sizeof(*coverage));
}

static int add_listener(struct grtrace_listeners *listeners, struct tracefs_instance *instance,
			const char *name)
{
	char *enable = tracefs_instance_file_read(instance, "events/grtrace/enable", NULL);
	bool listens = enable && (*enable == '1' || *enable == 'X');
	struct grtrace_listener *listener;
	struct grtrace_buffer_counts counts;

	free(enable);
	if (!listens)
		return 0;
	listener = grtrace_array_add(listeners->items, listeners->count);
	if (!listener)
		return -ENOMEM;
	counts = grtrace_buffer_count(instance);
	snprintf(listener->instance, sizeof(listener->instance), "%s", name);
	listener->held = counts.unread;
	listener->lost = counts.lost;
	listeners->lost += counts.lost;
	return 0;
}

static int add_instances(struct grtrace_listeners *listeners)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	int err = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/instances", tracefs_tracing_dir());
	dir = opendir(path);
	if (!dir)
		return -errno;
	while (!err && (entry = readdir(dir))) {
		struct tracefs_instance *instance;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		/* It may have gone meanwhile. */
		instance = tracefs_instance_alloc(NULL, entry->d_name);
		if (instance)
			err = add_listener(listeners, instance, entry->d_name);
		tracefs_instance_free(instance);
	}
	closedir(dir);
	return err;
}

void grtrace_listeners_find(struct grtrace_listeners *listeners)
{
	*listeners = (struct grtrace_listeners){ 0 };
	/* An instance cannot be removed while we have one of its files open. */
	if (use_tracefs() || grtrace_state_lock())
		return;
	listeners->known = !add_listener(listeners, NULL, "") && !add_instances(listeners);
	grtrace_state_unlock();
}
