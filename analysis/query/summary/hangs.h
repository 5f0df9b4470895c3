/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the jobs that hung. Most recordings end with jobs in flight, so an unfinished job counts
 * only if it made no progress for much longer than the other jobs of its ring took.
 */
#ifndef GRTRACE_QUERY_SUMMARY_HANGS_H
#define GRTRACE_QUERY_SUMMARY_HANGS_H

#include "analysis/model/jobs/trace.h"
#include "common/units.h"

/* A stall shorter than this is never called a hang. */
#define GRTRACE_HANG_MIN_NS (100 * GRTRACE_NS_PER_MS)
/* Timeouts after the first this many are counted but not listed. */
#define GRTRACE_TIMEOUTS_KEPT 20

enum grtrace_hang_kind {
	/* The job never finished, and the trace would have shown its end. */
	GRTRACE_HANG_UNFINISHED,
	/* The driver gave up on it. */
	GRTRACE_HANG_TIMED_OUT,
	/* The job has no end in the trace, but its events may have been lost. */
	GRTRACE_HANG_POSSIBLE,
	GRTRACE_NR_HANG_KINDS,
};

struct grtrace_hang {
	struct grtrace_job job;
	enum grtrace_hang_kind kind;
	/* How long it made no progress. */
	int64_t stalled_ns;
	/* The other unfinished jobs of its ring; unknown after a timeout. */
	int64_t behind;
};

struct grtrace_hangs {
	/* After grtrace_hangs_finish(): by kind, and then the longest first. */
	struct grtrace_hang *hangs;
	size_t nr_hangs;
	int64_t counts[GRTRACE_NR_HANG_KINDS];
	/* Unfinished jobs that are neither a hang nor behind one. */
	int64_t other_unfinished;

	const struct grtrace_trace *trace;
	struct grtrace_ring_progress *rings;
	struct grtrace_waiting_context *contexts;
	bool any_ended;
};

/* These return 0 or -ENOMEM. Free @hangs either way. */
int grtrace_hangs_init(struct grtrace_hangs *hangs, const struct grtrace_trace *trace);
/* Takes every job, in the order of first steps. Only a selected job can be a hang. */
int grtrace_hangs_add(struct grtrace_hangs *hangs, const struct grtrace_job *job, bool selected);
int grtrace_hangs_finish(struct grtrace_hangs *hangs);
void grtrace_hangs_free(struct grtrace_hangs *hangs);

bool grtrace_job_timed_out(const struct grtrace_job *job, const struct grtrace_quality *quality);
/* Steps were left out on purpose, so an unfinished job means nothing. */
bool grtrace_hangs_are_hidden(const struct grtrace_quality *quality);

#endif
