/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What held each job up at each moment.
 *
 * Every job, context and ring has a lane: spans of time, each with a reason. A span either is the
 * cause, or names the lane in which to look at the same moment: that of the job whose fence is
 * awaited, of the context, or of the ring. All the jobs in a queue share its lane, so the lanes
 * take room in proportion to the trace, however deep the queues are.
 */
#ifndef GRTRACE_MODEL_EXPLAIN_CAUSES_H
#define GRTRACE_MODEL_EXPLAIN_CAUSES_H

#include "analysis/model/explain/sharing.h"

/* After this many spans, as in a cycle, the cause is unknown. */
#define GRTRACE_MAX_HOPS 64

struct grtrace_causes {
	const struct grtrace_lives *lives;
	/* One for each life. */
	struct grtrace_job_lanes *of_jobs;
	struct grtrace_sharing sharing;
};

/* @lives must outlast @causes. Returns 0 or -ENOMEM; free it either way. */
int grtrace_causes_make(struct grtrace_causes *causes, const struct grtrace_lives *lives);
const struct grtrace_cause_lane *grtrace_causes_lane(const struct grtrace_causes *causes,
						     const struct grtrace_life *life);
void grtrace_causes_free(struct grtrace_causes *causes);

#endif
