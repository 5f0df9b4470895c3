/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which other context had work on a job's engine while the job executed. Where several had, the one
 * that had been there longest is named, so two sequences serve all the jobs of an engine.
 */
#ifndef GRTRACE_QUERY_EXPLAIN_SHARING_H
#define GRTRACE_QUERY_EXPLAIN_SHARING_H

#include "analysis/query/explain/cause_sequence.h"

struct grtrace_engine_sequences {
	/* The job that had been executing longest, and the next after that one. */
	struct grtrace_cause_sequence oldest;
	struct grtrace_cause_sequence second;
};

/* A job's place on its engine. */
struct grtrace_turn {
	const struct grtrace_job_phases *phases;
	/* NULL if the job did not execute on a shared engine. */
	const struct grtrace_engine_sequences *engine;
	/* The turn begins no earlier than the end of the previous job in the same context. */
	struct grtrace_interval time;
	/* From this time on, the job was the longest-running one on the engine. */
	int64_t oldest_ns;
};

struct grtrace_sharing {
	/* One for each job; NULL if no job shared its engine. */
	struct grtrace_turn *turns;
	struct grtrace_engine_sequences *engines;
	size_t nr_engines;
};

/* Returns 0 or -ENOMEM; free it either way. */
int grtrace_sharing_make(struct grtrace_sharing *sharing,
			 const struct grtrace_phase_list *phase_list);
void grtrace_sharing_free(struct grtrace_sharing *sharing);

#endif
