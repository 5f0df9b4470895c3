/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses a session's job to explain, and accounts for its time. */
#ifndef GRTRACE_QUERY_EXPLAIN_EXPLANATION_H
#define GRTRACE_QUERY_EXPLAIN_EXPLANATION_H

#include "analysis/model/ioctls.h"
#include "analysis/query/explain/ahead.h"
#include "analysis/query/explain/delays.h"
#include "analysis/session/session.h"

#define GRTRACE_LOAD_FOR_EXPLAIN (GRTRACE_LOAD_PHASES | GRTRACE_LOAD_IOCTLS)

struct grtrace_job_name {
	/* As the user wrote it. */
	const char *text;
	uint64_t ctx;
	uint64_t seqno;
};

/* All zeros is a valid start. It points into the session. */
struct grtrace_explanation {
	struct grtrace_path path;
	/* The delays of the explained job alone, and those of all selected jobs. */
	struct grtrace_delays culprits;
	struct grtrace_delays delays;
	struct grtrace_ahead ahead;
	/* The job is the default one, and was chosen by the time for which it held its stream. */
	bool held_stream_longest;
	struct grtrace_submission submission;
	/* The selection, written as options; empty if all jobs are selected. */
	char selection[256];
	const struct grtrace_quality *quality;

	struct grtrace_causes causes;
};

/* Sums the delays of all selected jobs, once the causes are made. It warns if it leaves any out. */
int grtrace_explanation_sum_delays(struct grtrace_explanation *explanation,
				   struct grtrace_session *session, bool is_bounded);
/* With no text in @name, the job is a flight recording's trigger, or else the slowest selected. */
int grtrace_explanation_make(struct grtrace_explanation *explanation,
			     struct grtrace_session *session, const struct grtrace_job_name *name);
/* Makes only the path and the culprits. Returns -ENOENT, silently, if the trace lacks the job. */
int grtrace_explanation_of_trigger(struct grtrace_explanation *explanation,
				   struct grtrace_session *session,
				   const struct grtrace_trigger *trigger);
void grtrace_explanation_free(struct grtrace_explanation *explanation);

#endif
