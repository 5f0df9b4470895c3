/* SPDX-License-Identifier: GPL-2.0 */
/* Joins each kernel, copy and fill with the call that launched it, and makes it a job. */
#ifndef GRTRACE_MODEL_COMPUTE_LAUNCHES_H
#define GRTRACE_MODEL_COMPUTE_LAUNCHES_H

#include "analysis/model/compute/processes.h"
#include "analysis/model/jobs/trace.h"
#include "analysis/model/jobs/waits.h"
#include "analysis/model/tracks.h"

static inline enum grtrace_job_kind grtrace_span_job_kind(enum grtrace_span_kind kind)
{
	return GRTRACE_KIND_KERNEL + kind - GRTRACE_SPAN_KERNEL;
}

struct grtrace_launches {
	/* Where the jobs go, and their waits unless that is NULL. */
	struct grtrace_trace *trace;
	struct grtrace_waits *waits;
	/*
	 * With no trace, this gets each job, with the places of its span and of its call. @wait and
	 * @call may be NULL.
	 */
	int (*link)(void *data, const struct grtrace_job *job, const struct grtrace_wait *wait,
		    const struct grtrace_link_end *own, const struct grtrace_link_end *call);
	void *data;
	/* Jobs that started before their call, and the most by which one did. */
	int64_t early_jobs;
	int64_t most_early_ns;

	struct grtrace_spill *by_correlation;
	/* Following events takes time for each job, so it is done only where a stream waits. */
	bool has_event_waits;
};

/* Fill in where the jobs go before. Free it even if this fails. */
int grtrace_launches_init(struct grtrace_launches *launches);
/*
 * Takes every span. @input is the index among the trace's inputs, for a span that has a ring.
 * @place is where a viewer has the span, and is NULL if there is a trace.
 */
int grtrace_launches_add(struct grtrace_launches *launches,
			 const struct grtrace_run_process *process, const struct grtrace_span *span,
			 size_t input, const struct grtrace_link_end *place);
int grtrace_launches_finish(struct grtrace_launches *launches);
void grtrace_launches_free(struct grtrace_launches *launches);

#endif
