/* SPDX-License-Identifier: GPL-2.0 */
/* Moves a capture's pages to its folder of parts while it runs. */
#ifndef GRTRACE_SETUP_RECORDING_STREAM_H
#define GRTRACE_SETUP_RECORDING_STREAM_H

#include <poll.h>

#include "tracefs-setup/recording/sched_stream.h"

struct grtrace_stream {
	struct grtrace_capture *capture;
	const struct grtrace_parts *parts;
	int cpus;
	/* One for each CPU's buffer, and a last one for the caller. */
	struct pollfd *polls;
	struct grtrace_stream_cpu *files;
	int pipe[2];
	int64_t header_bytes;
	int64_t bytes;
	/* When pages that are not full are next saved. */
	int64_t flush_ns;
	/* Why it could not go on; ENOSPC also if just enough room is left to finish the file. */
	int error;
	struct grtrace_sched_stream sched;
};

/* Close it even if this fails. */
int grtrace_stream_open(struct grtrace_stream *stream, struct grtrace_capture *capture,
			const struct grtrace_parts *parts, int64_t header_bytes);
/* Waits a little, or until @wake_fd can be read, and saves full pages. Check ->error after it. */
void grtrace_stream_pump(struct grtrace_stream *stream, int wake_fd, int64_t timeout_ms);
/* Halts the capture, and saves the rest with the end mark. */
void grtrace_stream_finish(struct grtrace_stream *stream);
void grtrace_stream_close(struct grtrace_stream *stream);

#endif
