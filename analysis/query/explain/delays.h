/* SPDX-License-Identifier: GPL-2.0 */
/* Which process delayed which: the sum of many jobs' critical paths. */
#ifndef GRTRACE_QUERY_EXPLAIN_DELAYS_H
#define GRTRACE_QUERY_EXPLAIN_DELAYS_H

#include "analysis/query/explain/causes.h"

enum grtrace_cause {
	GRTRACE_CAUSE_JOB,
	GRTRACE_CAUSE_SCHEDULER,
	/* A fence that belongs to no job in the trace. */
	GRTRACE_CAUSE_FENCE,
	GRTRACE_CAUSE_LAUNCH,
	GRTRACE_CAUSE_EVICTED,
	GRTRACE_CAUSE_UNKNOWN,
	GRTRACE_NR_CAUSES,
};

/* For a chain that ends in @reason. */
enum grtrace_cause grtrace_cause_of(enum grtrace_reason reason);
/* A phrase that begins with "waiting for". The cause must not be another job. */
const char *grtrace_cause_describe_wait(enum grtrace_cause cause);

/* The time that one process's jobs lost to one cause. Sums stop at INT64_MAX. */
struct grtrace_delay {
	/* A job of each process. There is a culprit only if the cause is a job. */
	const struct grtrace_job *victim;
	const struct grtrace_job *culprit;
	enum grtrace_cause cause;
	/* All the victim's jobs that were summed, and the sum of their latencies. */
	int64_t jobs;
	int64_t latency_sum_ns;
	int64_t delay_ns;
	/* The total, split by what the victim's jobs waited for at their first hop. */
	int64_t by_reason_ns[GRTRACE_NR_REASONS];
	/* The victim lost time on a shared GPU, and the estimate of that time affects this sum. */
	bool is_estimated;
};

struct grtrace_delays {
	/* The longest first. */
	struct grtrace_delay *delays;
	size_t nr_delays;
	/* The processes whose delays were not summed. */
	size_t nr_left_out;
};

enum grtrace_delays_flag {
	/* The time that a compute job lost to another process is not charged again for each job
	   behind it. */
	GRTRACE_DELAYS_SHARED_ONCE = 1 << 0,
	/*
	 * A crowd of processes that delay one another has the square of its size in rows. With this
	 * flag, the processes that waited longest come first, and no more are summed past a limit.
	 */
	GRTRACE_DELAYS_BOUNDED = 1 << 1,
};

/* Returns 0, -ENOMEM or -E2BIG; free @delays either way. */
int grtrace_delays_make(struct grtrace_delays *delays, const struct grtrace_causes *causes,
			const struct grtrace_job_phases *const *victims, size_t nr_victims,
			unsigned int flags);
void grtrace_delays_free(struct grtrace_delays *delays);

#endif
