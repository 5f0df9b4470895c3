/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The statistics of one duration over many jobs, of which some may be only bounds. A statistic is
 * exact if it comes out the same with every job at its least and with every job at its most.
 */
#ifndef GRTRACE_MODEL_SUMMARY_DURATIONS_H
#define GRTRACE_MODEL_SUMMARY_DURATIONS_H

#include "analysis/model/jobs/job.h"
#include "analysis/model/summary/distribution.h"

/* One job's duration, made once for all the groups that it goes to. */
struct grtrace_duration_sample {
	/* Its ns is GRTRACE_UNKNOWN if there is none. */
	struct grtrace_sample value;
	struct grtrace_interval range;
	enum grtrace_bound bound;
};

/* A zeroed one is empty. */
struct grtrace_durations {
	struct grtrace_distribution values;
	/* How many of them are bounds. */
	int64_t nr_bounds;
	/* Of the bounds whose ranges do not show them; see grtrace_job_range(). */
	enum grtrace_bound unranged;
	/* With every job at its least, and at its most. NULL while that is the same as values. */
	struct grtrace_distribution *extremes[2];
};

struct grtrace_duration_sample grtrace_duration_sample_of(const struct grtrace_job *job,
							  enum grtrace_duration which);
/* Returns 0 or -ENOMEM. */
int grtrace_durations_add(struct grtrace_durations *durations,
			  const struct grtrace_duration_sample *sample);
/* Call it after the last value, and before the next two. */
void grtrace_durations_finish(struct grtrace_durations *durations);
struct grtrace_interval grtrace_durations_range(const struct grtrace_durations *durations,
						enum grtrace_statistic which);
enum grtrace_bound grtrace_durations_bound(const struct grtrace_durations *durations,
					   enum grtrace_statistic which);
void grtrace_durations_free(struct grtrace_durations *durations);

#endif
