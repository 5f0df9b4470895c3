/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up a program's runtime calls or its markers by name, with the jobs launched inside them. */
#ifndef GRTRACE_QUERY_RANGES_RANGES_H
#define GRTRACE_QUERY_RANGES_RANGES_H

#include "analysis/model/table.h"
#include "analysis/session/session.h"

#define GRTRACE_LOAD_FOR_CALLS (GRTRACE_LOAD_JOBS | GRTRACE_LOAD_SPANS | GRTRACE_LOAD_LOG_CALLS)
#define GRTRACE_LOAD_FOR_MARKERS (GRTRACE_LOAD_JOBS | GRTRACE_LOAD_SPANS | GRTRACE_LOAD_MARKERS)

/* The caller sets the first member, and zeroes the rest. */
struct grtrace_ranges {
	bool of_markers;

	/* Calls by falling time. Markers by falling GPU time, and then counters and instants. */
	struct grtrace_range_name **names;
	size_t nr_names;
	/* Ranges whose end is unknown. They are in no figure. */
	int64_t unended;
	/* Jobs of which it is not known when they were launched. They are in no range. */
	int64_t unplaced_jobs;
	/* The selection leaves out some jobs that were launched in a selected range. */
	bool lacks_jobs;
	/* Some marker counts the jobs of another thread. */
	bool has_helper_jobs;

	struct grtrace_range_name *table;
	/* Instants and counters. */
	struct grtrace_range_name *points;
};

/* Free it even if this fails. */
int grtrace_ranges_make(struct grtrace_ranges *ranges, struct grtrace_session *session);
struct grtrace_table grtrace_ranges_table(const struct grtrace_ranges *ranges);
void grtrace_ranges_free(struct grtrace_ranges *ranges);

#endif
