/* SPDX-License-Identifier: GPL-2.0 */
/* The output of 'grtrace stats'. */
#ifndef GRTRACE_OUTPUT_LIVE_STATS_H
#define GRTRACE_OUTPUT_LIVE_STATS_H

#include "analysis/output/live/kfd.h"
#include "analysis/output/live/usage.h"

struct grtrace_stats {
	struct grtrace_snapshot snapshot;
	/* Of all the time up to the snapshot. */
	struct grtrace_usage usage;
	struct grtrace_kfd_usage kfd;
	struct grtrace_coverage coverage;
	struct grtrace_listeners listeners;
};

void grtrace_stats_put_text(FILE *out, const struct grtrace_stats *stats);
void grtrace_stats_put_json(FILE *out, const struct grtrace_stats *stats);
/* Of the first @max_rings in the order of the usage. @stats is NULL if the core is not loaded. */
void grtrace_stats_put_prometheus(FILE *out, const struct grtrace_stats *stats, size_t max_rings);

#endif
