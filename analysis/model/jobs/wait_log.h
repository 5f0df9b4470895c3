/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps in flat memory what tells why a job started late, which the job itself does not say. It is
 * the same whether the jobs are streamed or held.
 */
#ifndef GRTRACE_MODEL_JOBS_WAIT_LOG_H
#define GRTRACE_MODEL_JOBS_WAIT_LOG_H

#include "analysis/model/jobs/job.h"
#include "common/spill.h"

/* A launch call that returns sooner than this is not logged. */
#define GRTRACE_SLOW_LAUNCH_NS 100000

struct grtrace_logged_wait {
	/* The job that waits. */
	uint64_t ctx;
	uint64_t seqno;
	uint64_t fence_ctx;
	uint64_t fence_seqno;
	enum grtrace_logged_kind {
		GRTRACE_LOGGED_ENTER,
		GRTRACE_LOGGED_EXIT,
		/* The call that launched a compute job returned, or the job started. */
		GRTRACE_LOGGED_LAUNCHED,
	} kind;
};

/* All zeros is a valid start. */
struct grtrace_wait_log {
	/* Of struct grtrace_logged_wait, by time on CLOCK_MONOTONIC. NULL if there is none. */
	struct grtrace_spill *spill;
	/* The last completion that tells neither a submission nor a start, or 0. */
	int64_t last_bare_end_ns;
	/* A job has an event of its own for its submission. */
	bool has_submits;
};

/* These return 0 or -ENOMEM. */
int grtrace_wait_log_put(struct grtrace_wait_log *log, int64_t time_ns,
			 struct grtrace_logged_wait wait);
/* For a compute job whose launch call returned at @return_ns. */
int grtrace_wait_log_add_launch(struct grtrace_wait_log *log, const struct grtrace_job *job,
				int64_t return_ns);
void grtrace_wait_log_free(struct grtrace_wait_log *log);

#endif
