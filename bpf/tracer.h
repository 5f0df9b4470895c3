/* SPDX-License-Identifier: GPL-2.0 */
/* Loads the BPF program, and reads its records. All that it sets up goes with the process. */
#ifndef GRTRACE_BPF_TRACER_H
#define GRTRACE_BPF_TRACER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "bpf/record.h"

struct grtrace_tracer {
	/* Set these before the start. The pid is 0 for all processes. */
	pid_t pid;
	int64_t buffer_kb;
	void (*fn)(void *data, const struct grtrace_bpf_record *record);
	void *data;

	struct ioctls_bpf *skeleton;
	struct ring_buffer *ring;
	int turn_left;
};

/* Free it even if this fails. */
int grtrace_tracer_start(struct grtrace_tracer *tracer);
/* Readable when the buffer is filling; a few records do not make it so. */
int grtrace_tracer_fd(const struct grtrace_tracer *tracer);
/* Passes on some records, and returns whether there may be more. */
bool grtrace_tracer_read(struct grtrace_tracer *tracer);
uint64_t grtrace_tracer_dropped(const struct grtrace_tracer *tracer);
/* What is in the buffer can still be read. */
void grtrace_tracer_stop(struct grtrace_tracer *tracer);
void grtrace_tracer_free(struct grtrace_tracer *tracer);

#endif
