// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/recorders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <tracefs.h>

#include "common/file.h"
#include "tracefs-setup/instance_lock.h"
#include "tracefs-setup/events.h"

struct search {
	const char *except;
	char *phrase;
};

static bool is_capture(const struct grtrace_instance_lock *lock, void *data)
{
	struct search *search = data;

	if (!grtrace_instance_lock_is_tracing(lock) || !strcmp(lock->name, search->except))
		return false;
	snprintf(search->phrase, GRTRACE_RECORDER_MAX, "'grtrace %s' (%s in 'grtrace status')",
		 lock->kind == GRTRACE_INSTANCE_RUN ? "record" : "start", lock->name);
	return true;
}

static bool is_on(const char *instance, const char *file)
{
	char path[PATH_MAX], text[4];

	snprintf(path, sizeof(path), "%s/%s%s/%s", tracefs_tracing_dir(),
		 *instance ? "instances/" : "", instance, file);
	return !grtrace_file_read(AT_FDCWD, path, text, sizeof(text)) && text[0] != '0';
}

/* The top one has an empty name. */
static bool is_recording(struct search *search, const char *instance)
{
	if (!is_on(instance, "events/" GRTRACE_SYSTEM "/enable"))
		return false;
	snprintf(search->phrase, GRTRACE_RECORDER_MAX, "%s%s",
		 *instance ? "the tracefs instance " : "the top buffer of tracefs", instance);
	return is_on(instance, "tracing_on");
}

static bool find_instance(struct search *search)
{
	bool found = is_recording(search, "");
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *dir;

	snprintf(path, sizeof(path), "%s/instances", tracefs_tracing_dir());
	dir = opendir(path);
	while (dir && !found && (entry = readdir(dir))) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			found = is_recording(search, entry->d_name);
	}
	if (dir)
		closedir(dir);
	return found;
}

bool grtrace_recorders_find(const char *except, char phrase[GRTRACE_RECORDER_MAX])
{
	struct search search = { except, phrase };

	return grtrace_instance_locks_walk(is_capture, &search) || find_instance(&search);
}
