/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a command is about: a range of time, and processes, rings and devices. Jobs, queues, spans
 * and records all pass this one test.
 */
#ifndef GRTRACE_MODEL_SELECTION_H
#define GRTRACE_MODEL_SELECTION_H

#include "analysis/model/jobs/job.h"
#include "analysis/model/owners.h"

#define GRTRACE_MAX_TERMS 32

enum grtrace_term_kind {
	GRTRACE_TERM_PID,
	GRTRACE_TERM_COMM,
	GRTRACE_TERM_RING,
	GRTRACE_TERM_DEVICE,
};

struct grtrace_selection {
	/* As the command shows times. INT64_MIN and INT64_MAX if not given. */
	int64_t from_ns;
	int64_t to_ns;
	/* The command shows CLOCK_MONOTONIC, and not the trace's clock. */
	bool on_monotonic;
	/* It counts from the inputs' first record. */
	bool relative;
	/* A timeline leaves out the CPU scheduler's events, and the records that go with them. */
	bool without_sched;
	/* Of each kind that is here, a subject must match one. */
	struct grtrace_term {
		enum grtrace_term_kind kind;
		/* A name or a shell pattern, which the caller keeps. */
		const char *text;
		int pid;
	} terms[GRTRACE_MAX_TERMS];
	size_t nr_terms;

	const struct grtrace_owners *owners;
	/* Set by grtrace_selection_anchor(): the time that is shown as 0, on the clock shown. */
	int64_t origin_ns;
	/* That clock less CLOCK_MONOTONIC, for whatever is not a job. */
	int64_t clock_offset_ns;
};

/* Anything that can be selected. Either pid may be GRTRACE_UNKNOWN, and any name NULL or empty. */
struct grtrace_subject {
	int64_t pid;
	int64_t ns_pid;
	/* The pid is a thread's id, and the process is tgid if that is above 0. */
	bool is_thread;
	int64_t tgid;
	/* It is the machine's, and so is kept whichever processes are selected. */
	bool is_shared;
	const char *comm;
	const char *ring;
	const char *device;
	/* Other names: that of a process whose comm is its rank, and a GPU's index and label. */
	const char *program;
	const struct grtrace_gpu *gpu;
	/* On CLOCK_MONOTONIC. A subject whose time is unknown lies in no range. */
	struct grtrace_interval time;
};

/* Where a thread's process is unknown, the thread stands for it. */
int64_t grtrace_subject_process(const struct grtrace_owners *owners,
				const struct grtrace_subject *subject);
struct grtrace_subject grtrace_kfd_subject(const struct grtrace_kfd_record *record,
					   struct grtrace_interval time);
struct grtrace_subject grtrace_tsg_subject(const struct grtrace_tsg_record *record,
					   struct grtrace_interval time);

/* Selects everything. */
void grtrace_selection_init(struct grtrace_selection *selection,
			    const struct grtrace_owners *owners);
/*
 * Call it once the inputs are read, and before any time is tested. @first_ns is their first record
 * on CLOCK_MONOTONIC, and @clock_offset_ns is the trace's clock less that one.
 */
void grtrace_selection_anchor(struct grtrace_selection *selection, int64_t first_ns,
			      int64_t clock_offset_ns);
/* The time range on CLOCK_MONOTONIC, for an input with that clock_offset_ns. */
struct grtrace_interval grtrace_selection_range(const struct grtrace_selection *selection,
						int64_t clock_offset_ns);

/* The two halves of the test: by process, ring and device; and by time. */
bool grtrace_selection_matches(const struct grtrace_selection *selection,
			       const struct grtrace_subject *subject);
bool grtrace_selection_overlaps(const struct grtrace_selection *selection,
				struct grtrace_interval time);
/* A job's time runs from its first step to its completion, and on if it never completed. */
bool grtrace_selection_matches_job(const struct grtrace_selection *selection,
				   const struct grtrace_job *job);
bool grtrace_selection_overlaps_job(const struct grtrace_selection *selection,
				    const struct grtrace_job *job);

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

static inline bool grtrace_selection_names_processes(const struct grtrace_selection *selection)
{
	return grtrace_selection_has_kind(selection, GRTRACE_TERM_PID) ||
	       grtrace_selection_has_kind(selection, GRTRACE_TERM_COMM);
}

static inline bool grtrace_selection_takes(const struct grtrace_selection *selection,
					   const struct grtrace_subject *subject)
{
	return grtrace_selection_overlaps(selection, subject->time) &&
	       grtrace_selection_matches(selection, subject);
}

static inline bool grtrace_selection_has(const struct grtrace_selection *selection,
					 const struct grtrace_job *job)
{
	return grtrace_selection_is_all(selection) ||
	       (grtrace_selection_overlaps_job(selection, job) &&
		grtrace_selection_matches_job(selection, job));
}

#endif
