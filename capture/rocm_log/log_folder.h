/* SPDX-License-Identifier: GPL-2.0 */
/* The folder that the user gets, with a ROCm log for each process. */
#ifndef GRTRACE_CAPTURE_ROCM_LOG_LOG_FOLDER_H
#define GRTRACE_CAPTURE_ROCM_LOG_LOG_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/dest.h"

/* With _PID after it, or alone for the lines whose process is not known. */
#define GRTRACE_LOG_NAME "amd_log"

/* Where lines come from. A pid of 0 is unknown. */
struct grtrace_log_origin {
	/* The process that opened it, and the one that wrote the latest record. */
	pid_t opener;
	pid_t latest;
};

struct grtrace_log_folder {
	char path[PATH_MAX];
	struct grtrace_recipient recipient;

	struct grtrace_dest dest;
	int fd;
	bool made;
	bool replaced;
	/* Where an earlier PATH.old waits until it is known that the command ran; or empty. */
	char parked[NAME_MAX + 1];
	struct grtrace_log_file *files;
	unsigned int most_files;
	int64_t bytes;
	/* What is left free on the disk, beyond the room that the trace needs already. */
	int64_t margin_bytes;
	int64_t room_bytes;
	/* Why lines are no longer saved, or 0. */
	int error;
};

/*
 * Fill in the path, owner and group first, and close it even if this fails. With @replace, an
 * earlier folder becomes PATH.old.
 */
int grtrace_log_folder_open(struct grtrace_log_folder *folder, bool replace);
/* Finds out how much may be added, if the trace is to have @reserved_bytes. */
void grtrace_log_folder_measure(struct grtrace_log_folder *folder, int64_t reserved_bytes);
void grtrace_log_folder_add(struct grtrace_log_folder *folder, struct grtrace_log_origin *origin,
			    const char *lines, size_t size);
/* Returns the number of logs. Without @used it puts earlier folders back. */
unsigned int grtrace_log_folder_close(struct grtrace_log_folder *folder, bool used);
/* Removes the logs in a folder, and nothing else. */
void grtrace_logs_remove(int dir_fd);

#endif
