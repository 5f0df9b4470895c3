/* SPDX-License-Identifier: GPL-2.0 */
/* Compares the jobs of grtrace's events with those of the kernel's stock events in one recording. */
#ifndef GRTRACE_QUERY_CROSS_CHECK_H
#define GRTRACE_QUERY_CROSS_CHECK_H

#include "analysis/query/summary/distribution.h"
#include "analysis/model/jobs/job_store.h"
#include "common/units.h"

/* Both sides take a step's time at one place in the driver, a moment after each other. */
#define GRTRACE_CROSS_CHECK_NS GRTRACE_NS_PER_MS
#define GRTRACE_CROSS_CHECK_MIN_JOBS 10

enum grtrace_cross_check_side { GRTRACE_NATIVE, GRTRACE_STOCK, GRTRACE_NR_SIDES };

enum grtrace_outcome {
	GRTRACE_AGREED,
	GRTRACE_JOBS_DIFFER,
	GRTRACE_TIMES_DIFFER,
	/* The rest are reasons why the check is inconclusive. */
	GRTRACE_NO_NATIVE,
	GRTRACE_NO_STOCK,
	GRTRACE_NO_KEYS,
	GRTRACE_OTHER_CLOCK,
	GRTRACE_THINNED,
	GRTRACE_EVENTS_LOST,
	GRTRACE_NO_WORK,
	GRTRACE_FEW_JOBS,
	GRTRACE_NR_OUTCOMES,
};

struct grtrace_cross_check_tally {
	/* The ring's name is left empty if it may contain a process's name. */
	struct grtrace_ring ring;
	int64_t both;
	int64_t only[GRTRACE_NR_SIDES];
	/* For each step: the jobs compared, and the jobs whose native time is far off or missing. */
	int64_t compared[GRTRACE_NR_STEPS];
	int64_t apart[GRTRACE_NR_STEPS];
	/* The same ring, as the stock events name it. */
	const struct grtrace_ring *stock_ring;
};

struct grtrace_cross_check {
	enum grtrace_outcome outcome;
	/* Rings that differ come first, and then the busiest. */
	struct grtrace_cross_check_tally *rings;
	size_t nr_rings;
	struct grtrace_cross_check_tally all;
	/* Absolute differences, where both sides have the step. */
	struct grtrace_distribution differences[GRTRACE_NR_STEPS];
	/* For each side, the first job that only that side saw. */
	const struct grtrace_job *first_unmatched[GRTRACE_NR_SIDES];
	/* Jobs that are left out because they began before the recording or ended after it. */
	int64_t at_edges;
	int64_t keyless;
	int64_t stock_events;
	/* From the first record to the last GPU event, on the trace's clock. */
	struct grtrace_interval span;
	/* The native side holds the quality of the recording. */
	struct grtrace_job_store sides[GRTRACE_NR_SIDES];
	struct grtrace_source sources[GRTRACE_NR_SIDES];

	struct grtrace_stock *stage;
	/* grtrace made the recording, so its events were enabled even if there are none. */
	bool marked;
};

/* @check must not be moved afterwards. Free it even if this call fails. */
int grtrace_cross_check_init(struct grtrace_cross_check *check);
/* A grtrace_event_fn, for one input as its reader gives it. */
int grtrace_cross_check_add(void *check, const struct grtrace_event *event);
/* @err is the reader's result. Returns the first error. */
int grtrace_cross_check_finish(struct grtrace_cross_check *check, int err);
void grtrace_cross_check_free(struct grtrace_cross_check *check);

bool grtrace_cross_check_times_differ(const struct grtrace_cross_check_tally *tally);

#endif
