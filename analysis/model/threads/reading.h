/* SPDX-License-Identifier: GPL-2.0 */
/* Fills struct grtrace_threads from the records of each trace. */
#ifndef GRTRACE_MODEL_THREADS_READING_H
#define GRTRACE_MODEL_THREADS_READING_H

#include "analysis/model/threads/threads.h"
#include "analysis/read/sched.h"

#define GRTRACE_SCHED_NAMES 32768

struct grtrace_sched_cpu {
	/* Stamps of its records, and of the switches among them. */
	int64_t first_ns, last_ns;
	int64_t first_switch_ns, last_switch_ns;
	int64_t longest_silence_ns;
	int64_t nr_switches;
	bool has_records;
	bool in_gap;
	/* It is the reading's nr_gaps + 1 if a step has told since then which thread runs here. */
	int64_t known;
};

struct grtrace_sched_reading {
	struct grtrace_interval stamps;
	int64_t nr_switches;
	int64_t nr_gaps;
	/* It is grtrace's own recording, which tells of every loss. */
	bool is_marked;
	/* Some buffers were overwritten, and nothing says which. */
	bool overwritten;
	int nr_cpus;
	struct grtrace_sched_cpu cpus[GRTRACE_SCHED_CPUS];
	/* The names that steps have given lately. A name is only stored again when it changes. */
	struct grtrace_sched_thread names[GRTRACE_SCHED_NAMES];
};

/* Call these for each trace. The events are the reader's, and those that the stock stage makes. */
int grtrace_threads_begin_input(struct grtrace_threads *threads,
				const struct grtrace_clock_map *clock);
int grtrace_threads_study(struct grtrace_threads *threads, const struct grtrace_event *event);
/* The clock is complete by now. */
int grtrace_threads_end_input(struct grtrace_threads *threads);

/* Instead of grtrace_threads_study(), for a reader's record of a job. It makes no call for most. */
static inline int grtrace_threads_add_job_record(struct grtrace_threads *threads,
						 const struct grtrace_event *event)
{
	struct grtrace_sched_reading *reading = threads->reading;
	unsigned int cpu = event->cpu;

	if (cpu >= GRTRACE_SCHED_CPUS || reading->cpus[cpu].known <= reading->nr_gaps ||
	    event->untimed)
		return grtrace_threads_study(threads, event);
	reading->cpus[cpu].last_ns = event->stamp_ns;
	return 0;
}

#endif
