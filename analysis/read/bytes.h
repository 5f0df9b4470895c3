/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of an input file or pipe: decompressed, and as UTF-8 if it is UTF-16. */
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
	/* The size of a regular file, else 0; and how much of the input has been read. */
	int64_t size;
	int64_t taken;
	/* The first failure, as a negative errno. grtrace_bytes_close() reports it. */
	int err;
	char why[256];

	FILE *in;
	bool started;
	/* NULL if the input is not compressed. @packed then holds bytes that await decompression. */
	const struct grtrace_compression *compression;
	char *packed;
	size_t packed_len;
	struct archive *archive;
	z_stream zip;
	bool in_member;
	/* NULL unless the input is UTF-16. */
	char *wide;
	size_t wide_len;
	iconv_t to_utf8;
};

/* The caller keeps @in and @name. */
void grtrace_bytes_attach(struct grtrace_bytes *bytes, FILE *in, const char *name);
/* @to has room for GRTRACE_BYTES_CHUNK. Returns 0 at the end, and after a failure. */
size_t grtrace_bytes_read(struct grtrace_bytes *bytes, char *to);
/* Notes a failure. The words follow the input's name. */
void grtrace_bytes_fail(struct grtrace_bytes *bytes, int err, const char *fmt, ...)
	GRTRACE_PRINTF(3, 4);
/* Returns @err, or if that is 0, reports and returns the failure to read. */
int grtrace_bytes_close(struct grtrace_bytes *bytes, int err);

/* The length of @path without a final ".gz", ".xz" or the like. */
size_t grtrace_unpacked_len(const char *path);
/* Whether @path is a compressed copy of a file beside it, as 'gzip -k' leaves one. */
bool grtrace_is_packed_twin(const char *path);

/* Valid after the first read. */
static inline bool grtrace_bytes_are_converted(const struct grtrace_bytes *bytes)
{
	return bytes->compression || bytes->wide;
}

static inline const char *grtrace_input_name(const char *path)
{
	return path[0] == '-' && !path[1] ? "standard input" : path;
}

#endif
