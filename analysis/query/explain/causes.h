/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What held each job up at each moment.
 *
 * Every job, context and ring has a sequence: spans of time, each with a reason. A span either is
 * the cause, or names the sequence in which to look at the same moment: that of the job whose fence
 * is awaited, of the context, or of the ring. All the jobs in a queue share its sequence, so the
 * sequences take room in proportion to the trace, however deep the queues are. Most jobs have a
 * short sequence, which is not stored but made whenever it is read.
 */
#ifndef GRTRACE_QUERY_EXPLAIN_CAUSES_H
#define GRTRACE_QUERY_EXPLAIN_CAUSES_H

#include "analysis/query/explain/sharing.h"
#include "analysis/query/explain/streams.h"

/* After this many spans, as in a cycle, the cause is unknown. */
#define GRTRACE_MAX_HOPS 64

struct grtrace_causes {
	const struct grtrace_phase_list *phase_list;
	/* One for each job; NULL if all are compute jobs, whose sequences are in streams. */
	struct grtrace_job_sequences *of_jobs;
	struct grtrace_sharing sharing;
	struct grtrace_stream_causes streams;
};

/* Room for a short sequence. A job with no waits and no shared engine has at most 13 spans. */
struct grtrace_sequence_room {
	struct grtrace_cause_sequence sequence;
	struct grtrace_cause_span spans[16];
};

typedef bool (*grtrace_phases_filter)(const void *data, const struct grtrace_job_phases *phases);

/* @session has phases, and must outlast @causes. Free @causes even if this fails. */
int grtrace_causes_make(struct grtrace_causes *causes, struct grtrace_session *session);
/*
 * The same for any list of jobs, but it leaves out the compute jobs. Unless @wants is NULL, the
 * time of the jobs that it does not take is unknown.
 */
int grtrace_causes_of_rings(struct grtrace_causes *causes,
			    const struct grtrace_phase_list *phase_list,
			    grtrace_phases_filter wants, const void *data);
/* The phases of the job that @job is a copy of, or NULL. */
const struct grtrace_job_phases *grtrace_causes_find(const struct grtrace_causes *causes,
						     const struct grtrace_job *job);
const struct grtrace_cause_sequence *grtrace_causes_sequence(
	const struct grtrace_causes *causes, const struct grtrace_job_phases *phases);
/* Returns @sequence with its spans, which may be built in @room. Always read through this. */
const struct grtrace_cause_sequence *grtrace_causes_read(
	const struct grtrace_causes *causes, const struct grtrace_cause_sequence *sequence,
	struct grtrace_sequence_room *room);
void grtrace_causes_free(struct grtrace_causes *causes);

#endif
