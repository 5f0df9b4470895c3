/* SPDX-License-Identifier: GPL-2.0 */
/* zip, tar and 7z archives, which are unpacked into a temporary folder to be read. */
#ifndef GRTRACE_READ_UNPACK_H
#define GRTRACE_READ_UNPACK_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

bool grtrace_is_archive(const char *head, size_t len);
/*
 * Unpacks the archive in the regular file @fd, and puts the folder's path in @folder. The folder
 * lasts as long as the process. @st identifies the input, which is unpacked only once.
 */
int grtrace_unpack(int fd, const char *name, const struct stat *st, char folder[PATH_MAX]);

#endif
