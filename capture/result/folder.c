// SPDX-License-Identifier: GPL-2.0
#include "capture/result/folder.h"

#include <errno.h>
#include <fts.h>
#include <grp.h>
#include <string.h>
#include <sys/fsuid.h>
#include <time.h>
#include <unistd.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/log.h"

static void choose_name(struct grtrace_result_folder *folder)
{
	time_t now = time(NULL);
	size_t used = strftime(folder->path, sizeof(folder->path), "./gpu-ftrace-%Y%m%d-%H%M%S",
			       localtime(&now));
	struct stat st;

	for (int number = 2; !lstat(folder->path, &st); number++)
		snprintf(folder->path + used, sizeof(folder->path) - used, "-%d", number);
}

int grtrace_result_folder_open(struct grtrace_result_folder *folder, const char *path,
			       struct grtrace_recipient recipient)
{
	struct grtrace_dest dest;
	int fd;

	*folder = (struct grtrace_result_folder){ .recipient = recipient };
	if (path && *path)
		snprintf(folder->path, sizeof(folder->path), "%s%s", *path == '/' ? "" : "./",
			 path);
	else
		choose_name(folder);
	fd = grtrace_dest_find(&dest, folder->path, "-o", GRTRACE_DEST_FOLDER);
	if (!fd)
		fd = grtrace_dest_use_folder(&dest, recipient, &folder->made);
	grtrace_dest_close(&dest);
	if (fd < 0)
		return fd;
	fstat(fd, &folder->st);
	close(fd);
	return 0;
}

int grtrace_result_folder_give(const struct grtrace_result_folder *folder)
{
	struct grtrace_dest dest;
	struct stat st;
	int err, fd;

	if (!folder->made)
		return 0;
	err = grtrace_dest_find(&dest, folder->path, "-o", GRTRACE_DEST_FOLDER);
	if (err)
		return err;
	fd = grtrace_dest_open(&dest, O_RDONLY | O_DIRECTORY);
	grtrace_dest_close(&dest);
	if (fd >= 0 && !fstat(fd, &st) && grtrace_is_same_file(&st, &folder->st))
		err = grtrace_private_give(fd, folder->path, folder->recipient);
	else
		err = grtrace_fail(ESTALE, "%s was moved during the run, so it keeps its owner",
				   folder->path);
	if (fd >= 0)
		close(fd);
	return err;
}

int grtrace_result_folder_enter(const struct grtrace_result_folder *folder)
{
	const struct grtrace_recipient *recipient = &folder->recipient;
	struct stat st, unused;

	if (chdir(folder->path) || stat(".", &st) || !grtrace_is_same_file(&st, &folder->st))
		return grtrace_fail(ESTALE, "%s was moved during the run, so it is not read",
				    folder->path);
	if (geteuid() || !recipient->uid || recipient->uid == (uid_t)-1)
		return 0;
	setgroups(0, NULL);
	setfsgid(recipient->gid);
	setfsuid(recipient->uid);
	/* Only a folder's owner can close it, so the recipient has never been inside this one. */
	if (st.st_uid != recipient->uid && stat(".", &unused))
		grtrace_result_folder_restore_rights();
	return 0;
}

void grtrace_result_folder_restore_rights(void)
{
	setfsuid(geteuid());
	setfsgid(getegid());
}

static void unlink_path(const char *path, int flags)
{
	struct grtrace_dest dest;

	if (!grtrace_dest_find(&dest, path, "-o", GRTRACE_DEST_FOLDER | GRTRACE_DEST_NOFOLLOW))
		unlinkat(dest.dir_fd, dest.name, flags);
	grtrace_dest_close(&dest);
}

void grtrace_result_folder_remove(const struct grtrace_result_folder *folder)
{
	if (folder->made)
		unlink_path(folder->path, AT_REMOVEDIR);
}

const char *grtrace_result_folder_name(const struct grtrace_result_folder *folder)
{
	return folder->path + (*folder->path == '/' ? 0 : strlen("./"));
}

bool grtrace_result_folder_has_only(const struct grtrace_result_folder *folder, const char *name)
{
	int fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool has_only = fd < 0 || grtrace_folder_has_only(fd, name);

	if (fd >= 0)
		close(fd);
	return has_only;
}

int64_t grtrace_result_folder_free_bytes(const struct grtrace_result_folder *folder)
{
	int fd = open(folder->path, O_PATH | O_CLOEXEC);
	int64_t bytes = grtrace_folder_free_bytes(fd);

	if (fd >= 0)
		close(fd);
	return bytes;
}

struct grtrace_result_path grtrace_result_path(const struct grtrace_result_folder *folder,
					       const char *name)
{
	struct grtrace_result_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", folder->path, name);
	return path;
}

int grtrace_result_create(const struct grtrace_result_folder *folder, const char *name)
{
	const struct grtrace_result_path path = grtrace_result_path(folder, name);
	struct grtrace_dest dest;
	int fd = grtrace_dest_find(&dest, path.text, "-o", GRTRACE_DEST_NOFOLLOW);

	if (fd)
		return fd;
	fd = grtrace_dest_open(&dest, O_RDWR | O_CREAT | O_EXCL);
	grtrace_dest_close(&dest);
	if (fd == -EEXIST)
		return grtrace_fail(
			EEXIST,
			"%s was made by something else during the run, and is left as it is",
			path.text);
	if (fd < 0)
		return grtrace_dest_fail(&dest, -fd);
	grtrace_private_give(fd, path.text, folder->recipient);
	return fd;
}

int grtrace_result_mkdir(const struct grtrace_result_folder *folder, const char *name)
{
	const struct grtrace_result_path path = grtrace_result_path(folder, name);
	struct grtrace_dest dest;
	int err = grtrace_dest_find(&dest, path.text, "-o", GRTRACE_DEST_NOFOLLOW), fd;

	if (err)
		return err;
	fd = grtrace_folder_make(dest.dir_fd, dest.name);
	grtrace_dest_close(&dest);
	if (fd < 0)
		return grtrace_dest_fail(&dest, -fd);
	err = grtrace_private_give(fd, path.text, folder->recipient);
	close(fd);
	return err;
}

void grtrace_result_unlink(const struct grtrace_result_folder *folder, const char *name, int flags)
{
	unlink_path(grtrace_result_path(folder, name).text, flags);
}

int64_t grtrace_result_bytes(const struct grtrace_result_folder *folder, const char *name)
{
	struct grtrace_result_path path = grtrace_result_path(folder, name);
	FTS *walk = fts_open((char *[]){ path.text, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const FTSENT *entry;
	int64_t bytes = 0;

	if (!walk)
		return 0;
	while ((entry = fts_read(walk))) {
		if (entry->fts_info == FTS_F)
			bytes += entry->fts_statp->st_size;
	}
	fts_close(walk);
	return bytes;
}
