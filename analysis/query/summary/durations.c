// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/durations.h"

#include <errno.h>
#include <stdlib.h>

#include "analysis/model/jobs/bounds.h"

enum { LEAST, MOST, NR_EXTREMES };

/* Call this before the sample is added to durations->values. */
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

int grtrace_durations_add_bounds(struct grtrace_durations *durations, const struct grtrace_job *job,
				 enum grtrace_duration which, struct grtrace_sample value)
{
	enum grtrace_bound bound = grtrace_job_bound(job, which);
	struct grtrace_interval range = { value.ns, value.ns };
	int err;

	if (bound) {
		range = grtrace_job_range(job, which);
		durations->nr_bounds++;
		if (grtrace_job_has_unranged_bound(job))
			durations->unranged |= bound;
	}
	err = add_extreme(durations, LEAST, range.from_ns, value);
	return err ? err : add_extreme(durations, MOST, range.to_ns, value);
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
