// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/summary/durations.h"

#include <errno.h>
#include <stdlib.h>

#include "analysis/model/jobs/bounds.h"

enum { LEAST, MOST, NR_EXTREMES };

struct grtrace_duration_sample grtrace_duration_sample_of(const struct grtrace_job *job,
							  enum grtrace_duration which)
{
	int64_t ns = grtrace_job_duration_ns(job, which);
	struct grtrace_duration_sample sample = { .value.ns = ns, .range = { ns, ns } };

	if (ns == GRTRACE_UNKNOWN)
		return sample;
	sample.value = grtrace_sample_of(ns);
	if (!job->inexact && grtrace_job_saw(job, GRTRACE_END))
		return sample;
	sample.bound = grtrace_job_bound(job, which);
	sample.range = grtrace_job_range(job, which);
	return sample;
}

/* Call it before the sample is among the values. */
static int add_extreme(struct grtrace_durations *durations, int which, int64_t ns,
		       struct grtrace_sample value)
{
	struct grtrace_distribution **extreme = &durations->extremes[which];

	if (!*extreme && ns == value.ns)
		return 0;
	if (!*extreme) {
		*extreme = malloc(sizeof(**extreme));
		if (!*extreme || grtrace_distribution_copy(*extreme, &durations->values))
			return -ENOMEM;
	}
	return grtrace_distribution_add(*extreme, ns == value.ns ? value : grtrace_sample_of(ns));
}

int grtrace_durations_add(struct grtrace_durations *durations,
			  const struct grtrace_duration_sample *sample)
{
	struct grtrace_sample value = sample->value;

	if (sample->bound) {
		durations->nr_bounds++;
		if (sample->range.from_ns == sample->range.to_ns)
			durations->unranged |= sample->bound;
	}
	if (add_extreme(durations, LEAST, sample->range.from_ns, value) ||
	    add_extreme(durations, MOST, sample->range.to_ns, value))
		return -ENOMEM;
	return grtrace_distribution_add(&durations->values, value);
}

void grtrace_durations_finish(struct grtrace_durations *durations)
{
	grtrace_distribution_finish(&durations->values);
	for (int i = 0; i < NR_EXTREMES; i++) {
		if (durations->extremes[i])
			grtrace_distribution_finish(durations->extremes[i]);
	}
}

struct grtrace_interval grtrace_durations_range(const struct grtrace_durations *durations,
						enum grtrace_statistic which)
{
	const struct grtrace_distribution *values = &durations->values;
	int64_t most_ns = grtrace_distribution_get(durations->extremes[MOST] ?: values, which);

	return (struct grtrace_interval){
		grtrace_distribution_get(durations->extremes[LEAST] ?: values, which),
		/* A sum that overflows is unknown. */
		most_ns == GRTRACE_UNKNOWN && values->count ? INT64_MAX : most_ns,
	};
}

enum grtrace_bound grtrace_durations_bound(const struct grtrace_durations *durations,
					   enum grtrace_statistic which)
{
	int64_t ns = grtrace_distribution_get(&durations->values, which);
	struct grtrace_interval range = grtrace_durations_range(durations, which);

	return durations->unranged | grtrace_bound_of(ns > range.from_ns, range.to_ns > ns);
}

void grtrace_durations_free(struct grtrace_durations *durations)
{
	grtrace_distribution_free(&durations->values);
	for (int i = 0; i < NR_EXTREMES; i++) {
		if (durations->extremes[i])
			grtrace_distribution_free(durations->extremes[i]);
		free(durations->extremes[i]);
	}
}
