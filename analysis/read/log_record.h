/* SPDX-License-Identifier: GPL-2.0 */
/* One message of a GPU runtime's log. */
#ifndef GRTRACE_READ_LOG_RECORD_H
#define GRTRACE_READ_LOG_RECORD_H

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
	/* It ends the file with no newline. A number that may lack digits is followed by "...". */
	bool may_be_cut;
};

/* Called in the file's order, in which times may go back. A negative errno stops the reader. */
typedef int (*grtrace_log_fn)(void *data, const struct grtrace_log_record *record);

#endif
