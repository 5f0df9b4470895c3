/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the job that lost most time to something other than the usual queue of its own process. */
#ifndef GRTRACE_QUERY_FINDINGS_LARGEST_DELAY_H
#define GRTRACE_QUERY_FINDINGS_LARGEST_DELAY_H

#include "analysis/query/explain/delays.h"
#include "analysis/query/explain/excerpt.h"
#include "analysis/query/summary/summary.h"

struct grtrace_largest_delay {
	/* Its most_delayed is the job. NULL if no delay is notable. */
	const struct grtrace_group *process;
	int64_t latency_ns;
	/* A row of the job's culprits in 'grtrace explain'. There is a culprit if it is a job. */
	enum grtrace_cause cause;
	struct grtrace_job culprit;
	int64_t delay_ns;
	/* The culprit is the job's own process. */
	bool is_own;
	/* Otherwise, the row of its own process. */
	int64_t own_ns;
	/* Part of the delay is a wait for a fence; and part is a share of a time-sliced engine. */
	bool through_fence;
	bool is_shared;
	/* Too many jobs were in flight to find the cause, and delay_ns is all that the job waited. */
	bool is_unexplained;
};

int grtrace_largest_delay_find(struct grtrace_largest_delay *largest,
			       struct grtrace_session *session,
			       const struct grtrace_summary *summary);

#endif
