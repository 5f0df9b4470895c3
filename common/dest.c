// SPDX-License-Identifier: GPL-2.0
#include "common/dest.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/folder.h"
#include "common/log.h"

/* As in the kernel. */
#define MOST_LINKS 40
#define PROC_ROOT_INODE 1

struct walk {
	struct grtrace_dest *dest;
	int flags;
	/* What is still to be looked up, from dest->dir_fd. */
	char rest[PATH_MAX];
	int links;
	bool refused;
};

static bool is_ours(uid_t owner)
{
	return !owner || owner == geteuid() || owner == grtrace_recipient_of(NULL).uid;
}

static bool is_planted(const struct stat *st, const struct stat *dir)
{
	return (dir->st_mode & S_ISVTX) && (dir->st_mode & (S_IWGRP | S_IWOTH)) &&
	       !is_ours(st->st_uid) && st->st_uid != dir->st_uid;
}

static bool is_in_proc(int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) && fs.f_type == PROC_SUPER_MAGIC;
}

static int enter(struct grtrace_dest *dest, const char *name, int flags)
{
	int fd = openat(dest->dir_fd, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (fd < 0)
		return -errno;
	grtrace_dest_close(dest);
	dest->dir_fd = fd;
	return 0;
}

/* Passes over slashes and "./". */
static const char *next_name(const char *path)
{
	while (*path == '/' || (*path == '.' && (path[1] == '/' || !path[1])))
		path++;
	return path;
}

static int take_name(struct walk *walk)
{
	const char *name = next_name(walk->rest);
	size_t len = strcspn(name, "/");
	int err = *walk->rest == '/' ? enter(walk->dest, "/", 0) : 0;

	if (len > NAME_MAX)
		return -ENAMETOOLONG;
	snprintf(walk->dest->name, sizeof(walk->dest->name), "%.*s", len ? (int)len : 1,
		 len ? name : ".");
	memmove(walk->rest, name + len, strlen(name + len) + 1);
	return err;
}

/* By descriptor, so that the link that is read is the one whose owner was checked. */
static int put_target_first(struct walk *walk, int link_fd)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(link_fd, "", target, sizeof(target));
	size_t rest_size = strlen(walk->rest) + 1;

	if (len <= 0)
		return len ? -errno : -ENOENT;
	if (++walk->links > MOST_LINKS)
		return -ELOOP;
	if (len + rest_size > sizeof(walk->rest))
		return -ENAMETOOLONG;
	memmove(walk->rest + len, walk->rest, rest_size);
	memcpy(walk->rest, target, len);
	return 0;
}

/* Opens the next name, and not what it links to. Returns a descriptor or a negative errno. */
static int look(struct grtrace_dest *dest, struct stat *dir)
{
	int fd = openat(dest->dir_fd, dest->name, O_PATH | O_NOFOLLOW | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	if (!fstat(fd, &dest->st) && !fstat(dest->dir_fd, dir))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static int descend(struct walk *walk, int flags)
{
	const char *name = next_name(walk->rest);

	memmove(walk->rest, name, strlen(name) + 1);
	return enter(walk->dest, walk->dest->name, flags);
}

/* Returns 1 if the destination is found, 0 to go on, or a negative errno. */
static int follow(struct walk *walk, int link_fd, const struct stat *dir, bool is_last)
{
	struct grtrace_dest *dest = walk->dest;
	bool in_proc = is_in_proc(dest->dir_fd);

	/* In a user namespace /proc/self is nobody's. Other users get the kernel's own rule. */
	if (!in_proc || dir->st_ino != PROC_ROOT_INODE)
		walk->refused = geteuid() ? is_planted(&dest->st, dir) : !is_ours(dest->st.st_uid);
	if (walk->refused)
		return -EACCES;
	if (!in_proc)
		return put_target_first(walk, link_fd);
	/* Only the kernel knows where these lead. */
	if (!is_last)
		return descend(walk, 0);
	dest->is_descriptor = true;
	return fstatat(dest->dir_fd, dest->name, &dest->st, 0) ? -errno : 1;
}

/* Returns as follow() does. */
static int step(struct walk *walk)
{
	struct grtrace_dest *dest = walk->dest;
	int result = take_name(walk), fd;
	bool is_last = !*next_name(walk->rest);
	struct stat dir = { 0 };

	if (result)
		return result;
	if (is_last && *walk->rest && !(walk->flags & GRTRACE_DEST_FOLDER))
		return -EISDIR;
	fd = look(dest, &dir);
	dest->exists = fd >= 0;
	if (fd < 0)
		return fd == -ENOENT && is_last ? 1 : fd;
	if (S_ISLNK(dest->st.st_mode) && !(is_last && (walk->flags & GRTRACE_DEST_NOFOLLOW))) {
		result = follow(walk, fd, &dir, is_last);
	} else if (is_last) {
		dest->is_planted = is_planted(&dest->st, &dir);
		result = 1;
	} else {
		result = descend(walk, O_NOFOLLOW);
	}
	close(fd);
	return result;
}

int grtrace_dest_find(struct grtrace_dest *dest, const char *path, const char *option, int flags)
{
	struct walk walk = { .dest = dest, .flags = flags };
	int result;

	*dest = (struct grtrace_dest){ .path = path, .option = option, .dir_fd = AT_FDCWD };
	if (snprintf(walk.rest, sizeof(walk.rest), "%s", path) >= (int)sizeof(walk.rest))
		result = -ENAMETOOLONG;
	else
		result = *path ? enter(dest, *path == '/' ? "/" : ".", 0) : -ENOENT;
	while (!result)
		result = step(&walk);
	if (result > 0)
		return 0;
	grtrace_dest_close(dest);
	if (!walk.refused)
		return grtrace_dest_fail(dest, -result);
	return grtrace_fail(
		EACCES,
		"cannot write %s: the link '%s' belongs to another user (uid %u), and is not followed; if you trust it, give %s the path that it leads to",
		path, dest->name, dest->st.st_uid, option);
}

int grtrace_dest_open(const struct grtrace_dest *dest, int flags)
{
	int fd = openat(dest->dir_fd, dest->name,
			flags | O_CLOEXEC | O_NOCTTY | (dest->is_descriptor ? 0 : O_NOFOLLOW),
			GRTRACE_PRIVATE_FILE);

	return fd < 0 ? -errno : fd;
}

/* Closing another user's folder would lock the recipient out, and a sticky one is everybody's. */
static void close_to_others(int fd, struct grtrace_recipient recipient)
{
	uid_t user = recipient.uid == (uid_t)-1 ? geteuid() : recipient.uid;
	struct stat st;

	if (!fstat(fd, &st) && st.st_uid == user && !(st.st_mode & S_ISVTX))
		grtrace_private_set_mode(fd);
}

int grtrace_dest_use_folder(const struct grtrace_dest *dest, struct grtrace_recipient recipient,
			    bool *made)
{
	int fd = grtrace_folder_make(dest->dir_fd, dest->name);

	*made = fd >= 0;
	if (fd == -EEXIST)
		fd = grtrace_dest_open(dest, O_RDONLY | O_DIRECTORY);
	if (fd < 0)
		return grtrace_dest_fail(dest, -fd);
	if (grtrace_folder_has_only(fd, NULL)) {
		close_to_others(fd, recipient);
		return fd;
	}
	close(fd);
	return grtrace_fail(ENOTEMPTY, "%s is not empty; choose another folder with %s", dest->path,
			    dest->option);
}

struct grtrace_recipient grtrace_dest_recipient(const struct grtrace_dest *dest)
{
	if (!geteuid() && dest->exists && !dest->is_planted && dest->st.st_uid)
		return (struct grtrace_recipient){ dest->st.st_uid, dest->st.st_gid };
	return grtrace_recipient_of(NULL);
}

void grtrace_dest_protect(int dir_fd, const char *name)
{
	int fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat st;

	if (fd < 0)
		return;
	/* A file with a second name may be anything that someone has linked here. */
	if (!fstat(fd, &st) && (S_ISDIR(st.st_mode) || (S_ISREG(st.st_mode) && st.st_nlink == 1)))
		grtrace_private_set_mode(fd);
	close(fd);
}

void grtrace_dest_inherit(const struct grtrace_dest *dest, int fd)
{
	const struct stat *st = &dest->st;
	mode_t mode = st->st_mode & 0777;

	if (!dest->exists || dest->is_planted)
		return;
	/* Only root can give a file away. Another group is not to get more than everybody had. */
	if (fchown(fd, geteuid() ? (uid_t)-1 : st->st_uid, st->st_gid))
		mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
	fchmod(fd, mode);
}

int grtrace_dest_fail(const struct grtrace_dest *dest, int err)
{
	return grtrace_fail(err, "cannot write %s: %s; %schoose another place with %s", dest->path,
			    strerror(err),
			    err == ENOSPC || err == EDQUOT ? "free some disk space, or " : "",
			    dest->option);
}

void grtrace_dest_close(struct grtrace_dest *dest)
{
	if (dest->dir_fd >= 0)
		close(dest->dir_fd);
	dest->dir_fd = -1;
}
