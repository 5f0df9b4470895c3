// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/claim.h"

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
static int state_fd = -1;
static int lock_depth;

static int fail_state(int err)
{
	return grtrace_fail(err, "cannot keep state in " STATE_DIR ": %s; make /run writable",
			    strerror(err));
}

bool grtrace_claims_exist(void)
{
	return !access(STATE_DIR, F_OK);
}

int grtrace_claims_lock(void)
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

void grtrace_claims_unlock(void)
{
	if (!--lock_depth)
		flock(state_fd, LOCK_UN);
}

/* tracefs_instance_exists() searches for tracefs anew, and may mount it. */
static bool instance_exists(const char *name)
{
	return grtrace_file_exists("%s/instances/%s", tracefs_tracing_dir(), name);
}

int grtrace_claim_new(struct grtrace_claim *claim)
{
	int fd = -1;

	*claim = (struct grtrace_claim){ .kind = GRTRACE_CLAIM_RUN };
	/* A process in another pid namespace may have our number. */
	for (long number = getpid(); fd < 0; number++) {
		snprintf(claim->name, sizeof(claim->name), NAME_PREFIX "%ld", number);
		if (instance_exists(claim->name))
			continue;
		fd = openat(state_fd, claim->name, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd < 0 && errno != EEXIST)
			return fail_state(errno);
	}
	flock(fd, LOCK_EX);
	return fd;
}

int grtrace_claim_save(const struct grtrace_claim *claim)
{
	char text[sizeof(claim->note) + 16];
	int err;

	snprintf(text, sizeof(text), "%s %s\n", kinds[claim->kind], claim->note);
	err = grtrace_file_write(state_fd, claim->name, text);
	return err ? fail_state(-err) : 0;
}

void grtrace_claim_drop(const struct grtrace_claim *claim)
{
	unlinkat(state_fd, claim->name, 0);
}

static bool load(const char *name, struct grtrace_claim *claim)
{
	char text[sizeof(claim->note)], *note = text;
	int fd, kind;

	if (!grtrace_starts(name, NAME_PREFIX) || strlen(name) >= sizeof(claim->name))
		return false;
	fd = openat(state_fd, name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	*claim = (struct grtrace_claim){ .held = flock(fd, LOCK_EX | LOCK_NB) };
	close(fd);
	strcpy(claim->name, name);
	grtrace_file_read(state_fd, name, text, sizeof(text));
	kind = grtrace_value_of(kinds, strsep(&note, " "));
	claim->kind = kind < 0 ? GRTRACE_CLAIM_RUN : kind;
	strcpy(claim->note, note ? note : "");
	return true;
}

bool grtrace_claims_walk(bool (*fn)(const struct grtrace_claim *claim, void *data), void *data)
{
	DIR *dir = opendir(STATE_DIR);
	const struct dirent *entry;
	struct grtrace_claim claim;
	bool found = false;

	if (!dir)
		return false;
	while (!found && (entry = readdir(dir)))
		found = load(entry->d_name, &claim) && fn(&claim, data);
	closedir(dir);
	return found;
}

static bool is_tracing(const struct grtrace_claim *claim, void *data)
{
	return grtrace_claim_is_tracing(claim);
}

bool grtrace_claims_tracing(void)
{
	return grtrace_claims_walk(is_tracing, NULL);
}

int grtrace_claims_write(const char *name, const char *text)
{
	int err;

	if (!*text)
		return unlinkat(state_fd, name, 0) && errno != ENOENT ? fail_state(errno) : 0;
	err = grtrace_file_write(state_fd, NEW_FILE, text);
	if (!err && renameat(state_fd, NEW_FILE, state_fd, name))
		err = -errno;
	return err ? fail_state(-err) : 0;
}

int grtrace_claims_read(const char *name, char *text, size_t size)
{
	return grtrace_file_read(state_fd, name, text, size);
}
