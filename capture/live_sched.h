/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's part of the live buffer. Its text is merged by time into that of the GPU events,
 * so that the reader sees one buffer, as it does in a recording.
 */
#ifndef GRTRACE_CAPTURE_LIVE_SCHED_H
#define GRTRACE_CAPTURE_LIVE_SCHED_H

#include <stdio.h>

#include "tracefs-setup/buffer.h"
#include "tracefs-setup/capture.h"

struct grtrace_live_line {
	FILE *in;
	char *text;
	size_t room;
	/* 0 once it is passed on, and -1 at the end. */
	ssize_t len;
	/* GRTRACE_UNKNOWN for a line that is no record. */
	int64_t stamp_ns;
	/* 1 for a sched_stop mark, -1 for a sched_resume mark, and else 0. */
	int gap_change;
};

struct grtrace_live_sched {
	/* The time in which no CPU's scheduler events are missing. */
	struct grtrace_buffer_window window;

	struct grtrace_live_line gpu, sched;
	/* The line that is being read, and how much of it has been. */
	struct grtrace_live_line *current;
	ssize_t done;
};

/* Copies the scheduler's text as it is now. If that fails, it warns and leaves the text out. */
void grtrace_live_sched_open(struct grtrace_live_sched *live,
			     const struct grtrace_capture *capture);
/* Takes over @gpu_fd, the other text, which is complete from @from_ns. Returns 0 or -errno. */
int grtrace_live_sched_join(struct grtrace_live_sched *live, int gpu_fd, int64_t from_ns);
/* As read(), of the two together. */
ssize_t grtrace_live_sched_read(struct grtrace_live_sched *live, char *buf, size_t size);
void grtrace_live_sched_close(struct grtrace_live_sched *live);

#endif
