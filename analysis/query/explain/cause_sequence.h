/* SPDX-License-Identifier: GPL-2.0 */
/* The time of a job, a context or a ring, in spans; analysis/query/explain/causes.h says what for. */
#ifndef GRTRACE_QUERY_EXPLAIN_CAUSE_SEQUENCE_H
#define GRTRACE_QUERY_EXPLAIN_CAUSE_SEQUENCE_H

#include "analysis/model/jobs/phases.h"

enum grtrace_reason {
	/* In the scheduler. */
	GRTRACE_REASON_CONTEXT,
	GRTRACE_REASON_FENCE,
	GRTRACE_REASON_RING_BUSY,
	GRTRACE_REASON_SCHEDULER,
	/* After the scheduler. */
	GRTRACE_REASON_QUEUE,
	/* A compute job is first in its stream. */
	GRTRACE_REASON_LAUNCH,
	GRTRACE_REASON_EVICTED,
	GRTRACE_REASON_SHARED,
	GRTRACE_REASON_EXEC,
	GRTRACE_REASON_COMPLETE,
	GRTRACE_REASON_UNKNOWN,
	GRTRACE_NR_REASONS,
};

struct grtrace_cause_span {
	int64_t from_ns;
	int64_t to_ns;
	enum grtrace_reason reason;
	bool inferred;
	/*
	 * The job that is in this state. NULL for the scheduler's own time, for unknown time, and
	 * in a context's sequence.
	 */
	const struct grtrace_job_phases *phases;
	/* Set if the reason is a fence. */
	const struct grtrace_wait *wait;
	/* The sequence to look at next, or NULL if this span is the cause. */
	const struct grtrace_cause_sequence *next;
};

struct grtrace_cause_sequence {
	/* In order, with no overlap. */
	struct grtrace_cause_span *spans;
	size_t nr_spans;
	/* The reason for the time between spans. */
	enum grtrace_reason otherwise;
};

/* Makes one job's sequence from left to right. */
struct grtrace_cause_writer {
	struct grtrace_cause_sequence *sequence;
	const struct grtrace_job_phases *phases;
	/* The sequence is complete up to here. */
	int64_t now_ns;
	/* How many spans the sequence already has room for, or 0 if it is to grow. */
	size_t room;
	/* The first failure. Nothing is added after it. */
	int err;
};

/* The job is in the state of @span from now until @to_ns, if that is later. */
void grtrace_cause_writer_add(struct grtrace_cause_writer *writer, int64_t to_ns,
			      struct grtrace_cause_span span);

/* The span, or the gap, that holds @time_ns. @cursor begins as 0, and speeds a walk forwards. */
struct grtrace_cause_span grtrace_cause_sequence_at(const struct grtrace_cause_sequence *sequence,
						    size_t *cursor, int64_t time_ns);
/* The index of the first span that ends after @time_ns. */
size_t grtrace_cause_sequence_search(const struct grtrace_cause_sequence *sequence,
				     int64_t time_ns);

/* Appends the part of @span that lies after the last span. Returns 0 or -ENOMEM. */
int grtrace_cause_sequence_extend(struct grtrace_cause_sequence *sequence,
				  struct grtrace_cause_span span);
/*
 * Fills @sequence with the job that executed at each moment. @jobs are one ring's, in the order of
 * their ends. Before @unseen_ns, jobs that the trace lacks may have executed. Returns 0 or -ENOMEM.
 */
int grtrace_cause_sequence_of_ring(struct grtrace_cause_sequence *sequence,
				   struct grtrace_job_phases *const *jobs, size_t nr_jobs,
				   bool loss_free, int64_t unseen_ns);

#endif
