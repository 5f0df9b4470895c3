/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairs the events of jobs that wait on fences, and notes until when the lack of an event means
 * something. It takes the same events as grtrace_trace_add().
 */
#ifndef GRTRACE_MODEL_JOBS_WAITS_H
#define GRTRACE_MODEL_JOBS_WAITS_H

#include "analysis/model/jobs/wait_log.h"

#define GRTRACE_WAITS_CPUS 8192

struct grtrace_wait {
	/* The job that waits. */
	uint64_t ctx;
	uint64_t seqno;
	uint64_t fence_ctx;
	uint64_t fence_seqno;
	int64_t from_ns;
	/* Unknown if its end was not seen. */
	int64_t to_ns;
};

/* All zeros is a valid start. */
struct grtrace_waits {
	/* Set these before the first event: to fill in the log, and to leave the list empty. */
	bool logs;
	bool skips_list;
	struct grtrace_wait_log log;

	/* By job, then by time, after grtrace_waits_finish(). */
	struct grtrace_wait *waits;
	size_t nr_waits;
	/* The stamp of each input's last record. */
	int64_t *ends_ns;
	size_t nr_ends;
	/* The stamp from which no buffer is known to lack events; 0 if no loss was placed. */
	int64_t settled_ns;
	/* If a loss was placed: the stamp until which no buffer is known to lack events. */
	int64_t unsettled_ns;

	struct grtrace_wait_step *steps;
	size_t nr_steps;
	bool just_lost;
	bool overwritten;
	bool cpus_seen[GRTRACE_WAITS_CPUS];
	/* Of each CPU's latest event of a job or a wait. */
	int64_t job_stamps_ns[GRTRACE_WAITS_CPUS];
};

/* A grtrace_event_fn. These return 0 or -ENOMEM. */
int grtrace_waits_add(void *waits, const struct grtrace_event *event);
int grtrace_waits_end_input(struct grtrace_waits *waits, int64_t last_stamp_ns);
/* For a wait that is known as a whole. */
int grtrace_waits_add_wait(struct grtrace_waits *waits, struct grtrace_wait wait);
/* For the beginning or the end of a wait, as another list's log has it. */
int grtrace_waits_add_step(struct grtrace_waits *waits, int64_t time_ns,
			   const struct grtrace_logged_wait *step);
int grtrace_waits_finish(struct grtrace_waits *waits);
/* The waits of that job's key that begin in that time, both ends included. Returns how many. */
size_t grtrace_waits_of(const struct grtrace_waits *waits, const struct grtrace_job *job,
			int64_t from_ns, int64_t to_ns, const struct grtrace_wait **first);
void grtrace_waits_free(struct grtrace_waits *waits);

#endif
