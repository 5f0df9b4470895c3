/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checksum at the end of a trace.dat that grtrace wrote. The format has none of its own, so it
 * is a section that trace-cmd skips, and does not carry into the files that it makes from this one.
 */
#ifndef GRTRACE_COMMON_SEAL_H
#define GRTRACE_COMMON_SEAL_H

#include <stdbool.h>
#include <stdint.h>

/* Returns 0 or a negative errno, and says nothing. */
int grtrace_seal_add(int dir_fd, const char *name);
/* False for a file that does not end with one. It reads all @size bytes of one that does. */
bool grtrace_seal_is_broken(int fd, int64_t size);

#endif
