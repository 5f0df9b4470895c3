/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The folder that the ROCm runtime logs into, on the host or in a container. We take the lines out
 * as they come, so it stays small. Nothing in it is trusted.
 */
#ifndef GRTRACE_CAPTURE_ROCM_LOG_LOG_SPOOL_H
#define GRTRACE_CAPTURE_ROCM_LOG_LOG_SPOOL_H

#include "capture/command/container.h"
#include "capture/rocm_log/log_folder.h"

#define GRTRACE_SPOOL_CHUNK_BYTES (64 << 10)

struct grtrace_spool {
	/* For AMD_LOG_LEVEL_FILE: as the command sees it. */
	char path[128];
	/* A folder that cannot be listed, and in it one with a secret name that is open to all. */
	char outer[24];
	char inner[24];
	int place_fd;
	int outer_fd;
	int inner_fd;

	int pipe_fd;
	bool pipe_has_writers;
	struct grtrace_log_origin pipe_origin;
	char pipe_text[GRTRACE_SPOOL_CHUNK_BYTES];
	size_t pipe_used;

	struct grtrace_spool_file *files;
	/* Lines may be missing, because it filled up or a runtime emptied its file. */
	bool gaps;
};

/* @container may be NULL. Remove it even if this fails. */
int grtrace_spool_create(struct grtrace_spool *spool, const struct grtrace_container *container);
/*
 * Moves lines to @folder, or drops them if that is NULL. With @all it takes everything that has
 * been written. Returns whether more is waiting.
 */
bool grtrace_spool_drain(struct grtrace_spool *spool, struct grtrace_log_folder *folder, bool all);
/* Whether a process had a log open at the latest drain. */
bool grtrace_spool_has_writers(const struct grtrace_spool *spool);
/* Closes the spool without removing it, in a process that leaves it to another. */
void grtrace_spool_close(struct grtrace_spool *spool);
void grtrace_spool_remove(struct grtrace_spool *spool);

#endif
