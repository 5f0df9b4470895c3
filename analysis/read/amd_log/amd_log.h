/* SPDX-License-Identifier: GPL-2.0 */
/* The log that the ROCm runtime writes under AMD_LOG_LEVEL. */
#ifndef GRTRACE_READ_AMD_LOG_AMD_LOG_H
#define GRTRACE_READ_AMD_LOG_AMD_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct grtrace_log_record {
	/* GRTRACE_UNKNOWN if the record has none. */
	int64_t time_ns;
	/* Inside the process's own namespace. From the record or the file's name; else unknown. */
	int64_t pid;
	/* A pthread_t or a hash of one, never the kernel's id; 0 if there is none. */
	uint64_t thread;
	int level;
	/* Without colour codes or outer blanks. It is terminated, and lasts as long as the call. */
	const char *message;
	size_t len;
	/*
	 * From the text before the record; empty or NULL if that names none. Equal pids in two
	 * containers are two processes. So are two origins, such as "[rank3]", where there is no
	 * pid.
	 */
	const char *container;
	const char *origin;
	/* The pid is in the form of ROCm 3 and 4, which leave it out of most of their records. */
	bool sparse_pid;
	/* The pid is only a number at the end of the file's name. */
	bool pid_from_name;
};

/* What one file says of itself. */
struct grtrace_log_info {
	int64_t records;
	int64_t other_lines;
	/* The last line has no end, so it was left out. */
	bool cut;
	/* Records that run into NUL bytes, and were left out. */
	int64_t into_nuls;
	/* Written on Windows, whose clock is not CLOCK_MONOTONIC. */
	bool foreign_clock;
};

/* Called in the file's order, in which times may go back. A negative errno stops the reader. */
typedef int (*grtrace_log_fn)(void *data, const struct grtrace_log_record *record);

/* "-" is standard input. An empty file is no error; one with text but no record is. */
int grtrace_read_amd_log(const char *path, struct grtrace_log_info *info, grtrace_log_fn fn,
			 void *data);

struct grtrace_log_list {
	char **paths;
	size_t nr_paths;
};

/*
 * The files named amd_log* in @folder and then in @folder/rocm, with numbers in numerical order.
 * Finding none is no error. The list is empty after a failure.
 */
int grtrace_log_list_find(struct grtrace_log_list *list, const char *folder);
void grtrace_log_list_free(struct grtrace_log_list *list);

#endif
