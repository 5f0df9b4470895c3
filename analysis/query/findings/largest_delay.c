// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/findings/largest_delay.h"

#include <errno.h>

/* The longest wait of each of this many processes is explained. */
#define MAX_CANDIDATES 8
#define LEAST_DELAY_NS (2 * GRTRACE_NS_PER_MS)
/* A delay that no other process caused is routine unless it is longer than a frame. */
#define LONG_DELAY_NS (20 * GRTRACE_NS_PER_MS)
/* A culprit must account for one part in this many of the job's latency. */
#define LEAST_PART 4
/* A wait behind the process's own jobs must be this many times its median latency. */
#define OUTLIER 10

static size_t find_candidates(const struct grtrace_summary *summary,
			      const struct grtrace_group **processes)
{
	size_t count = 0;

	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_PROCESS]; i++) {
		const struct grtrace_group *process = summary->groups[GRTRACE_BY_PROCESS][i];
		size_t place = count;

		if (process->longest_wait_ns < LEAST_DELAY_NS)
			continue;
		count += count < MAX_CANDIDATES;
		for (; place && processes[place - 1]->longest_wait_ns < process->longest_wait_ns;
		     place--) {
			if (place < MAX_CANDIDATES)
				processes[place] = processes[place - 1];
		}
		if (place < MAX_CANDIDATES)
			processes[place] = process;
	}
	return count;
}

static bool is_outlier(const struct grtrace_group *process, int64_t delay_ns)
{
	int64_t median_ns = grtrace_group_statistic(process, GRTRACE_LATENCY, GRTRACE_P50);

	return median_ns != GRTRACE_UNKNOWN && delay_ns / OUTLIER >= median_ns;
}

static bool is_own(const struct grtrace_delay *row)
{
	return row->culprit && row->culprit->pid == row->victim->pid &&
	       !strcmp(row->culprit->comm, row->victim->comm);
}

static bool is_notable(const struct grtrace_group *process, const struct grtrace_delay *row)
{
	if (row->delay_ns < LEAST_DELAY_NS || row->delay_ns < row->latency_sum_ns / LEAST_PART)
		return false;
	if (is_outlier(process, row->delay_ns))
		return true;
	if (row->by_reason_ns[GRTRACE_REASON_SHARED] >= LONG_DELAY_NS)
		return true;
	/* Programs queue work ahead on purpose, and an unknown cause may be just that. */
	if (is_own(row) || row->cause == GRTRACE_CAUSE_UNKNOWN)
		return false;
	return row->culprit || row->delay_ns >= LONG_DELAY_NS;
}

static void take_largest(struct grtrace_largest_delay *largest, const struct grtrace_group *process,
			 const struct grtrace_delays *culprits)
{
	int64_t own_ns = 0;

	for (size_t i = 0; i < culprits->nr_delays; i++) {
		const struct grtrace_delay *row = &culprits->delays[i];

		if (row->delay_ns > largest->delay_ns && is_notable(process, row)) {
			*largest = (struct grtrace_largest_delay){
				.process = process,
				.latency_ns = row->latency_sum_ns,
				.cause = row->cause,
				.culprit = row->culprit ? *row->culprit : *row->victim,
				.delay_ns = row->delay_ns,
				.is_own = is_own(row),
				.own_ns = own_ns,
				.through_fence = row->by_reason_ns[GRTRACE_REASON_FENCE] >
						 row->delay_ns / 2,
				.is_shared = row->by_reason_ns[GRTRACE_REASON_SHARED],
			};
		}
		if (is_own(row))
			own_ns = row->delay_ns;
	}
}

static int explain(struct grtrace_largest_delay *largest, const struct grtrace_excerpt *excerpt,
		   const struct grtrace_group *process)
{
	const struct grtrace_job_phases *phases =
		grtrace_causes_find(&excerpt->causes, &process->most_delayed);
	struct grtrace_delays culprits = { 0 };
	int err = phases ? grtrace_delays_make(&culprits, &excerpt->causes, &phases, 1, 0) : 0;

	if (!err)
		take_largest(largest, process, &culprits);
	grtrace_delays_free(&culprits);
	return err;
}

/* In a trace of one process, a long wait is most likely its own queue. */
static void leave_unexplained(struct grtrace_largest_delay *largest,
			      const struct grtrace_group *process)
{
	const struct grtrace_job *job = &process->most_delayed;

	if (process->jobs == process->summary->all_jobs &&
	    !is_outlier(process, process->longest_wait_ns))
		return;
	*largest = (struct grtrace_largest_delay){
		.process = process,
		.latency_ns = grtrace_job_last_ns(job) - grtrace_job_first_ns(job, GRTRACE_SUBMIT),
		.cause = GRTRACE_CAUSE_UNKNOWN,
		.delay_ns = process->longest_wait_ns,
		.is_unexplained = true,
	};
}

int grtrace_largest_delay_find(struct grtrace_largest_delay *largest,
			       struct grtrace_session *session,
			       const struct grtrace_summary *summary)
{
	const struct grtrace_group *processes[MAX_CANDIDATES];
	const struct grtrace_job *jobs[MAX_CANDIDATES];
	size_t count = find_candidates(summary, processes);
	struct grtrace_excerpt excerpt = { 0 };
	int err;

	*largest = (struct grtrace_largest_delay){ 0 };
	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		jobs[i] = &processes[i]->most_delayed;
	err = grtrace_excerpt_make(&excerpt, session, jobs, count, summary->longest_job_ns);
	for (size_t i = 0; !err && i < count; i++)
		err = explain(largest, &excerpt, processes[i]);
	grtrace_excerpt_free(&excerpt);
	if (err != -E2BIG)
		return err;
	leave_unexplained(largest, processes[0]);
	return 0;
}
