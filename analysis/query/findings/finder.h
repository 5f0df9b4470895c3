/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources of findings share. grtrace-report(1) gives their thresholds. */
#ifndef GRTRACE_QUERY_FINDINGS_FINDER_H
#define GRTRACE_QUERY_FINDINGS_FINDER_H

#include "analysis/query/findings/command.h"
#include "analysis/query/findings/findings.h"
#include "common/sentence.h"

struct grtrace_finder {
	struct grtrace_findings *findings;
	struct grtrace_session *session;
	const struct grtrace_summary *summary;
	const struct grtrace_idle *idle;
	const struct grtrace_frames *frames;
};

/* Whether @ns is at least @percent of the report's span. */
static inline bool grtrace_finder_is_share(const struct grtrace_finder *finder, int64_t ns,
					   int percent)
{
	return (__int128)ns * 100 >= (__int128)finder->summary->span_ns * percent;
}

/* @sentence lacks its last full stop. @words and @scope are as for grtrace_command_make(). */
int grtrace_finder_add(const struct grtrace_finder *finder, const char *kind,
		       const struct grtrace_sentence *sentence, const char *words,
		       enum grtrace_command_scope scope);
/* The same, where the command explains @job. */
int grtrace_finder_add_job(const struct grtrace_finder *finder, const char *kind,
			   const struct grtrace_sentence *sentence, const struct grtrace_job *job);
/* Gives the latest finding its time. Returns 0. */
int grtrace_finder_place(const struct grtrace_finder *finder, int64_t from_ns, int64_t to_ns);
/* Such as "game (192)". Either of the two may be unknown. */
void grtrace_sentence_add_process(struct grtrace_sentence *to, const char *comm, int64_t pid);

/* Each adds the findings of one kind, if there are any. These tell of what went wrong. */
int grtrace_find_hang(const struct grtrace_finder *finder);
int grtrace_find_faults(const struct grtrace_finder *finder);
int grtrace_find_failed(const struct grtrace_finder *finder);
int grtrace_find_lost_events(const struct grtrace_finder *finder);
/* These tell of lost time. */
int grtrace_find_late_frames(const struct grtrace_finder *finder);
int grtrace_find_delay(const struct grtrace_finder *finder);
int grtrace_find_shared_gpu(const struct grtrace_finder *finder);
int grtrace_find_straggler(const struct grtrace_finder *finder);
int grtrace_find_evictions(const struct grtrace_finder *finder);
int grtrace_find_idle(const struct grtrace_finder *finder);

#endif
