/* SPDX-License-Identifier: GPL-2.0 */
/* Captures the ROCm runtime's log of the commands that are started from here on. */
#ifndef GRTRACE_CAPTURE_ROCM_LOG_LOG_CAPTURE_H
#define GRTRACE_CAPTURE_ROCM_LOG_LOG_CAPTURE_H

#include <pwd.h>
#include <stdbool.h>
#include <stdint.h>

#include "capture/command/container.h"

#define GRTRACE_DEFAULT_ROCM_LEVEL 5

struct grtrace_log_capture {
	int level;
	/* NULL for a folder beside the trace. */
	const char *folder;

	/* The collector's socket and shared memory. The memory is NULL unless the collector runs. */
	int socket_fd;
	struct grtrace_log_shared *shared;
};

/*
 * Sets AMD_LOG_* in our own environment, and forks. So call it after grtrace_child_prepare(), and
 * before opening anything that must close when we end. @owner and @container may be NULL.
 */
int grtrace_log_capture_start(struct grtrace_log_capture *log, const char *trace,
			      const struct passwd *owner, struct grtrace_container *container);
/* These do nothing unless the collector has started. The logs leave @bytes of the disk to the
 * trace. */
void grtrace_log_capture_reserve(struct grtrace_log_capture *log, int64_t bytes);
/* Says what was saved. Without @ran, the command never ran, and nothing is left or said. */
int grtrace_log_capture_finish(struct grtrace_log_capture *log, bool ran);

#endif
