/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The statistics of one duration over many jobs, of which some may be only bounds. A statistic is
 * exact if it comes out the same with every job at its least and with every job at its most.
 */
#ifndef GRTRACE_QUERY_SUMMARY_DURATIONS_H
#define GRTRACE_QUERY_SUMMARY_DURATIONS_H

#include <errno.h>

#include "analysis/model/jobs/job.h"
#include "analysis/query/summary/distribution.h"

/* A zeroed one is empty. */
struct grtrace_durations {
	struct grtrace_distribution values;
	/* How many of the values are bounds. */
	int64_t nr_bounds;
	/* The direction of the bounds that have no known range; see grtrace_job_range(). */
	enum grtrace_bound unranged;
	/*
	 * The values with every job at its minimum, and at its maximum. NULL while equal to values.
	 */
	struct grtrace_distribution *extremes[2];
};

int grtrace_durations_add_bounds(struct grtrace_durations *durations, const struct grtrace_job *job,
				 enum grtrace_duration which, struct grtrace_sample value);

/* @value is duration @which of @job, and is known. Returns 0 or -ENOMEM. */
static inline int grtrace_durations_add(struct grtrace_durations *durations,
					const struct grtrace_job *job, enum grtrace_duration which,
					struct grtrace_sample value)
{
	bool may_be_bound = which == GRTRACE_LATENCY ? !grtrace_job_saw(job, GRTRACE_END) :
						       job->inexact && (which == GRTRACE_T_QUEUE ||
									which == GRTRACE_T_EXEC);

	if ((may_be_bound || durations->nr_bounds) &&
	    grtrace_durations_add_bounds(durations, job, which, value))
		return -ENOMEM;
	return grtrace_distribution_add(&durations->values, value);
}

/* Call this after the last value, and before the two functions below. */
void grtrace_durations_finish(struct grtrace_durations *durations);
struct grtrace_interval grtrace_durations_range(const struct grtrace_durations *durations,
						enum grtrace_statistic which);
enum grtrace_bound grtrace_durations_bound(const struct grtrace_durations *durations,
					   enum grtrace_statistic which);
void grtrace_durations_free(struct grtrace_durations *durations);

#endif
