// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/jobs/wait_log.h"

#include <errno.h>
#include <sys/param.h>

#define SORT_MEMORY ((size_t)1 << 20)

int grtrace_wait_log_put(struct grtrace_wait_log *log, int64_t time_ns,
			 struct grtrace_logged_wait wait)
{
	struct grtrace_logged_wait *kept;

	log->spill = log->spill ?: grtrace_spill_new(SORT_MEMORY, sizeof(wait), NULL);
	kept = log->spill ? grtrace_spill_add(log->spill, time_ns, sizeof(wait)) : NULL;
	if (!kept)
		return -ENOMEM;
	*kept = wait;
	return 0;
}

int grtrace_wait_log_add_launch(struct grtrace_wait_log *log, const struct grtrace_job *job,
				int64_t return_ns)
{
	int64_t until_ns = MIN(return_ns, job->at_ns[GRTRACE_START]);

	if (until_ns - job->at_ns[GRTRACE_SUBMIT] < GRTRACE_SLOW_LAUNCH_NS)
		return 0;
	return grtrace_wait_log_put(
		log, until_ns,
		(struct grtrace_logged_wait){ job->ctx, job->seqno,
					      .kind = GRTRACE_LOGGED_LAUNCHED });
}

void grtrace_wait_log_free(struct grtrace_wait_log *log)
{
	grtrace_spill_free(log->spill);
}
