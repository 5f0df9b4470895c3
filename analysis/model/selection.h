/* SPDX-License-Identifier: GPL-2.0 */
/* Which jobs a command is about: by time, process, ring and device. */
#ifndef GRTRACE_MODEL_SELECTION_H
#define GRTRACE_MODEL_SELECTION_H

#include <stddef.h>

#include "analysis/model/jobs/job.h"

#define GRTRACE_MAX_TERMS 32

enum grtrace_term_kind {
	GRTRACE_TERM_PID,
	GRTRACE_TERM_COMM,
	GRTRACE_TERM_RING,
	GRTRACE_TERM_DEVICE,
};

struct grtrace_selection {
	/* On the trace's clock, less origin_ns. INT64_MIN and INT64_MAX if not given. */
	int64_t from_ns;
	int64_t to_ns;
	bool relative;
	/* Set by grtrace_selection_anchor(). */
	int64_t origin_ns;
	/* Of each kind that is here, a job must match one. */
	struct grtrace_term {
		enum grtrace_term_kind kind;
		/* A name or a shell pattern, which the caller keeps. */
		const char *text;
		int pid;
	} terms[GRTRACE_MAX_TERMS];
	size_t nr_terms;
};

/* Selects everything. */
void grtrace_selection_init(struct grtrace_selection *selection);
/* Call it with the trace's origin_ns, once the inputs are read and before any job is tested. */
void grtrace_selection_anchor(struct grtrace_selection *selection, int64_t origin_ns);
/* A job is in the time range if any of its life is, from its first step to its completion. */
bool grtrace_selection_has(const struct grtrace_selection *selection,
			   const struct grtrace_job *job);
/* The time range on CLOCK_MONOTONIC, for an input with that clock_offset_ns. */
struct grtrace_interval grtrace_selection_range(const struct grtrace_selection *selection,
						int64_t clock_offset_ns);
bool grtrace_selection_has_kind(const struct grtrace_selection *selection,
				enum grtrace_term_kind kind);
/* As its options, not escaped; empty if it selects everything. Returns @buf. */
char *grtrace_selection_describe(const struct grtrace_selection *selection, char *buf, size_t size);

static inline bool grtrace_selection_is_timed(const struct grtrace_selection *selection)
{
	return selection->from_ns != INT64_MIN || selection->to_ns != INT64_MAX;
}

static inline bool grtrace_selection_is_all(const struct grtrace_selection *selection)
{
	return !selection->nr_terms && !grtrace_selection_is_timed(selection);
}

#endif
