// SPDX-License-Identifier: GPL-2.0
#include "capture/rocm_log/log_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/draft.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/names.h"

#define MOST_MARGIN_BYTES (INT64_C(1) << 30)
#define MOST_FILES 16384
/* A record's pid is within this many bytes of its start. */
#define HEAD_BYTES 256

struct grtrace_log_file {
	pid_t pid;
	int fd;
	UT_hash_handle hh;
};

void grtrace_logs_remove(int dir_fd)
{
	DIR *dir = fdopendir(openat(dir_fd, ".", GRTRACE_FOLDER_FLAGS));
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir)))
		if (grtrace_starts(entry->d_name, GRTRACE_LOG_NAME))
			unlinkat(dir_fd, entry->d_name, 0);
	closedir(dir);
}

struct old_name {
	char text[NAME_MAX + sizeof(GRTRACE_OLD_SUFFIX)];
};

static struct old_name old_name(const struct grtrace_log_folder *folder)
{
	struct old_name old;

	snprintf(old.text, sizeof(old.text), "%s" GRTRACE_OLD_SUFFIX, folder->dest.name);
	return old;
}

/* Returns 0 or a negative errno. A folder that holds anything but logs is never removed. */
static int park_old(struct grtrace_log_folder *folder)
{
	int dir_fd = folder->dest.dir_fd, err;
	int fd = openat(dir_fd, old_name(folder).text, GRTRACE_FOLDER_FLAGS);
	char name[NAME_MAX + 1];

	if (fd < 0)
		return errno == ENOENT ? 0 : -errno;
	err = grtrace_folder_has_only(fd, GRTRACE_LOG_NAME) ? 0 : -ENOTEMPTY;
	close(fd);
	fd = err ? err : grtrace_folder_make_private(dir_fd, GRTRACE_DRAFT_PREFIX, name);
	if (fd < 0)
		return fd;
	close(fd);
	err = renameat(dir_fd, old_name(folder).text, dir_fd, name) ? -errno : 0;
	if (err)
		unlinkat(dir_fd, name, AT_REMOVEDIR);
	else
		strcpy(folder->parked, name);
	return err;
}

static int move_aside(struct grtrace_log_folder *folder)
{
	const struct grtrace_dest *dest = &folder->dest;
	int err = park_old(folder);

	if (!err && renameat(dest->dir_fd, dest->name, dest->dir_fd, old_name(folder).text))
		err = -errno;
	if (err)
		return grtrace_fail(-err,
				    "cannot move the earlier %s to %s" GRTRACE_OLD_SUFFIX
				    ": %s; choose another folder with --rocm-dir",
				    folder->path, folder->path, strerror(-err));
	folder->replaced = true;
	return 0;
}

static void put_back(const struct grtrace_log_folder *folder)
{
	int dir_fd = folder->dest.dir_fd;

	if (folder->replaced)
		renameat(dir_fd, old_name(folder).text, dir_fd, folder->dest.name);
	if (folder->parked[0])
		renameat(dir_fd, folder->parked, dir_fd, old_name(folder).text);
}

static void drop_parked(const struct grtrace_log_folder *folder)
{
	int fd = folder->parked[0] ?
			 openat(folder->dest.dir_fd, folder->parked, GRTRACE_FOLDER_FLAGS) :
			 -1;

	if (fd < 0)
		return;
	grtrace_logs_remove(fd);
	close(fd);
	unlinkat(folder->dest.dir_fd, folder->parked, AT_REMOVEDIR);
}

int grtrace_log_folder_open(struct grtrace_log_folder *folder, bool replace)
{
	struct grtrace_dest *dest = &folder->dest;
	int err = grtrace_dest_find(dest, folder->path, "--rocm-dir",
				    GRTRACE_DEST_FOLDER | (replace ? GRTRACE_DEST_NOFOLLOW : 0));

	folder->fd = -1;
	if (!err && replace && dest->exists && S_ISDIR(dest->st.st_mode))
		err = move_aside(folder);
	if (err)
		return err;
	folder->fd = grtrace_dest_use_folder(dest, folder->recipient, &folder->made);
	if (folder->fd < 0)
		return folder->fd;
	folder->margin_bytes = MIN(grtrace_folder_free_bytes(folder->fd) / 4, MOST_MARGIN_BYTES);
	folder->most_files = MIN(sysconf(_SC_OPEN_MAX) / 2, MOST_FILES);
	return 0;
}

void grtrace_log_folder_measure(struct grtrace_log_folder *folder, int64_t reserved_bytes)
{
	folder->room_bytes =
		grtrace_folder_free_bytes(folder->fd) - folder->margin_bytes - reserved_bytes;
}

static struct grtrace_log_file *find_file(const struct grtrace_log_folder *folder, pid_t pid)
{
	struct grtrace_log_file *file;

	HASH_FIND_INT(folder->files, &pid, file);
	return file;
}

/* Returns a descriptor, or -1 and errno. */
static int file_for(struct grtrace_log_folder *folder, pid_t pid)
{
	struct grtrace_log_file *file = find_file(folder, pid);
	char name[32] = GRTRACE_LOG_NAME;

	if (!file && HASH_COUNT(folder->files) >= folder->most_files) {
		pid = 0;
		file = find_file(folder, pid);
	}
	if (file)
		return file->fd;
	file = calloc(1, sizeof(*file));
	if (!file)
		return -1;
	if (pid)
		snprintf(name, sizeof(name), GRTRACE_LOG_NAME "_%d", pid);
	file->pid = pid;
	file->fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			  GRTRACE_PRIVATE_FILE);
	if (file->fd < 0) {
		free(file);
		return -1;
	}
	grtrace_private_give(file->fd, folder->path, folder->recipient);
	HASH_ADD_INT(folder->files, pid, file);
	if (file->hh.tbl)
		return file->fd;
	close(file->fd);
	free(file);
	errno = ENOMEM;
	return -1;
}

static int save(struct grtrace_log_folder *folder, pid_t pid, const char *lines, size_t size)
{
	int fd, err;

	if ((int64_t)size > folder->room_bytes)
		return ENOSPC;
	fd = file_for(folder, pid);
	if (fd < 0)
		return errno;
	err = grtrace_write_all(fd, lines, size);
	if (err)
		return -err;
	folder->bytes += (int64_t)size;
	folder->room_bytes -= (int64_t)size;
	return 0;
}

static void save_unless_cut(struct grtrace_log_folder *folder, pid_t pid, const char *lines,
			    size_t size)
{
	if (folder->error || !size)
		return;
	folder->error = save(folder, pid, lines, size);
	if (folder->error)
		grtrace_fail(
			folder->error,
			"the ROCm log is cut short here, and the command goes on: %s; free some disk space, or log less with --rocm-level",
			strerror(folder->error));
}

/* After the time comes "[pid:PID tid:", or in older runtimes "PID: [". Returns 0 if neither. */
static pid_t pid_of_record(const char *line, size_t size)
{
	char head[HEAD_BYTES], *at, *end;
	bool named;
	long pid;

	size = MIN(size, sizeof(head) - 1);
	memcpy(head, line, size);
	head[size] = '\0';
	at = strstr(head, " us: ");
	if (!at)
		return 0;
	at += strlen(" us: ");
	named = grtrace_starts(at, "[pid:");
	pid = strtol(named ? at + strlen("[pid:") : at, &end, 10);
	end += strspn(end, " ");
	if (pid <= 0 || pid > INT_MAX || strncmp(end, named ? "tid" : ": [", 3) != 0)
		return 0;
	return (pid_t)pid;
}

/* A forked process writes to its parent's file, and old runtimes all write to the same. */
void grtrace_log_folder_add(struct grtrace_log_folder *folder, struct grtrace_log_origin *origin,
			    const char *lines, size_t size)
{
	const char *end = lines + size, *unsaved = lines, *next;

	for (const char *line = lines; line < end && !folder->error; line = next) {
		pid_t pid;

		next = memchr(line, '\n', end - line);
		next = next ? next + 1 : end;
		/* Any other line continues a message. */
		if (*line != ':')
			continue;
		pid = pid_of_record(line, next - line);
		if (!pid)
			pid = origin->opener;
		if (pid == origin->latest)
			continue;
		save_unless_cut(folder, origin->latest, unsaved, line - unsaved);
		origin->latest = pid;
		unsaved = line;
	}
	save_unless_cut(folder, origin->latest, unsaved, end - unsaved);
}

unsigned int grtrace_log_folder_close(struct grtrace_log_folder *folder, bool used)
{
	struct grtrace_log_file *file = folder->files, *next;
	unsigned int count = HASH_COUNT(folder->files);

	HASH_CLEAR(hh, folder->files);
	for (; file; file = next) {
		next = file->hh.next;
		/* NFS reports a full disk only on close. */
		if (close(file->fd) && !folder->error)
			folder->error = -grtrace_fail(errno, "cannot write the logs in %s: %s",
						      folder->path, strerror(errno));
		free(file);
	}
	if (folder->made && count)
		grtrace_private_give(folder->fd, folder->path, folder->recipient);
	else if (folder->made)
		unlinkat(folder->dest.dir_fd, folder->dest.name, AT_REMOVEDIR);
	if (used && folder->replaced)
		grtrace_dest_protect(folder->dest.dir_fd, old_name(folder).text);
	if (used)
		drop_parked(folder);
	else
		put_back(folder);
	grtrace_dest_close(&folder->dest);
	if (folder->fd >= 0)
		close(folder->fd);
	return count;
}
