/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checksum at the end of a trace.dat that grtrace wrote. The format has none of its own, so it
 * is a section that trace-cmd skips, and does not carry into the files that it makes from this one.
 */
#ifndef GRTRACE_COMMON_CHECKSUM_H
#define GRTRACE_COMMON_CHECKSUM_H

#include <stdbool.h>
#include <stdint.h>

/* Appends the checksum. Returns 0 or a negative errno, and prints nothing. */
int grtrace_checksum_add(int dir_fd, const char *name);
/* Reads all @size bytes if the file ends with a checksum. Returns false if it has none. */
bool grtrace_checksum_is_wrong(int fd, int64_t size);

#endif
