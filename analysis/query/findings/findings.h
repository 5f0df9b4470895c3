/* SPDX-License-Identifier: GPL-2.0 */
/* The few things in a session that a reader should see first. */
#ifndef GRTRACE_QUERY_FINDINGS_FINDINGS_H
#define GRTRACE_QUERY_FINDINGS_FINDINGS_H

#include "analysis/query/frames/frames.h"
#include "analysis/query/idle/idle.h"
#include "analysis/query/ranks/ranks.h"
#include "analysis/query/shared_gpu/shared_gpu.h"
#include "analysis/query/summary/summary.h"

/*
 * With GRTRACE_LOAD_JOBS or GRTRACE_LOAD_PHASES, which give the same findings. What idle time needs
 * includes the threads for the frames, and the log of waits for the largest delay.
 */
#define GRTRACE_LOAD_FOR_FINDINGS \
	(GRTRACE_LOAD_FOR_IDLE | GRTRACE_LOAD_DISPLAYS | GRTRACE_LOAD_QUEUE_LIST)

struct grtrace_finding {
	/* A word for programs, such as "hang", "delay", "idle" or "late_frames". */
	const char *kind;
	/* Full sentences. The names in them are not escaped. */
	char *text;
	/* The command that shows more, quoted for a shell. */
	char *command;
	/* On CLOCK_MONOTONIC. It is empty if the finding has no one place in time. */
	struct grtrace_interval time;
};

/* All zeros is a valid start. The most important comes first. */
struct grtrace_findings {
	struct grtrace_finding *list;
	size_t count;
	/* What to say if there is no finding. */
	const char *otherwise;
	/* These are made for the findings, and are empty without compute jobs. */
	struct grtrace_shared_gpus shared;
	struct grtrace_ranks ranks;
};

/* Free @findings even if this fails. */
int grtrace_findings_make(struct grtrace_findings *findings, struct grtrace_session *session,
			  const struct grtrace_summary *summary, const struct grtrace_idle *idle,
			  const struct grtrace_frames *frames);
/* Scripts rely on these columns: add to them, change none. */
struct grtrace_table grtrace_findings_table(const struct grtrace_findings *findings);
void grtrace_findings_free(struct grtrace_findings *findings);

#endif
