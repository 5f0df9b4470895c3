/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the gaps that are worth showing, and sums each of them by cause. */
#ifndef GRTRACE_QUERY_IDLE_LONGEST_H
#define GRTRACE_QUERY_IDLE_LONGEST_H

#include "analysis/query/idle/idle.h"

#define GRTRACE_NR_LONGEST_GAPS 5

struct grtrace_idle_gap {
	/* NULL if there is no such gap. */
	const struct grtrace_ring *ring;
	/* On CLOCK_MONOTONIC, to which shown_offset_ns is added. */
	struct grtrace_interval time;
	int64_t shown_offset_ns;
	/* The part of it whose reason is known. */
	int64_t known_ns;
	struct grtrace_idle sums;
};

/* All zeros is a valid start. */
struct grtrace_longest_gaps {
	/* By falling known time. The one after them is the gap that the job ended. */
	struct grtrace_idle_gap gaps[GRTRACE_NR_LONGEST_GAPS + 1];
};

/* @job may be NULL. Free @longest even if this fails. */
int grtrace_longest_gaps_make(struct grtrace_longest_gaps *longest,
			      const struct grtrace_session *session,
			      struct grtrace_idle_pieces *pieces, const struct grtrace_job *job);
void grtrace_longest_gaps_free(struct grtrace_longest_gaps *longest);

#endif
