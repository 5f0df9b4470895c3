/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The checksum at the end of a trace.dat that grtrace wrote. The format has none of its own, so it
 * is a section that trace-cmd skips, and does not carry into the files that it makes from this one.
 */
#ifndef GRTRACE_COMMON_CHECKSUM_H
#define GRTRACE_COMMON_CHECKSUM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A stretch of the file that a reader has summed as it read it. All zeros is an empty one. */
struct grtrace_checksum_part {
	int64_t from, to;
	uint32_t crc;
};

/* Appends the checksum. Returns 0 or a negative errno, and prints nothing. */
int grtrace_checksum_add(int dir_fd, const char *name);
bool grtrace_checksum_exists(int fd, int64_t size);
/* Adds the @size bytes that were read at @offset, unless a gap lies before them. */
void grtrace_checksum_extend(struct grtrace_checksum_part *part, int64_t offset, const void *bytes,
			     size_t size);
/* Reads what @parts do not cover, and reorders them. Returns false if the file has no checksum. */
bool grtrace_checksum_is_wrong(int fd, int64_t size, struct grtrace_checksum_part *parts,
			       size_t nr_parts);

#endif
