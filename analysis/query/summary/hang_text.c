// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/hang_text.h"

#include <inttypes.h>

enum grtrace_step grtrace_hang_last_step(const struct grtrace_hang *hang)
{
	enum grtrace_step step = GRTRACE_START;

	while (step > GRTRACE_SUBMIT && !grtrace_job_saw(&hang->job, step))
		step--;
	return step;
}

void grtrace_job_describe(struct grtrace_sentence *to, const struct grtrace_job *job)
{
	grtrace_sentence_add(to, "job %" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
	if (job->pid != GRTRACE_UNKNOWN)
		grtrace_sentence_add(to, " of %s (%d)", job->comm, job->pid);
	if (job->ring && job->ring->name[0])
		grtrace_sentence_add(to, " on %s%s%s", job->ring->name,
				     job->ring->device[0] ? " of " : "", job->ring->device);
}

void grtrace_hang_describe(struct grtrace_sentence *to, const struct grtrace_hang *hang)
{
	static const char *const states[] = { "waiting in the scheduler", "on the ring",
					      "executing" };
	const char *state = states[grtrace_hang_last_step(hang)];

	grtrace_sentence_add(to,
			     "%sHANG: ", hang->kind == GRTRACE_HANG_POSSIBLE ? "POSSIBLE " : "");
	grtrace_job_describe(to, &hang->job);
	if (hang->kind == GRTRACE_HANG_UNFINISHED)
		grtrace_sentence_add(to,
				     " never finished. When the trace ended, it had been %s for %s",
				     state, grtrace_duration_label(hang->stalled_ns).text);
	else if (hang->kind == GRTRACE_HANG_POSSIBLE)
		grtrace_sentence_add(
			to,
			" has no end, though the trace may lack it. It was last seen %s, %s before the trace ended",
			state, grtrace_duration_label(hang->stalled_ns).text);
	else if (hang->stalled_ns != GRTRACE_UNKNOWN)
		grtrace_sentence_add(to, " timed out after %s",
				     grtrace_duration_label(hang->stalled_ns).text);
	else
		grtrace_sentence_add(to, " timed out");
	if (hang->behind > 0)
		grtrace_sentence_add(to, ", with %" PRId64 " job%s behind it", hang->behind,
				     grtrace_plural(hang->behind));
}
