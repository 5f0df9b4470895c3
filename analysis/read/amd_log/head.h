/* SPDX-License-Identifier: GPL-2.0 */
/* The start of a record in the ROCm log: its level, source line, time and ids. */
#ifndef GRTRACE_READ_AMD_LOG_HEAD_H
#define GRTRACE_READ_AMD_LOG_HEAD_H

#include <stdbool.h>
#include <stdint.h>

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

/* Finds the first head in @text. */
bool grtrace_log_head_find(const char *text, struct grtrace_log_head *head);

#endif
