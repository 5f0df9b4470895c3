/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept of the scheduler's events: threads.c writes it, and periods.c reads it. */
#ifndef GRTRACE_MODEL_THREADS_STEPS_H
#define GRTRACE_MODEL_THREADS_STEPS_H

#include "analysis/read/sched.h"

struct grtrace_sched_step {
	/* An enum grtrace_sched_kind, or one of those below. */
	uint8_t kind;
	/* Of the thread that a switch takes off its CPU. */
	uint8_t state;
	/* That of the switch, or of the thread. A gap of all CPUs has GRTRACE_UNKNOWN. */
	int16_t cpu;
	int32_t tid;
	/* The thread that had the CPU before a switch; or the waker, if there is one; or 0. */
	int32_t other_tid;
};

struct grtrace_name_step {
	struct grtrace_sched_step step;
	char comm[GRTRACE_COMM_LEN];
};

enum {
	GRTRACE_STEP_NAME = GRTRACE_SCHED_MIGRATE + 1,
	/* From ftrace's list of names, which may be out of date. */
	GRTRACE_STEP_SAVED_NAME,
	/* The thread wrote a record on a CPU that has had no switch yet. */
	GRTRACE_STEP_SEEN,
	/* Events are missing between these two. Gaps may overlap. */
	GRTRACE_STEP_GAP,
	GRTRACE_STEP_GAP_END,
};

#endif
