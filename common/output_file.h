/* SPDX-License-Identifier: GPL-2.0 */
/* A file that takes an earlier one's place only once it is complete. */
#ifndef GRTRACE_COMMON_OUTPUT_FILE_H
#define GRTRACE_COMMON_OUTPUT_FILE_H

#include <stdio.h>

#include "common/dest.h"
#include "common/draft.h"

struct grtrace_output_file {
	FILE *out;
	/* False for what is written directly: standard output, a pipe or a device. */
	bool is_drafted;
	struct grtrace_dest dest;
	struct grtrace_draft draft;
};

enum grtrace_output_kind {
	GRTRACE_OUTPUT_PRIVATE,
	/* Private too. A part of it is worth having, so with no earlier file it grows in place. */
	GRTRACE_OUTPUT_LOG,
	/* For another user's program. It follows the umask, or keeps an earlier file's mode. */
	GRTRACE_OUTPUT_SHARED,
};

/* @name is the value of -o, where "-" is standard output. */
int grtrace_output_file_open(struct grtrace_output_file *file, const char *name,
			     enum grtrace_output_kind kind);
/* Keeps it unless @err is set or writing failed, and returns that. Standard output stays open. */
int grtrace_output_file_close(struct grtrace_output_file *file, int err);

#endif
