/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The prefixes with which launchers and containers say whose line it is. A program's unfinished
 * line stands in the same place, and would split a process in two if it were taken for one.
 */
#ifndef GRTRACE_READ_AMD_LOG_PREFIX_H
#define GRTRACE_READ_AMD_LOG_PREFIX_H

#include <stddef.h>

struct grtrace_log_prefix {
	char container[256];
	char origin[256];
};

/* @text is what stands before a record. @prefix stays as it is unless that names something. */
void grtrace_log_prefix_parse(struct grtrace_log_prefix *prefix, const char *text, size_t len);

#endif
