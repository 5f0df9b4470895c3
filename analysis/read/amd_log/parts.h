/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the files of the ROCm log's reader. All text is terminated. */
#ifndef GRTRACE_READ_AMD_LOG_PARTS_H
#define GRTRACE_READ_AMD_LOG_PARTS_H

#include "analysis/read/log_record.h"

#define GRTRACE_LOG_PID_MAX 4194304

/* All of a record that comes before its message. */
struct grtrace_log_head {
	const char *start;
	const char *message;
	int64_t time_ns;
	int64_t pid;
	uint64_t thread;
	int level;
	bool sparse_pid;
	bool windows;
};

/* Finds the first one in @text. */
bool grtrace_log_head_find(const char *text, struct grtrace_log_head *head);

struct grtrace_log_prefix {
	char container[256];
	char origin[256];
};

/* @text is what stands before a record. @prefix stays as it is unless that names something. */
void grtrace_log_prefix_parse(struct grtrace_log_prefix *prefix, const char *text, size_t len);
/* Replaces a line of JSON with the text that it carries, if it is whole. Returns the new length. */
size_t grtrace_log_unwrap_json(char *line, size_t len);

/* The pid that the runtime appended to the file's name, or GRTRACE_UNKNOWN. */
int64_t grtrace_log_pid_of_path(const char *path);

#endif
