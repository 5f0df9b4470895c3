/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the gaps in which a device ran nothing, and the reason for each part of them. */
#ifndef GRTRACE_QUERY_IDLE_IDLE_H
#define GRTRACE_QUERY_IDLE_IDLE_H

#include "analysis/query/threads/thread_time.h"

/* With GRTRACE_LOAD_JOBS or GRTRACE_LOAD_PHASES, which give the same figures. */
#define GRTRACE_LOAD_FOR_IDLE (GRTRACE_LOAD_FOR_THREAD_TIME | GRTRACE_LOAD_WAIT_LOG)

/* A part of a gap, or the sum of the parts that have one cause. */
struct grtrace_idle_piece {
	/* One of the device's rings. It is the same for all the pieces of that device. */
	const struct grtrace_ring *ring;
	/* On CLOCK_MONOTONIC. For a sum, it is the longest part's. */
	struct grtrace_interval time;
	int64_t duration_ns;
	int64_t count;
	/* Of a sum: its share of all idle time, in hundredths of a percent; and its bound. */
	int64_t share;
	enum grtrace_bound bound;
	enum grtrace_idle_reason reason;
	/* The thread that submitted the next job, with the name of its process. */
	struct grtrace_task thread;
	/* A sum has the pid, the tid and the marker only if all its parts agree on them. */
	struct grtrace_task by;
	/* May be empty. */
	const char *marker;
	/* Add this to a time for the one that is shown. */
	int64_t shown_offset_ns;
};

/* All zeros is a valid start. */
struct grtrace_idle {
	int64_t total_ns;
	int64_t reason_ns[GRTRACE_NR_IDLE_REASONS];
	/* The sums, by falling time. */
	struct grtrace_idle_piece *causes;
	size_t nr_causes;
	/* There were too many to hold, so small ones are missing. */
	bool lacks_causes;
	/* The reasons that have any time, by falling time. */
	struct grtrace_idle_sum {
		enum grtrace_idle_reason reason;
		int64_t duration_ns;
		int64_t count;
		/* Of total_ns, in hundredths of a percent. */
		int64_t share;
	} sums[GRTRACE_NR_IDLE_REASONS];
	size_t nr_sums;
};

typedef int (*grtrace_idle_fn)(void *data, const struct grtrace_idle_piece *piece);

/* The selected pieces, in flat memory. All zeros is a valid start. */
struct grtrace_idle_pieces {
	struct grtrace_spill *spill;
};

/* Free @pieces even if this fails. */
int grtrace_idle_pieces_make(struct grtrace_idle_pieces *pieces, struct grtrace_session *session);
/* By their beginnings. Each lasts as long as the call. It can be repeated. */
int grtrace_idle_pieces_walk(struct grtrace_idle_pieces *pieces, grtrace_idle_fn fn, void *data);
void grtrace_idle_pieces_free(struct grtrace_idle_pieces *pieces);
/* All three in one call. */
int grtrace_idle_walk(struct grtrace_session *session, grtrace_idle_fn fn, void *data);
/* Sums them. Free @idle even if this fails. */
int grtrace_idle_make(struct grtrace_idle *idle, struct grtrace_session *session);
void grtrace_idle_free(struct grtrace_idle *idle);

#endif
