// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/instance_lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/names.h"

#define STATE_DIR "/run/grtrace"
#define NAME_PREFIX "grtrace-"
#define NEW_FILE "new"

static const char *const kinds[] = { "run", "live", "stopped", NULL };
static const char *const roles[] = { "recording", "flight", "triggers", NULL };
static int state_fd = -1;
static int lock_depth;

static int fail_state(int err)
{
	return grtrace_fail(err, "cannot keep state in " STATE_DIR ": %s; make /run writable",
			    strerror(err));
}

bool grtrace_state_exists(void)
{
	return !access(STATE_DIR, F_OK);
}

int grtrace_state_lock(void)
{
	if (state_fd < 0) {
		if (mkdir(STATE_DIR, 0700) && errno != EEXIST)
			return fail_state(errno);
		state_fd = open(STATE_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	if (state_fd < 0 || flock(state_fd, LOCK_EX))
		return fail_state(errno);
	lock_depth++;
	return 0;
}

void grtrace_state_unlock(void)
{
	if (!--lock_depth)
		flock(state_fd, LOCK_UN);
}

/* tracefs_instance_exists() searches for tracefs anew, and may mount it. */
static bool instance_exists(const char *name)
{
	return grtrace_file_exists("%s/instances/%s", tracefs_tracing_dir(), name) ||
	       grtrace_file_exists("%s/instances/%s" GRTRACE_SCHED_SUFFIX, tracefs_tracing_dir(),
				   name);
}

int grtrace_instance_lock_new(struct grtrace_instance_lock *lock)
{
	int fd = -1;

	*lock = (struct grtrace_instance_lock){ .kind = GRTRACE_INSTANCE_RUN };
	/* A process in another pid namespace may have our number. */
	for (long number = getpid(); fd < 0; number++) {
		snprintf(lock->name, sizeof(lock->name), NAME_PREFIX "%ld", number);
		if (instance_exists(lock->name))
			continue;
		fd = openat(state_fd, lock->name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd < 0 && errno != EEXIST)
			return fail_state(errno);
	}
	flock(fd, LOCK_EX);
	return fd;
}

int grtrace_instance_lock_save(const struct grtrace_instance_lock *lock)
{
	char text[sizeof(lock->note) + 16];
	int err;

	snprintf(text, sizeof(text), "%s %s\n", kinds[lock->kind], lock->note);
	err = grtrace_file_write(state_fd, lock->name, text);
	return err ? fail_state(-err) : 0;
}

struct role_file {
	char name[GRTRACE_INSTANCE_NAME_MAX + 8];
};

static struct role_file role_file_of(const struct grtrace_instance_lock *lock)
{
	struct role_file file;

	snprintf(file.name, sizeof(file.name), "role-%s", lock->name);
	return file;
}

int grtrace_instance_role_save(const struct grtrace_instance_lock *lock,
			       enum grtrace_instance_role role, const char *detail)
{
	char text[PATH_MAX + 16];
	int err = grtrace_state_lock();

	if (err)
		return err;
	snprintf(text, sizeof(text), "%s %s\n", roles[role], detail);
	err = grtrace_state_write(role_file_of(lock).name, text);
	grtrace_state_unlock();
	return err;
}

enum grtrace_instance_role grtrace_instance_role_load(const struct grtrace_instance_lock *lock,
						      char detail[PATH_MAX])
{
	char text[PATH_MAX + 16], *rest = text;
	int role;

	grtrace_state_read(role_file_of(lock).name, text, sizeof(text));
	role = grtrace_value_of(roles, strsep(&rest, " "));
	snprintf(detail, PATH_MAX, "%.*s", PATH_MAX - 1, rest ? rest : "");
	return role < 0 ? GRTRACE_ROLE_RECORDING : role;
}

void grtrace_instance_lock_drop(const struct grtrace_instance_lock *lock)
{
	unlinkat(state_fd, role_file_of(lock).name, 0);
	unlinkat(state_fd, lock->name, 0);
}

static bool load(const char *name, struct grtrace_instance_lock *lock)
{
	char text[sizeof(lock->note)], *note = text;
	int fd, kind;

	if (!grtrace_starts(name, NAME_PREFIX) || strlen(name) >= sizeof(lock->name))
		return false;
	fd = openat(state_fd, name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	*lock = (struct grtrace_instance_lock){ .held = flock(fd, LOCK_EX | LOCK_NB) };
	close(fd);
	strcpy(lock->name, name);
	grtrace_file_read(state_fd, name, text, sizeof(text));
	kind = grtrace_value_of(kinds, strsep(&note, " "));
	lock->kind = kind < 0 ? GRTRACE_INSTANCE_RUN : kind;
	strcpy(lock->note, note ? note : "");
	return true;
}

bool grtrace_instance_locks_walk(bool (*fn)(const struct grtrace_instance_lock *lock, void *data),
				 void *data)
{
	DIR *dir = opendir(STATE_DIR);
	const struct dirent *entry;
	struct grtrace_instance_lock lock;
	bool found = false;

	if (!dir)
		return false;
	while (!found && (entry = readdir(dir)))
		found = load(entry->d_name, &lock) && fn(&lock, data);
	closedir(dir);
	return found;
}

static bool is_tracing(const struct grtrace_instance_lock *lock, void *data)
{
	return grtrace_instance_lock_is_tracing(lock);
}

bool grtrace_instance_locks_tracing(void)
{
	return grtrace_instance_locks_walk(is_tracing, NULL);
}

int grtrace_state_write(const char *name, const char *text)
{
	int err;

	if (!*text)
		return unlinkat(state_fd, name, 0) && errno != ENOENT ? fail_state(errno) : 0;
	err = grtrace_file_write(state_fd, NEW_FILE, text);
	if (!err && renameat(state_fd, NEW_FILE, state_fd, name))
		err = -errno;
	return err ? fail_state(-err) : 0;
}

int grtrace_state_read(const char *name, char *text, size_t size)
{
	return grtrace_file_read(state_fd, name, text, size);
}
