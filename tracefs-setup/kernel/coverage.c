// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/coverage.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <tracefs.h>

#include "common/array.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/instance_lock.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/mount.h"

void grtrace_coverage_find(struct grtrace_coverage *coverage)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);
	glob_t queues = { 0 };

	glob("/sys/class/kfd/kfd/proc/*/{,context_*/}queues/*", GLOB_NOSORT | GLOB_BRACE, NULL,
	     &queues);
	*coverage = (struct grtrace_coverage){ .kfd_queues = (int64_t)queues.gl_pathc,
					       .has_nvidia = grtrace_module_loaded("nvidia") };
	globfree(&queues);
	for (const struct grtrace_adapter_state *state = states; state < states + count; state++) {
		size_t used = strlen(coverage->untraced);

		if (grtrace_adapter_blind(state))
			snprintf(coverage->untraced + used, sizeof(coverage->untraced) - used,
				 "%s%s", coverage->nr_untraced++ ? ", " : "", state->driver);
	}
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
	if (grtrace_mount_use() || grtrace_state_lock())
		return;
	listeners->known = !add_listener(listeners, NULL, "") && !add_instances(listeners);
	grtrace_state_unlock();
}
