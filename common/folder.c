// SPDX-License-Identifier: GPL-2.0
#include "common/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/names.h"
#include "common/private.h"

#define RANDOM_CHARS 6
#define MOST_TRIES 100
/* Deeper than any folder of ours. It bounds the stack. */
#define MOST_DEPTH 16
#define PROBE ".grtrace-probe"

/* NFS and FAT may give what we make to another user. A new file shows to whom. */
static bool is_ours(int fd)
{
	struct stat folder, file;
	bool same;
	int probe;

	if (fstat(fd, &folder))
		return false;
	if (folder.st_uid == geteuid())
		return true;
	probe = openat(fd, PROBE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (probe < 0)
		return false;
	same = !fstat(probe, &file) && file.st_uid == folder.st_uid;
	close(probe);
	unlinkat(fd, PROBE, 0);
	return same;
}

int grtrace_folder_make(int parent_fd, const char *name)
{
	/* With a umask that takes our own rights away, we could not use it. */
	mode_t mask = umask(0);
	int fd, err = mkdirat(parent_fd, name, GRTRACE_PRIVATE_FOLDER) ? -errno : 0;

	umask(mask);
	if (err)
		return err;
	fd = openat(parent_fd, name, GRTRACE_FOLDER_FLAGS);
	if (fd >= 0 && is_ours(fd) && grtrace_folder_has_only(fd, NULL))
		return fd;
	err = fd < 0 ? -errno : -EEXIST;
	if (fd >= 0)
		close(fd);
	unlinkat(parent_fd, name, AT_REMOVEDIR);
	return err;
}

int grtrace_folder_make_private(int parent_fd, const char *prefix, char name[NAME_MAX + 1])
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
	int fd = -EEXIST;
	char *tail;

	if (strlen(prefix) + RANDOM_CHARS > NAME_MAX)
		return -ENAMETOOLONG;
	tail = stpcpy(name, prefix);
	tail[RANDOM_CHARS] = '\0';
	for (int tries = 0; fd == -EEXIST && tries < MOST_TRIES; tries++) {
		if (getrandom(tail, RANDOM_CHARS, 0) < 0)
			return -errno;
		for (int i = 0; i < RANDOM_CHARS; i++)
			tail[i] = letters[(unsigned char)tail[i] % (sizeof(letters) - 1)];
		fd = grtrace_folder_make(parent_fd, name);
	}
	return fd;
}

static bool is_dots(const char *name)
{
	return !strcmp(name, ".") || !strcmp(name, "..");
}

bool grtrace_folder_has_only(int fd, const char *prefix)
{
	int own_fd = openat(fd, ".", GRTRACE_FOLDER_FLAGS);
	DIR *dir = own_fd < 0 ? NULL : fdopendir(own_fd);
	const struct dirent *entry;
	bool only = dir;

	while (only && (entry = readdir(dir)))
		only = is_dots(entry->d_name) || (prefix && grtrace_starts(entry->d_name, prefix));
	if (dir)
		closedir(dir);
	else if (own_fd >= 0)
		close(own_fd);
	return only;
}

/* Only system calls, for a signal handler's sake. */
static void empty(int parent_fd, const char *name, int depth)
{
	int fd = depth < MOST_DEPTH ? openat(parent_fd, name, GRTRACE_FOLDER_FLAGS) : -1;
	_Alignas(struct dirent64) char buf[4096];
	const struct dirent64 *entry;
	ssize_t len;

	if (fd < 0)
		return;
	while ((len = getdents64(fd, buf, sizeof(buf))) > 0) {
		for (ssize_t at = 0; at < len; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(buf + at);
			if (is_dots(entry->d_name) || !unlinkat(fd, entry->d_name, 0))
				continue;
			empty(fd, entry->d_name, depth + 1);
			unlinkat(fd, entry->d_name, AT_REMOVEDIR);
		}
	}
	close(fd);
}

void grtrace_folder_remove(int fd, int parent_fd, const char *name)
{
	empty(fd, ".", 0);
	unlinkat(parent_fd, name, AT_REMOVEDIR);
}

int grtrace_folder_sync(int fd, const char *name)
{
	int file = openat(fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	int err = file < 0 || (fsync(file) && errno != EINVAL) ? -errno : 0;

	if (file >= 0)
		close(file);
	return err;
}

int64_t grtrace_folder_free_bytes(int fd)
{
	struct statvfs fs;

	if (fstatvfs(fd, &fs) || !fs.f_blocks)
		return INT64_MAX / 4;
	return (int64_t)(fs.f_bavail * fs.f_frsize);
}
