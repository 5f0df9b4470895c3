/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each thread and each CPU did, from the scheduler's events and from threads' waits for fences.
 * Times are on CLOCK_MONOTONIC, and ids are the host's. Walks can be repeated, in flat memory.
 */
#ifndef GRTRACE_MODEL_THREADS_THREADS_H
#define GRTRACE_MODEL_THREADS_THREADS_H

#include <string.h>

#include "analysis/model/owners.h"
#include "analysis/model/stamped.h"
#include "common/interval.h"
#include "common/macros.h"

/* The kernel's largest NR_CPUS. */
#define GRTRACE_SCHED_CPUS 8192
/* As the name of no task, it tells that a runnable thread's CPU was idle. */
#define GRTRACE_IDLE_COMM "<idle>"

struct grtrace_task {
	/* 0 means no task: the CPU was idle, or an interrupt acted, or the trace does not tell. */
	int tid;
	/* Its process, or GRTRACE_UNKNOWN. */
	int pid;
	/* The thread's own name. */
	char comm[GRTRACE_COMM_LEN];
};

/* Zeroes the rest, so that tasks can be compared as memory. */
static inline void grtrace_comm_copy(char to[GRTRACE_COMM_LEN], const char *from)
{
	memcpy(memset(to, 0, GRTRACE_COMM_LEN), from, strnlen(from, GRTRACE_COMM_LEN - 1));
}

static inline int grtrace_task_compare(const struct grtrace_task *a, const struct grtrace_task *b)
{
	int order = GRTRACE_COMPARE(a->tid, b->tid) ?: GRTRACE_COMPARE(a->pid, b->pid);

	return order ?: strcmp(a->comm, b->comm);
}

enum grtrace_thread_state {
	GRTRACE_THREAD_RUNNING,
	/* Runnable, and not on a CPU. */
	GRTRACE_THREAD_PREEMPTED,
	/* Blocked, interruptibly or not. */
	GRTRACE_THREAD_SLEEPING,
	GRTRACE_THREAD_IO,
};

/* A time in which a thread was in one state. No period covers a time of which nothing is known. */
struct grtrace_thread_period {
	struct grtrace_task thread;
	struct grtrace_interval time;
	enum grtrace_thread_state state;
	/* On which it ran or waited to run; else GRTRACE_UNKNOWN. */
	int cpu;
	/* The task that had that CPU meanwhile, or the one that woke the thread. */
	struct grtrace_task by;
	/* It begins with the switch that took the CPU from the thread, and not with a wake-up. */
	bool is_preemption;
};

struct grtrace_thread_wait {
	struct grtrace_task thread;
	struct grtrace_interval time;
	uint64_t fence_ctx;
	uint64_t fence_seqno;
};

/* All zeros is a valid start. */
struct grtrace_threads {
	int64_t nr_switches;
	int64_t nr_wakeups;
	int64_t nr_waits;
	/* The session sets it. */
	const struct grtrace_owners *owners;

	struct grtrace_stamped records;
	/* The traces that have switches. None begins before the end of the one before it. */
	struct grtrace_sched_trace {
		/* Its place among those of @records. */
		size_t index;
		struct grtrace_interval time;
	} * traces;
	size_t nr_traces;
	struct grtrace_sched_reading *reading;
	struct grtrace_open_wait *open_waits;
	struct grtrace_spill *waits;
};

typedef bool (*grtrace_tid_filter)(void *data, int tid);
typedef int (*grtrace_period_fn)(void *data, const struct grtrace_thread_period *period);
typedef int (*grtrace_thread_wait_fn)(void *data, const struct grtrace_thread_wait *wait);

/* Whether a trace with switches covers @time_ns. The answer holds up to *@until_ns. */
bool grtrace_threads_cover(const struct grtrace_threads *threads, int64_t time_ns,
			   int64_t *until_ns);
/*
 * The periods of the threads that @wants takes. Those of one thread come in order. A wait for a CPU
 * has a period for each task that had it, unless more than 16 of those threads wait for that CPU.
 */
int grtrace_threads_walk(const struct grtrace_threads *threads, grtrace_tid_filter wants,
			 grtrace_period_fn fn, void *data);
/*
 * The same, but a wait for a CPU is one period, with no @by. Instead @turn_fn, which may be NULL,
 * gets the running periods of the tasks that had the CPU meanwhile, once each and in no order.
 */
int grtrace_threads_walk_states(const struct grtrace_threads *threads, grtrace_tid_filter wants,
				grtrace_period_fn fn, grtrace_period_fn turn_fn, void *data);
/* The running periods of all threads. Those of one CPU come in order. */
int grtrace_threads_walk_cpus(const struct grtrace_threads *threads, grtrace_period_fn fn,
			      void *data);
/* The waits for fences whose two ends are known. Those of one thread come in order. */
int grtrace_threads_walk_waits(const struct grtrace_threads *threads, grtrace_thread_wait_fn fn,
			       void *data);
void grtrace_threads_free(struct grtrace_threads *threads);

#endif
