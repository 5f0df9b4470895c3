/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Consumes a capture's records as they come, in the order of their stamps. It reads binary pages,
 * since in the kernel's text a process's name can pass for another line.
 */
#ifndef GRTRACE_SETUP_RECORDING_TAIL_H
#define GRTRACE_SETUP_RECORDING_TAIL_H

#include <event-parse.h>

#include "tracefs-setup/capture.h"

struct grtrace_tail {
	/* Knows the capture's events, and no others. */
	struct tep_handle *tep;
	struct grtrace_tail_cpu *cpus;
	int nr_cpus;
	int64_t until_ns;
	struct grtrace_tail_cpu *last;
};

/* Close it even if this fails. */
int grtrace_tail_open(struct grtrace_tail *tail, const struct grtrace_capture *capture);
/* Looks at every CPU again. Records stamped after @until_ns are left for a later round. */
void grtrace_tail_begin_round(struct grtrace_tail *tail, int64_t until_ns);
/*
 * The round's next record, which lasts until the next call, or NULL. Its missed_events is negative
 * if events were lost before it and the kernel does not say how many.
 */
struct tep_record *grtrace_tail_next(struct grtrace_tail *tail);
void grtrace_tail_close(struct grtrace_tail *tail);

#endif
