/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the jobs whose times are only bounds. A job's execution is taken to run from its start to
 * its end, which is wrong if it shared its engine or if one interrupt told of several ends. Both
 * show only in how a job lies among its neighbours.
 */
#ifndef GRTRACE_MODEL_JOBS_BOUNDS_H
#define GRTRACE_MODEL_JOBS_BOUNDS_H

#include "analysis/model/jobs/job.h"

/*
 * A queued job that ends this soon after the job ahead counts as batched, unless its input tells.
 * A driver takes 2 to 10 us to signal each fence of a batch.
 */
#define GRTRACE_BATCH_GAP_NS 20000

/*
 * Passes each job on to @fn in the order in which it came, once its neighbours are known. Rings'
 * indexes are below @nr_rings. With @jobs_missing, a job may have neighbours that never come.
 */
struct grtrace_bounds *grtrace_bounds_new(size_t nr_rings, bool jobs_missing, grtrace_job_fn fn,
					  void *data);
/* A grtrace_job_fn. Jobs must come in the order of their first steps. */
int grtrace_bounds_add(void *bounds, const struct grtrace_job *job);
/* Unless @err is set, passes on the rest. Frees @bounds, and returns the first error. */
int grtrace_bounds_close(struct grtrace_bounds *bounds, int err);

/* The rest is for jobs that have been passed on. This is GRTRACE_EXACT for an unknown duration. */
enum grtrace_bound grtrace_job_bound(const struct grtrace_job *job, enum grtrace_duration which);
/*
 * Its trace has no event for the return of run_job(), so every job on an idle ring includes that
 * time. A range for it would begin at 0 for most jobs, and no two such traces could be compared.
 */
static inline bool grtrace_job_has_unranged_bound(const struct grtrace_job *job)
{
	return job->inexact & GRTRACE_INEXACT_RUN_JOB && job->completed_at_end;
}

/* The least and the greatest that a known duration may truly be, apart from such a bound. */
struct grtrace_interval grtrace_job_range(const struct grtrace_job *job,
					  enum grtrace_duration which);
/* "shared", "batched", "run_job" or "end_not_seen"; empty if all its durations are exact. */
const char *grtrace_job_bound_reason(const struct grtrace_job *job);

#endif
