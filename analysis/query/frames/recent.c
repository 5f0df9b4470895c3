// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/recent.h"

#include <string.h>

#include "common/units.h"

/* A thread may wait for a fence that is signalled already. */
#define SIGNALLED_BEFORE_NS (100 * GRTRACE_NS_PER_MS)

/* The DRM helpers commit from a workqueue, and msm from a thread for each CRTC. */
static bool is_worker(const char *comm)
{
	return !strncmp(comm, "kworker/", strlen("kworker/")) ||
	       !strncmp(comm, "crtc_commit:", strlen("crtc_commit:"));
}

void grtrace_recent_add_job(struct grtrace_recent *recent, const struct grtrace_job *job)
{
	recent->jobs[recent->nr_jobs++ % GRTRACE_RECENT_JOBS] = *job;
}

void grtrace_recent_add_wait(struct grtrace_recent *recent, const struct grtrace_thread_wait *wait)
{
	recent->waits[recent->nr_waits++ % GRTRACE_RECENT_WAITS] =
		(struct grtrace_recent_wait){ *wait, is_worker(wait->thread.comm), false };
}

const struct grtrace_job *grtrace_recent_job(const struct grtrace_recent *recent, size_t age,
					     int64_t since_ns)
{
	const struct grtrace_job *job;

	if (age >= recent->nr_jobs || age >= GRTRACE_RECENT_JOBS)
		return NULL;
	job = &recent->jobs[(recent->nr_jobs - 1 - age) % GRTRACE_RECENT_JOBS];
	return grtrace_recent_end_ns(job) > since_ns ? job : NULL;
}

struct grtrace_recent_wait *grtrace_recent_wait(struct grtrace_recent *recent, size_t age,
						int64_t since_ns)
{
	struct grtrace_recent_wait *wait;

	if (age >= recent->nr_waits || age >= GRTRACE_RECENT_WAITS)
		return NULL;
	wait = &recent->waits[(recent->nr_waits - 1 - age) % GRTRACE_RECENT_WAITS];
	return wait->wait.time.to_ns > since_ns ? wait : NULL;
}

const struct grtrace_job *grtrace_recent_job_of(const struct grtrace_recent *recent,
						const struct grtrace_thread_wait *wait)
{
	int64_t since_ns = wait->time.from_ns - SIGNALLED_BEFORE_NS;
	const struct grtrace_job *job;

	for (size_t age = 0; (job = grtrace_recent_job(recent, age, since_ns)); age++) {
		if (job->ctx == wait->fence_ctx && job->seqno == wait->fence_seqno)
			return job;
	}
	return NULL;
}
