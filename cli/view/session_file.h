/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A KernelShark session file. Unlike its options, that reaches the CPUs of a tracefs instance, the
 * stretch of time and the window's size.
 */
#ifndef GRTRACE_CLI_VIEW_SESSION_FILE_H
#define GRTRACE_CLI_VIEW_SESSION_FILE_H

#include "plugins/kernelshark/rows.h"

struct grtrace_session_file {
	/* An absolute path that ends in .dat. */
	const char *trace;
	/* What the user calls it. */
	const char *name;
	struct grtrace_shark_rows *rows;
	struct grtrace_interval shown;
};

int grtrace_session_file_write(const struct grtrace_session_file *session, const char *path);

#endif
