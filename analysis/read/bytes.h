/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of an input file or pipe: unpacked if it is gzip, and as UTF-8 if it is UTF-16. */
#ifndef GRTRACE_READ_BYTES_H
#define GRTRACE_READ_BYTES_H

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

#include "common/log.h"

#define GRTRACE_BYTES_CHUNK ((size_t)64 * 1024)

struct grtrace_bytes {
	const char *name;
	/* Of a regular file, else 0; and how much of it has been taken. */
	int64_t size;
	int64_t taken;
	/* Opening @name again gives these same bytes. */
	bool is_plain_file;
	/* The first failure, as a negative errno. grtrace_bytes_close() says it. */
	int err;
	char why[256];

	FILE *in;
	bool owns_in;
	FILE *copy;
	bool started;
	z_stream zip;
	char *packed;
	bool in_member;
	iconv_t to_utf8;
	char *wide;
	size_t wide_len;
};

/* "-" is standard input. @if_absent ends the message for a file that does not exist. */
int grtrace_bytes_open(struct grtrace_bytes *bytes, const char *path, const char *if_absent);
/* @in stays the caller's. */
void grtrace_bytes_attach(struct grtrace_bytes *bytes, FILE *in, const char *name);
/* @to has room for GRTRACE_BYTES_CHUNK. Returns 0 at the end, and after a failure. */
size_t grtrace_bytes_read(struct grtrace_bytes *bytes, char *to);
/* The words follow the input's name. */
void grtrace_bytes_fail(struct grtrace_bytes *bytes, int err, const char *fmt, ...)
	GRTRACE_PRINTF(3, 4);
/* That of writing it to a temporary file, by errno. */
void grtrace_bytes_fail_copy(struct grtrace_bytes *bytes);
/* Returns @err, or if that is 0, the failure to read. */
int grtrace_bytes_close(struct grtrace_bytes *bytes, int err);

/*
 * For an input that will be read twice. Unless it is a regular file, the first reading fills a
 * temporary file, which serves the others and lasts as long as the process.
 */
int grtrace_bytes_keep(const char *path);

static inline const char *grtrace_input_name(const char *path)
{
	return path[0] == '-' && !path[1] ? "standard input" : path;
}

#endif
