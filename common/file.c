// SPDX-License-Identifier: GPL-2.0
#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int grtrace_file_read(int dir_fd, const char *path, char *buf, size_t size)
{
	int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC), err = 0;
	size_t used = 0;
	ssize_t got;

	buf[0] = '\0';
	if (fd < 0)
		return -errno;
	while ((got = read(fd, buf + used, size - 1 - used)) > 0)
		used += got;
	if (got < 0) {
		err = -errno;
		used = 0;
	}
	close(fd);
	if (used && buf[used - 1] == '\n')
		used--;
	buf[used] = '\0';
	return err;
}

int grtrace_write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done < 0)
			return -errno;
		data += done;
		size -= done;
	}
	return 0;
}

static int create(int dir_fd, const char *path)
{
	return openat(dir_fd, path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int grtrace_file_write(int dir_fd, const char *path, const char *text)
{
	int fd = create(dir_fd, path), err;

	if (fd < 0)
		return -errno;
	err = grtrace_write_all(fd, text, strlen(text));
	return close(fd) && !err ? -errno : err;
}

static void make_parents(int dir_fd, const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		mkdirat(dir_fd, parent, 0700);
	}
}

int grtrace_file_copy(const char *from, int dir_fd, const char *to)
{
	int in = open(from, O_RDONLY | O_CLOEXEC), out, err = 0;
	char buf[1 << 16];
	ssize_t got;

	if (in < 0)
		return -errno;
	make_parents(dir_fd, to);
	out = create(dir_fd, to);
	if (out < 0)
		err = -errno;
	while (!err && (got = read(in, buf, sizeof(buf))))
		err = got < 0 ? -errno : grtrace_write_all(out, buf, got);
	if (out >= 0 && close(out) && !err)
		err = -errno;
	close(in);
	return err;
}

bool grtrace_file_exists(const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	return !access(path, F_OK);
}

struct grtrace_fd_path grtrace_fd_path(int fd)
{
	struct grtrace_fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

bool grtrace_find_program(const char *name, char path[PATH_MAX])
{
	const char *rest = getenv("PATH") ?: "/usr/bin:/bin";

	for (;;) {
		int length = (int)strcspn(rest, ":");
		struct stat st;

		snprintf(path, PATH_MAX, "%.*s%s%s", length, rest, length ? "/" : "./", name);
		if (!access(path, X_OK) && !stat(path, &st) && S_ISREG(st.st_mode))
			return true;
		if (!rest[length])
			return false;
		rest += length + 1;
	}
}

const char *grtrace_own_dir(char buf[PATH_MAX])
{
	return realpath("/proc/self/exe", buf) ? dirname(buf) : NULL;
}

const char *grtrace_temp_dir(void)
{
	const char *dir = getenv("TMPDIR");

	return dir && *dir ? dir : access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

FILE *grtrace_temp_file(void)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/grtrace-XXXXXX", grtrace_temp_dir());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	unlink(path);
	return fdopen(fd, "w+");
}
