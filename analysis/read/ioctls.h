/* SPDX-License-Identifier: GPL-2.0 */
/* The lines that grtrace-bpf-annotate writes. */
#ifndef GRTRACE_READ_IOCTLS_H
#define GRTRACE_READ_IOCTLS_H

#include <stdbool.h>
#include <stdint.h>

#include "grtrace_abi.h"

/* Its name in a result folder. */
#define GRTRACE_IOCTLS_FILE "ioctls.txt"
#define GRTRACE_REQUEST_LEN 96

struct grtrace_ioctl_record {
	bool is_exit;
	/* CLOCK_MONOTONIC. */
	int64_t time_ns;
	/* How far off that may be, if the line has fewer than nine decimals. */
	int64_t rounding_ns;
	int64_t pid;
	int64_t tid;
	char comm[GRTRACE_COMM_LEN];
	/* Of an entry: the request's name or number, and its argument. */
	char request[GRTRACE_REQUEST_LEN];
	uint64_t arg;
	/* Of an exit. */
	int64_t ret;
	int64_t duration_ns;
	/* It is the last line, and has no end: its last number may lack digits. */
	bool maybe_cut;
};

/* What one file says of itself. */
struct grtrace_ioctls_info {
	int64_t records;
	int64_t dropped;
	/* Lines that begin like a record and are none, and the number of the first. */
	int64_t damaged;
	int64_t first_damaged;
	/* The last line has no end and is no record. */
	bool cut;
};

/* Called in the file's order, which is that of time for each thread. */
typedef int (*grtrace_ioctl_fn)(void *data, const struct grtrace_ioctl_record *record);

/* "-" is standard input. An empty file is no error; one with other text and no record is. */
int grtrace_read_ioctls(const char *path, struct grtrace_ioctls_info *info, grtrace_ioctl_fn fn,
			void *data);

#endif
