/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Folders, by descriptor and through no link: their parent may be another user's. Those that can
 * fail return a descriptor or 0, or else a negative errno, and say nothing.
 */
#ifndef GRTRACE_COMMON_FOLDER_H
#define GRTRACE_COMMON_FOLDER_H

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define GRTRACE_FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Only we can enter it. Fails with EEXIST also if what it then opens is not ours. */
int grtrace_folder_make(int parent_fd, const char *name);
/* The same with a new name. Its @name is @prefix and six random characters. */
int grtrace_folder_make_private(int parent_fd, const char *prefix, char name[NAME_MAX + 1]);
/* Whether it has no entry, but for those whose names begin with @prefix unless that is NULL. */
bool grtrace_folder_has_only(int fd, const char *prefix);
/* Removes it with all that is in it. A signal handler may call this. */
void grtrace_folder_remove(int fd, int parent_fd, const char *name);
/* Has @name, which may be "." or "..", written to the disk. */
int grtrace_folder_sync(int fd, const char *name);
/* On its disk; more than is ever needed if the file system does not tell. */
int64_t grtrace_folder_free_bytes(int fd);

#endif
