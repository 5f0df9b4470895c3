// SPDX-License-Identifier: GPL-2.0
/* libtracefs's own search misses a path with a blank in it, and takes a mount that is hidden. */
#include "tracefs-setup/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"

static bool is_tracefs(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == TRACEFS_MAGIC;
}

static bool find_type(const char *type, const char *suffix, char *path, size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;
	bool found = false;

	if (!mounts)
		return false;
	while (!found && (entry = getmntent(mounts))) {
		snprintf(path, size, "%s%s", entry->mnt_dir, suffix);
		/* A container may have just one instance of it. Only root can tell. */
		found = !strcmp(entry->mnt_type, type) && is_tracefs(path) &&
			(grtrace_file_exists("%s/instances", path) || errno == EACCES);
	}
	endmntent(mounts);
	return found;
}

bool grtrace_mount_find(char *path, size_t size)
{
	return find_type("tracefs", "", path, size);
}

bool grtrace_mount_find_debugfs(const char *entry, char *path, size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	bool found = false;
	struct statfs fs;

	if (!mounts)
		return false;
	while (!found && (mount = getmntent(mounts))) {
		snprintf(path, size, "%s", mount->mnt_dir);
		found = !strcmp(mount->mnt_type, "debugfs") && !statfs(path, &fs) &&
			fs.f_type == DEBUGFS_MAGIC && grtrace_file_exists("%s/%s", path, entry);
	}
	endmntent(mounts);
	return found;
}

static int mount_privately(const char *type, char *path, size_t size)
{
	int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC), root = -1, err;

	if (context >= 0 && !syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	err = root < 0 ? errno : 0;
	if (context >= 0)
		close(context);
	/* The descriptor stays open: it is the mount. */
	if (!err)
		snprintf(path, size, "%s", grtrace_fd_path(root).text);
	return -err;
}

bool grtrace_mount_debugfs(char *path, size_t size)
{
	static struct grtrace_fd_path own;
	struct statfs fs;

	snprintf(path, size, "/sys/kernel/debug");
	if (!statfs(path, &fs) && fs.f_type == DEBUGFS_MAGIC)
		return true;
	if (!own.text[0] && mount_privately("debugfs", own.text, sizeof(own.text)))
		return false;
	snprintf(path, size, "%s", own.text);
	return true;
}

int grtrace_mount_use(void)
{
	char path[PATH_MAX], probe[PATH_MAX + 16];
	int err = 0, fd;

	if (geteuid())
		return grtrace_fail(EPERM, "tracing needs root; run this again with sudo");
	if (!grtrace_mount_find(path, sizeof(path)))
		err = mount_privately("tracefs", path, sizeof(path));
	if (err && !find_type("debugfs", "/tracing/", path, sizeof(path)))
		return grtrace_fail(
			-err,
			"tracefs is not mounted and cannot be (%s); run 'mount -t tracefs tracefs /sys/kernel/tracing', or in a container trace from the host",
			strerror(-err));
	snprintf(probe, sizeof(probe), "%s/trace_clock", path);
	fd = open(probe, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return grtrace_fail(
			errno,
			"cannot use tracefs at %s: %s; it must be mounted read-write, and the kernel not booted with lockdown=confidentiality",
			path, strerror(errno));
	close(fd);
	return tracefs_set_tracing_dir(path) ? grtrace_fail_memory() : 0;
}
