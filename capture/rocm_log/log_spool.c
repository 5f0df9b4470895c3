// SPDX-License-Identifier: GPL-2.0
/*
 * ROCm 4.2 to 5.3 open the very name that they are given, and empty it. So that name is a pipe,
 * which any number of processes can share. Later ones make a file NAME_PID. We unlink that at once,
 * so that a second open cannot empty it, and punch out what we have read.
 */
#include "capture/rocm_log/log_spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <utlist.h>

#include "capture/command/process.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

#define ROOMY_BYTES (256 << 20)
#define PIPE_BYTES (1 << 20)
/* For one file in one round, so that a busy one does not starve the others. */
#define TURN_BYTES (4 << 20)
#define OPENING_NS (60 * GRTRACE_NS_PER_S)
#define PUNCH_BYTES (256 << 10)

struct grtrace_spool_file {
	int fd;
	off_t taken;
	off_t punched;
	bool has_writers;
	int64_t opened_by_ns;
	struct grtrace_log_origin origin;
	struct grtrace_spool_file *next;
};

/* Memory comes first, because a full disk does not affect it. A read-only container still has its
 * /dev. */
static const char *const places[] = { "dev/shm", "tmp", "var/tmp", "run", "dev" };

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Follows no link on the way. */
static int open_place(int root_fd, const char *place)
{
	char path[16], *rest = path;
	int fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);

	snprintf(path, sizeof(path), "%s", place);
	while (rest && fd >= 0) {
		int below = openat(fd, strsep(&rest, "/"), GRTRACE_FOLDER_FLAGS);

		close(fd);
		fd = below;
	}
	return fd;
}

static int64_t free_bytes(int fd)
{
	struct statvfs fs;

	if (fstatvfs(fd, &fs) || (fs.f_flag & ST_RDONLY))
		return 0;
	return fs.f_blocks ? (int64_t)(fs.f_bavail * fs.f_frsize) : ROOMY_BYTES;
}

/* Looks before it opens, since merely opening a device can do harm. */
static int open_entry(int dir_fd, const char *name, mode_t type, int flags)
{
	int path_fd = openat(dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC), fd = -1;
	struct stat st;

	if (path_fd < 0)
		return -1;
	if (!fstat(path_fd, &st) && (st.st_mode & S_IFMT) == type && st.st_nlink == 1)
		fd = open(grtrace_fd_path(path_fd).text, flags | O_NONBLOCK | O_CLOEXEC);
	else
		errno = EINVAL;
	close(path_fd);
	return fd;
}

static int make_folder(int dir_fd, const char *name, mode_t mode)
{
	return mkdirat(dir_fd, name, mode) ? -1 : openat(dir_fd, name, GRTRACE_FOLDER_FLAGS);
}

static int create_in(struct grtrace_spool *spool, int root_fd, const char *place,
		     int64_t least_bytes)
{
	spool->place_fd = open_place(root_fd, place);
	if (spool->place_fd < 0 || free_bytes(spool->place_fd) < least_bytes)
		return -1;
	spool->outer_fd = make_folder(spool->place_fd, spool->outer, 0711);
	/* The command may change its user, and the runtime crashes if it cannot open its log. */
	spool->inner_fd = make_folder(spool->outer_fd, spool->inner, 01733);
	if (mkfifoat(spool->inner_fd, GRTRACE_LOG_NAME, 0622))
		return -1;
	spool->pipe_fd = open_entry(spool->inner_fd, GRTRACE_LOG_NAME, S_IFIFO, O_RDONLY);
	snprintf(spool->path, sizeof(spool->path), "/%s/%s/%s/" GRTRACE_LOG_NAME, place,
		 spool->outer, spool->inner);
	return spool->pipe_fd < 0 ? -1 : 0;
}

static bool create_anywhere(struct grtrace_spool *spool, int root_fd)
{
	for (int64_t least_bytes = ROOMY_BYTES; least_bytes >= 1 << 20; least_bytes /= 16) {
		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			if (!create_in(spool, root_fd, places[i], least_bytes))
				return true;
			grtrace_spool_remove(spool);
		}
	}
	return false;
}

int grtrace_spool_create(struct grtrace_spool *spool, const struct grtrace_container *container)
{
	const size_t prefix = strlen("grtrace-");
	int root_fd, err;
	mode_t mask;
	bool made;

	*spool = (struct grtrace_spool){
		.outer = "grtrace-", .place_fd = -1, .outer_fd = -1, .inner_fd = -1, .pipe_fd = -1
	};
	err = grtrace_random_word(spool->outer + prefix, sizeof(spool->outer) - prefix);
	if (!err)
		err = grtrace_random_word(spool->inner, sizeof(spool->inner));
	if (err)
		return err;
	root_fd = container ? container->root_fd : open("/", GRTRACE_FOLDER_FLAGS);
	mask = umask(0);
	/* The file systems of a user namespace take no files from a user that it lacks. */
	setfsgid(container ? container->root_gid : getegid());
	setfsuid(container ? container->root_uid : geteuid());
	made = create_anywhere(spool, root_fd);
	setfsuid(geteuid());
	setfsgid(getegid());
	umask(mask);
	if (!container)
		close_if_open(&root_fd);
	if (!made)
		return grtrace_fail(
			ENOSPC,
			"the ROCm log needs a folder to pass through, and none of /dev/shm, /tmp, /var/tmp, /run and /dev%s can be written; make room in one, or use --rocm-level 0",
			container ? " in the container" : "");
	fcntl(spool->pipe_fd, F_SETPIPE_SZ, PIPE_BYTES);
	return 0;
}

static void adopt(struct grtrace_spool *spool, const char *name)
{
	const size_t prefix = strlen(GRTRACE_LOG_NAME "_");
	struct grtrace_spool_file *file;
	long pid;

	if (strncmp(name, GRTRACE_LOG_NAME "_", prefix) != 0)
		return;
	file = calloc(1, sizeof(*file));
	if (!file)
		return;
	pid = strtol(name + prefix, NULL, 10);
	file->origin.opener = file->origin.latest = pid > 0 && pid <= INT_MAX ? (pid_t)pid : 0;
	file->fd = open_entry(spool->inner_fd, name, S_IFREG, O_RDWR);
	/* A file that is mounted here from elsewhere cannot be unlinked. */
	if (file->fd < 0 || unlinkat(spool->inner_fd, name, 0)) {
		close_if_open(&file->fd);
		free(file);
		return;
	}
	file->opened_by_ns = grtrace_clock_ns(CLOCK_MONOTONIC) + OPENING_NS;
	LL_APPEND(spool->files, file);
}

static void adopt_new_files(struct grtrace_spool *spool)
{
	DIR *dir = fdopendir(openat(spool->inner_fd, ".", GRTRACE_FOLDER_FLAGS));
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir)))
		adopt(spool, entry->d_name);
	closedir(dir);
}

/* Passes on the complete lines, or with @last everything. Returns the number of bytes. */
static size_t hand_on(struct grtrace_log_folder *folder, struct grtrace_log_origin *origin,
		      const char *text, size_t size, bool last)
{
	const char *end = memrchr(text, '\n', size);

	if (end)
		size = end + 1 - text;
	else if (!last && size < GRTRACE_SPOOL_CHUNK_BYTES)
		size = 0;
	if (folder)
		grtrace_log_folder_add(folder, origin, text, size);
	return size;
}

static bool drain_pipe(struct grtrace_spool *spool, struct grtrace_log_folder *folder)
{
	for (size_t moved = 0; moved <= PIPE_BYTES;) {
		ssize_t got = read(spool->pipe_fd, spool->pipe_text + spool->pipe_used,
				   sizeof(spool->pipe_text) - spool->pipe_used);
		size_t size;

		spool->pipe_has_writers = got != 0;
		if (got < 0)
			return false;
		spool->pipe_used += got;
		size = hand_on(folder, &spool->pipe_origin, spool->pipe_text, spool->pipe_used,
			       !got);
		spool->pipe_used -= size;
		memmove(spool->pipe_text, spool->pipe_text + size, spool->pipe_used);
		if (!got)
			return false;
		moved += got;
	}
	return true;
}

/* Takes what begins before @end. A hole has nothing to take, and can be of any size. */
static void take_lines(struct grtrace_spool_file *file, struct grtrace_log_folder *folder,
		       off_t end, bool last)
{
	char text[GRTRACE_SPOOL_CHUNK_BYTES];

	while (file->taken < end) {
		off_t data = lseek(file->fd, file->taken, SEEK_DATA);
		ssize_t got = data < 0 ? 0 : pread(file->fd, text, sizeof(text), data);
		size_t size = got > 0 ? hand_on(folder, &file->origin, text, got, last) : 0;

		if (got <= 0)
			file->taken = end;
		if (!size)
			return;
		file->taken = data + (off_t)size;
	}
}

/* A lease is granted only if no writer has the file open. Without leases, files stay to the end. */
static bool is_alone(struct grtrace_spool_file *file)
{
	bool alone = !fcntl(file->fd, F_SETLEASE, F_WRLCK);

	file->has_writers = !alone && errno == EAGAIN;
	if (alone)
		fcntl(file->fd, F_SETLEASE, F_UNLCK);
	return alone;
}

static bool drain_file(struct grtrace_spool *spool, struct grtrace_spool_file *file,
		       struct grtrace_log_folder *folder, bool all)
{
	bool alone = is_alone(file), finished, more;
	struct stat st = { 0 };

	fstat(file->fd, &st);
	/* A new file can be seen before the open() that makes it counts as a writer. */
	finished = alone && (file->taken || grtrace_clock_ns(CLOCK_MONOTONIC) > file->opened_by_ns);
	if (st.st_size < file->taken) {
		file->taken = file->punched = 0;
		spool->gaps = true;
	}
	more = !all && !finished && st.st_size - file->taken > TURN_BYTES;
	take_lines(file, folder, more ? file->taken + TURN_BYTES : st.st_size, all || finished);
	if (finished) {
		close_if_open(&file->fd);
	} else if (file->taken - file->punched >= PUNCH_BYTES) {
		off_t size = (file->taken - file->punched) / PUNCH_BYTES * PUNCH_BYTES;

		/* Skip this if the file was emptied meanwhile, because the range then holds new
		 * lines. */
		if (!fstat(file->fd, &st) && st.st_size >= file->taken)
			fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				  file->punched, size);
		file->punched += size;
	}
	return more;
}

static void forget_closed_files(struct grtrace_spool *spool)
{
	struct grtrace_spool_file **link = &spool->files, *file;

	while ((file = *link)) {
		if (file->fd >= 0) {
			link = &file->next;
			continue;
		}
		*link = file->next;
		free(file);
	}
}

bool grtrace_spool_drain(struct grtrace_spool *spool, struct grtrace_log_folder *folder, bool all)
{
	bool more = drain_pipe(spool, folder);

	adopt_new_files(spool);
	if (spool->files && !free_bytes(spool->inner_fd))
		spool->gaps = true;
	for (struct grtrace_spool_file *file = spool->files; file; file = file->next)
		more |= drain_file(spool, file, folder, all);
	forget_closed_files(spool);
	return more;
}

bool grtrace_spool_has_writers(const struct grtrace_spool *spool)
{
	for (const struct grtrace_spool_file *file = spool->files; file; file = file->next)
		if (file->has_writers)
			return true;
	return spool->pipe_has_writers;
}

void grtrace_spool_close(struct grtrace_spool *spool)
{
	for (struct grtrace_spool_file *file = spool->files; file; file = file->next)
		close_if_open(&file->fd);
	forget_closed_files(spool);
	close_if_open(&spool->pipe_fd);
	close_if_open(&spool->inner_fd);
	close_if_open(&spool->outer_fd);
	close_if_open(&spool->place_fd);
}

void grtrace_spool_remove(struct grtrace_spool *spool)
{
	if (spool->inner_fd >= 0)
		grtrace_logs_remove(spool->inner_fd);
	if (spool->outer_fd >= 0) {
		unlinkat(spool->outer_fd, spool->inner, AT_REMOVEDIR);
		if (unlinkat(spool->place_fd, spool->outer, AT_REMOVEDIR) && errno == ENOTEMPTY)
			grtrace_warn(
				"the folder %s is left: the command put files of its own in it",
				spool->outer);
	}
	grtrace_spool_close(spool);
}
