/* SPDX-License-Identifier: GPL-2.0 */
/* The phases that each job is known to have been in, and whose fences it waited for. */
#ifndef GRTRACE_MODEL_JOBS_PHASES_H
#define GRTRACE_MODEL_JOBS_PHASES_H

#include "analysis/model/jobs/trace.h"
#include "analysis/model/jobs/waits.h"

/* A phase is named by the step that begins it. */
#define GRTRACE_NR_PHASES GRTRACE_COMPLETE

/* Times are the job's: on CLOCK_MONOTONIC. */
struct grtrace_job_phases {
	const struct grtrace_job *job;
	/* From the first step seen to the last, or to the trace's end if the job is stuck. */
	int64_t from_ns;
	int64_t to_ns;
	/* When each phase ended, or the trace did. Unknown unless the job was surely in it. */
	int64_t until_ns[GRTRACE_NR_PHASES];
	const struct grtrace_wait *waits;
	size_t nr_waits;
	/* The job has no waits other than those listed. */
	bool all_waits;
	/* Nothing was lost or filtered in its time, so what the trace lacks did not happen. */
	bool loss_free;
	/* The job is unfinished, and surely took no further step. */
	bool stuck;
	/* Equal for the jobs of one process, and below nr_owners. */
	size_t owner;
};

/* A wait whose end is known, and the job whose fence it was for. */
struct grtrace_dependency {
	int64_t from_ns;
	int64_t to_ns;
	/* NULL if the fence is of no job in the trace. */
	const struct grtrace_job_phases *on;
	/* When that job had done what was waited for: its commit or completion, at most to_ns. */
	int64_t met_ns;
};

struct grtrace_phase_list {
	/* In the order of the trace's jobs. */
	struct grtrace_job_phases *jobs;
	size_t nr_jobs;
	size_t nr_owners;
	/* Every job is loss-free. */
	bool loss_free;
	/* The ways in which the trace was thinned. */
	unsigned int thinning;
	/* By fence, then by time. */
	struct grtrace_job_phases **by_key;
};

/*
 * @trace and @waits are finished, and must outlast @phase_list. Returns 0 or -ENOMEM; free
 * @phase_list either way.
 */
int grtrace_phase_list_make(struct grtrace_phase_list *phase_list,
			    const struct grtrace_trace *trace, const struct grtrace_waits *waits);
/* For the job's wait number @which. Returns false if nothing tells when that ended. */
bool grtrace_phase_list_dependency(const struct grtrace_phase_list *phase_list,
				   const struct grtrace_job_phases *phases, size_t which,
				   struct grtrace_dependency *dependency);
/* Returns the jobs sorted by @compare, in an array to free; or NULL, having said why. */
struct grtrace_job_phases **grtrace_phase_list_sort(const struct grtrace_phase_list *phase_list,
						    int (*compare)(const void *, const void *));
void grtrace_phase_list_free(struct grtrace_phase_list *phase_list);

/* For a @compare function: the job that one of its arguments points to. */
static inline const struct grtrace_job_phases *grtrace_phases_at(const void *item)
{
	return *(const struct grtrace_job_phases *const *)item;
}

#endif
