/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU scheduler's events. */
#ifndef GRTRACE_READ_SCHED_H
#define GRTRACE_READ_SCHED_H

#include "analysis/read/event.h"
#include "analysis/read/record.h"

/* Why a thread leaves its CPU. */
enum grtrace_sched_state {
	GRTRACE_SCHED_RUNNABLE,
	/* Also a stopped thread, and an idle kernel thread. */
	GRTRACE_SCHED_SLEEPING,
	GRTRACE_SCHED_UNINTERRUPTIBLE,
	GRTRACE_SCHED_DEAD,
};

struct grtrace_sched_thread {
	/* 0 is a CPU's idle task. */
	int tid;
	/* Only what comes before the first NUL is set. */
	char comm[GRTRACE_COMM_LEN];
};

struct grtrace_sched_record {
	enum grtrace_sched_kind {
		GRTRACE_SCHED_SWITCH,
		/* A wake-up begins. The waker writes it, before the thread's CPU is chosen. */
		GRTRACE_SCHED_WAKING,
		GRTRACE_SCHED_WAKEUP,
		GRTRACE_SCHED_WAKEUP_NEW,
		GRTRACE_SCHED_MIGRATE,
	} kind;
	/* The thread that is switched to, woken or moved. */
	struct grtrace_sched_thread target;
	/* Only for a switch. */
	struct grtrace_sched_thread prev;
	enum grtrace_sched_state prev_state;
	/* Only for the other kinds: the target's CPU. */
	int cpu;
	/* The record is known to be from the running thread, and not from an interrupt. */
	bool in_task;
};

/* Where the fields of such an event are in a trace.dat. */
struct grtrace_sched_layout {
	enum grtrace_sched_kind kind;
	int min_size;
	struct grtrace_place tid, comm, cpu, prev_tid, prev_comm, prev_state;
};

/* For a record's common_flags: it is from a hard or a soft interrupt, or from an NMI. */
#define GRTRACE_FLAGS_INTERRUPT (0x08 | 0x10 | 0x40)

/* Each returns false if the event is not the scheduler's, or cannot be decoded. */
bool grtrace_sched_layout_find(struct grtrace_sched_layout *layout, struct tep_event *event);
bool grtrace_sched_decode(struct grtrace_sched_record *sched,
			  const struct grtrace_sched_layout *layout,
			  const struct tep_record *record);
/* @event has its name and tid. The caller sets in_task. */
bool grtrace_sched_parse(struct grtrace_sched_record *sched, const struct grtrace_event *event,
			 const char *text);

#endif
