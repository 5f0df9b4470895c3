/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells what threads were doing in given stretches of time. It joins the scheduler's events, waits
 * for fences, the runtime's calls that wait for the GPU, and the program's markers, in flat memory.
 */
#ifndef GRTRACE_QUERY_THREADS_THREAD_TIME_H
#define GRTRACE_QUERY_THREADS_THREAD_TIME_H

#include "analysis/session/session.h"

#define GRTRACE_LOAD_FOR_THREAD_TIME (GRTRACE_LOAD_THREADS | GRTRACE_LOAD_MARKERS)

/* Why a GPU was idle. A thread's time has only the reasons up to host, and unknown. */
enum grtrace_idle_reason {
	GRTRACE_IDLE_RUNNING,
	GRTRACE_IDLE_PREEMPTED,
	GRTRACE_IDLE_SLEEPING,
	GRTRACE_IDLE_IO,
	GRTRACE_IDLE_SYNC,
	GRTRACE_IDLE_HOST,
	GRTRACE_IDLE_LAUNCH,
	GRTRACE_IDLE_DEPENDENCY,
	GRTRACE_IDLE_EVICTED,
	GRTRACE_IDLE_UNKNOWN,
	GRTRACE_NR_IDLE_REASONS,
};

/* Ended by NULL. */
extern const char *const grtrace_idle_reason_names[];

/* In place of GRTRACE_IDLE_COMM, for a thread that was woken and has not run since. */
#define GRTRACE_WAKE_UP_COMM "<wake-up delay>"

/* The largest note that a question can carry, in bytes. */
#define GRTRACE_THREAD_NOTE_MAX 64

/* A part of a question's time with one answer. What it points to lasts as long as the call. */
struct grtrace_thread_piece {
	struct grtrace_interval time;
	enum grtrace_idle_reason reason;
	/* The job's thread. Its name is the job's if the trace has no other. */
	struct grtrace_task thread;
	/* Who preempted it, or woke it. */
	struct grtrace_task by;
	/* With the reason sync: the task that woke it after the piece. Its tid may be 0. */
	struct grtrace_task waker;
	/* The innermost range that was open on the thread, or "". */
	const char *marker;
	/* A copy of the question's. */
	const void *note;
};

typedef int (*grtrace_thread_piece_fn)(void *data, const struct grtrace_thread_piece *piece);

/* Returns NULL, having said why, if there is no memory. */
struct grtrace_thread_time *grtrace_thread_time_new(struct grtrace_session *session);
/* Asks what the thread that submitted @job did in @time. Questions may overlap, in any order. */
int grtrace_thread_time_ask(struct grtrace_thread_time *questions, const struct grtrace_job *job,
			    struct grtrace_interval time, const void *note, size_t note_size);
/* The same for a thread of the kernel's. */
int grtrace_thread_time_ask_task(struct grtrace_thread_time *questions,
				 const struct grtrace_task *thread, struct grtrace_interval time,
				 const void *note, size_t note_size);
/*
 * Call it once. The pieces of one question come in order and cover its time exactly, but those
 * of different questions may be mixed.
 */
int grtrace_thread_time_answer(struct grtrace_thread_time *questions, grtrace_thread_piece_fn fn,
			       void *data);
void grtrace_thread_time_free(struct grtrace_thread_time *questions);

#endif
