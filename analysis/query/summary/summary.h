/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics by ring, process, name and device. Memory follows their number, and the jobs in
 * flight. */
#ifndef GRTRACE_QUERY_SUMMARY_SUMMARY_H
#define GRTRACE_QUERY_SUMMARY_SUMMARY_H

#include "analysis/query/summary/devices.h"
#include "analysis/query/summary/durations.h"
#include "analysis/query/summary/hangs.h"
#include "analysis/model/jobs/job_store.h"
#include "analysis/query/summary/occupancy.h"
#include "analysis/query/summary/ring_family.h"
#include "analysis/model/selection.h"

#define GRTRACE_NR_SLOWEST 5

enum grtrace_scope { GRTRACE_BY_RING, GRTRACE_BY_PROCESS, GRTRACE_BY_NAME, GRTRACE_NR_SCOPES };

/* Ended by NULL. */
extern const char *const grtrace_scope_names[];

/* Every summary has rings and processes. */
enum grtrace_summary_option {
	/* Processes of one name are one group, and have no pid. */
	GRTRACE_SUMMARY_BY_COMM = 1 << 0,
	/* The kernel's jobs have no name, and so are all one group. */
	GRTRACE_SUMMARY_NAMES = 1 << 1,
	GRTRACE_SUMMARY_DEVICES = 1 << 2,
	GRTRACE_SUMMARY_NO_COMPUTE_JOBS = 1 << 3,
};

struct grtrace_group {
	const struct grtrace_summary *summary;
	enum grtrace_scope scope;
	/* Any job of the group. It tells the ring, the process or the name. */
	struct grtrace_job sample;
	int64_t jobs;
	/* Unknown if the group has completed jobs, and none of them has a status. */
	int64_t failed;
	int64_t unfinished;
	/* Jobs that timed out or surely hung, and those that may have hung. */
	int64_t hung;
	int64_t possibly_hung;
	bool never_finished;
	/* Of a process: the job on a driver's ring that waited longest to start, and for how long. */
	struct grtrace_job most_delayed;
	int64_t longest_wait_ns;
	/* A name has none, and only a ring has activity. */
	struct grtrace_occupancy occupancy;
	/* Whether one of its jobs was seen to enter the queue, and one to leave it. */
	bool entered;
	bool left;
	enum grtrace_bound busy_bound;
	enum grtrace_bound depth_bound;
	/* Over the jobs for which the duration is known. */
	struct grtrace_durations durations[GRTRACE_NR_DURATIONS];
};

struct grtrace_summary {
	const struct grtrace_trace *trace;
	const struct grtrace_selection *selection;
	/* Bits of enum grtrace_summary_option. */
	unsigned int options;
	/* The selected part of the inputs' span. It may be GRTRACE_UNKNOWN. */
	int64_t span_ns;
	/*
	 * The time over which utilisation, depth and activity are measured: that span, or its
	 * loss-free part.
	 */
	struct grtrace_slicing slicing;
	/* The slicing includes time in which some buffers lack events. */
	bool ragged;
	/* Add this to the slicing's times to get the times that are shown. */
	int64_t clock_offset_ns;
	/* Events were lost, filtered or thinned. */
	bool jobs_missing;
	/* The ways in which the recording was thinned, and their names. */
	unsigned int thinning;
	char thinned_by[GRTRACE_WAYS_MAX];
	/* All jobs in the inputs. Every other count is of the selected jobs. */
	int64_t all_jobs;
	int64_t jobs;
	int64_t compute_jobs;
	int64_t states[GRTRACE_NR_STATES];
	int64_t inferred_starts;
	/* The jobs that failed other than by a timeout, and the first of them. */
	int64_t failed;
	struct grtrace_job first_failed;
	/* The longest time between two steps of a job on a driver's ring, selected or not. */
	int64_t longest_job_ns;
	/* Unfinished jobs that had started and not ended. */
	int64_t executing;
	/* Jobs that had ended unseen by the time that they completed. */
	int64_t missed_ends;
	/* Jobs whose t_exec is a bound, for each reason. */
	int64_t shared;
	int64_t batched;
	int64_t with_run_job;
	struct grtrace_hangs hangs;
	/* Empty unless grtrace_summary_fold() has folded some. */
	struct grtrace_ring_families families;
	/* Rings by device and name; processes by rank, and then as names: by falling GPU time. */
	struct grtrace_group **groups[GRTRACE_NR_SCOPES];
	size_t nr_groups[GRTRACE_NR_SCOPES];
	/* The sum of t_exec over all names. */
	struct grtrace_exec_total {
		__int128 ns;
		enum grtrace_bound bound;
	} exec_total;
	struct grtrace_devices devices;
	struct grtrace_job slowest[GRTRACE_NR_SLOWEST];
	size_t nr_slowest;
};

/* The summary may not move, and points into the store and the selection. Always free it. */
int grtrace_summary_make(struct grtrace_summary *summary, struct grtrace_job_store *store,
			 const struct grtrace_selection *selection, unsigned int options);
/* Rebuilds it with each large family of rings as one, unless it has kernels or selected rings. */
int grtrace_summary_fold(struct grtrace_summary *summary, struct grtrace_job_store *store);
void grtrace_summary_free(struct grtrace_summary *summary);

/* Rings by device and name, an unknown one last; processes by pid and name; names by text. */
int grtrace_group_compare(const struct grtrace_group *a, const struct grtrace_group *b);
/* GRTRACE_UNKNOWN also if thinning would make it wrong. */
int64_t grtrace_group_statistic(const struct grtrace_group *group, enum grtrace_duration duration,
				enum grtrace_statistic statistic);
enum grtrace_bound grtrace_group_bound(const struct grtrace_group *group,
				       enum grtrace_duration duration,
				       enum grtrace_statistic statistic);
/* Utilisation in hundredths of a percent, and depth in hundredths of a job; or GRTRACE_UNKNOWN. */
int64_t grtrace_utilisation(int64_t busy_ns, int64_t span_ns);
int64_t grtrace_group_mean_depth(const struct grtrace_group *group, double queued_ns,
				 int64_t span_ns);

#endif
