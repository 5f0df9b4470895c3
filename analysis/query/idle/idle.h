/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the gaps in which a device ran nothing, and the reason for each part of them. */
#ifndef GRTRACE_QUERY_IDLE_IDLE_H
#define GRTRACE_QUERY_IDLE_IDLE_H

#include "analysis/query/threads/thread_time.h"

/* With GRTRACE_LOAD_JOBS or GRTRACE_LOAD_PHASES, which give the same figures. */
#define GRTRACE_LOAD_FOR_IDLE GRTRACE_LOAD_FOR_THREAD_TIME

/* A part of a gap, or the sum of the parts that agree in all but their times. */
struct grtrace_idle_piece {
	/* One of the device's rings. */
	const struct grtrace_ring *ring;
	/* On CLOCK_MONOTONIC. For a sum, it is the longest part's. */
	struct grtrace_interval time;
	int64_t duration_ns;
	int64_t count;
	enum grtrace_idle_reason reason;
	/* The process and the thread that submitted the next job. */
	struct grtrace_task thread;
	struct grtrace_task by;
	/* May be empty. */
	const char *marker;
};

/* All zeros is a valid start. */
struct grtrace_idle {
	int64_t total_ns;
	int64_t reason_ns[GRTRACE_NR_IDLE_REASONS];
	/* The largest sums, by falling time. */
	struct grtrace_idle_piece *causes;
	size_t nr_causes;
};

typedef int (*grtrace_idle_fn)(void *data, const struct grtrace_idle_piece *piece);

/* The selected pieces, by their beginnings. Each lasts as long as the call. */
int grtrace_idle_walk(struct grtrace_session *session, grtrace_idle_fn fn, void *data);
/* Sums them. Free @idle even if this fails. */
int grtrace_idle_make(struct grtrace_idle *idle, struct grtrace_session *session);
void grtrace_idle_free(struct grtrace_idle *idle);

#endif
