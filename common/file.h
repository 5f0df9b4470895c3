/* SPDX-License-Identifier: GPL-2.0 */
/* Small files, such as those of sysfs. These return 0 or a negative errno, and say nothing. */
#ifndef GRTRACE_COMMON_FILE_H
#define GRTRACE_COMMON_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/log.h"

/* Reads what fits, less a final newline. @buf is empty after a failure. */
int grtrace_file_read(int dir_fd, const char *path, char *buf, size_t size);
int grtrace_write_all(int fd, const char *data, size_t size);
/* Creates the file or replaces its contents. */
int grtrace_file_write(int dir_fd, const char *path, const char *text);
/* Copies to @to under @dir_fd, making the folders on the way. */
int grtrace_file_copy(const char *from, int dir_fd, const char *to);
bool grtrace_file_exists(const char *fmt, ...) GRTRACE_PRINTF(1, 2);

static inline bool grtrace_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* For a library that takes only paths. */
struct grtrace_fd_path {
	char text[32];
};

struct grtrace_fd_path grtrace_fd_path(int fd);

/* Looks in PATH, as a shell does. */
bool grtrace_find_program(const char *name, char path[PATH_MAX]);
/* The folder that this program is in; or NULL, with errno set. It is in @buf. */
const char *grtrace_own_dir(char buf[PATH_MAX]);

/* TMPDIR, or else a folder that is on a disk. */
const char *grtrace_temp_dir(void);
/* A file there with no name, for writing and reading; or NULL, with errno set. */
FILE *grtrace_temp_file(void);

#endif
