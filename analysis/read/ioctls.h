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
};

/* Called in the file's order, which is that of time for each thread. */
typedef int (*grtrace_ioctl_fn)(void *data, const struct grtrace_ioctl_record *record);

#endif
