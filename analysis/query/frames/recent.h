/* SPDX-License-Identifier: GPL-2.0 */
/* The jobs and the waits for fences that ended most recently, as a trace is played in order. */
#ifndef GRTRACE_QUERY_FRAMES_RECENT_H
#define GRTRACE_QUERY_FRAMES_RECENT_H

#include "analysis/model/jobs/job.h"
#include "analysis/model/threads/threads.h"

#define GRTRACE_RECENT_JOBS 4096
#define GRTRACE_RECENT_WAITS 1024

/* All zeros is a valid start. Both lists are rings, and the counts only grow. */
struct grtrace_recent {
	struct grtrace_job jobs[GRTRACE_RECENT_JOBS];
	size_t nr_jobs;
	struct grtrace_recent_wait {
		struct grtrace_thread_wait wait;
		/* The thread is of a kind that commits page flips for the kernel. */
		bool by_worker;
		/* A flip has been found to follow from it. */
		bool claimed;
	} waits[GRTRACE_RECENT_WAITS];
	size_t nr_waits;
};

/* When the job's fence was signalled, or GRTRACE_UNKNOWN. */
static inline int64_t grtrace_recent_end_ns(const struct grtrace_job *job)
{
	return job->at_ns[grtrace_job_saw(job, GRTRACE_END) ? GRTRACE_END : GRTRACE_COMPLETE];
}

void grtrace_recent_add_job(struct grtrace_recent *recent, const struct grtrace_job *job);
void grtrace_recent_add_wait(struct grtrace_recent *recent, const struct grtrace_thread_wait *wait);
/* The one that ended @age places before the last. NULL unless it ended after @since_ns. */
const struct grtrace_job *grtrace_recent_job(const struct grtrace_recent *recent, size_t age,
					     int64_t since_ns);
struct grtrace_recent_wait *grtrace_recent_wait(struct grtrace_recent *recent, size_t age,
						int64_t since_ns);
/* The job whose fence @wait was for, or NULL. */
const struct grtrace_job *grtrace_recent_job_of(const struct grtrace_recent *recent,
						const struct grtrace_thread_wait *wait);

#endif
