/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The causes of a few jobs' delays, in bounded memory. Only the jobs and the waits around their
 * times are held, and they go through the same analysis as an entire trace does.
 */
#ifndef GRTRACE_QUERY_EXPLAIN_EXCERPT_H
#define GRTRACE_QUERY_EXPLAIN_EXCERPT_H

#include "analysis/query/explain/causes.h"

/* All zeros is a valid start. */
struct grtrace_excerpt {
	struct grtrace_causes causes;

	struct grtrace_job *jobs;
	struct grtrace_trace trace;
	struct grtrace_waits *waits;
	struct grtrace_phase_list phase_list;
};

/*
 * Takes the jobs on the drivers' rings that come within @margin_ns of any of @subjects, or with no
 * margin if those are too many. Returns -E2BIG, silently, if even these are. With the longest
 * job's latency as the margin, each job beside a subject has all its neighbours.
 * Free @excerpt even if this fails.
 * It needs GRTRACE_LOAD_WAIT_LOG.
 */
int grtrace_excerpt_make(struct grtrace_excerpt *excerpt, struct grtrace_session *session,
			 const struct grtrace_job *const *subjects, size_t nr_subjects,
			 int64_t margin_ns);
/* It leaves @excerpt ready to be made again. */
void grtrace_excerpt_free(struct grtrace_excerpt *excerpt);

#endif
