/* SPDX-License-Identifier: GPL-2.0 */
/* Sums pieces of idle time by reason and by cause, in bounded memory. */
#ifndef GRTRACE_QUERY_IDLE_SUMS_H
#define GRTRACE_QUERY_IDLE_SUMS_H

#include "analysis/query/idle/idle.h"

/* Set idle, which is zeroed, and leave the rest zero. */
struct grtrace_idle_summing {
	struct grtrace_idle *idle;

	int64_t counts[GRTRACE_NR_IDLE_REASONS];
	struct grtrace_idle_cause *causes;
	/* The latest of each reason, which is often the next too. */
	struct grtrace_idle_cause *latest[GRTRACE_NR_IDLE_REASONS];
};

/* A grtrace_idle_fn. */
int grtrace_idle_summing_add(void *summing, const struct grtrace_idle_piece *piece);
/* Finishes the sums unless @err is set, and frees the rest. Returns @err or its own error. */
int grtrace_idle_summing_close(struct grtrace_idle_summing *summing, int err);

#endif
