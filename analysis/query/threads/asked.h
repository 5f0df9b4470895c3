/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads that questions are about, and all that the inputs tell of them. thread_time.c takes
 * the questions, facts.c adds the facts, and answers.c goes through both in time order.
 */
#ifndef GRTRACE_QUERY_THREADS_ASKED_H
#define GRTRACE_QUERY_THREADS_ASKED_H

#include "analysis/query/threads/thread_time.h"
#include "common/hash.h"

#define GRTRACE_NR_LAUNCHES 16

/* The helper threads of one process, for which the same markers of other threads count. */
struct grtrace_helpers {
	struct grtrace_helpers_key {
		const struct grtrace_process *process;
		int pid;
		int in_traces;
	} key;
	/* From their first question to their last. */
	struct grtrace_interval time;
	struct grtrace_helpers *same_pid;
	struct grtrace_shared_markers *markers;
	UT_hash_handle hh;
};

struct grtrace_asked_thread {
	struct grtrace_asked_key {
		/* NULL for a thread of a trace. Otherwise the tid is as that process sees it. */
		const struct grtrace_process *process;
		int64_t tid;
	} key;
	/* The host's. */
	int pid;
	/* From its first question to its last. */
	struct grtrace_interval time;
	/* Its id in the traces, or 0 if it is not in them. */
	int host_tid;
	/* Some of the times at which it submitted a job, one in every @stride. */
	int64_t launches_ns[GRTRACE_NR_LAUNCHES];
	size_t nr_launches, stride, nr_jobs;
	/* A bit for each of those that lies in a marker of its own, on a CPU, or far from one. */
	uint16_t in_marker, on_cpu, off_cpu;
	/* It lost its CPU while it was runnable, and has been waiting for one since. */
	bool was_switched_out;
	/* Others with the same host_tid. */
	struct grtrace_asked_thread *same_tid;
	/* NULL unless it is one of them. */
	struct grtrace_helpers *helpers;
	struct grtrace_answering *answering;
	UT_hash_handle hh;
};

/*
 * A question, or something that was true for a time. Where it is stored, a question's or a period's
 * data follows it, or a marker's name. What concerns many threads is stored once.
 */
struct grtrace_thread_fact {
	union {
		struct grtrace_asked_thread *thread;
		struct grtrace_helpers *helpers;
	};
	int64_t to_ns;
	enum grtrace_fact_kind {
		GRTRACE_FACT_QUESTION,
		GRTRACE_FACT_PERIOD,
		GRTRACE_FACT_SYNC,
		GRTRACE_FACT_MARKER,
		/* Of the helpers. */
		GRTRACE_FACT_SHARED_MARKER,
		/* Of a CPU. It has a period's data, with the task that had the CPU as @by. */
		GRTRACE_FACT_TURN,
	} kind : 8;
	/* It is void if the thread turns out not to be in the traces. */
	bool from_trace;
	/* A period's reason. */
	uint8_t reason;
	/* Whose shared marker it is: GRTRACE_MAIN_THREAD, or another tid. */
	int owner;
};

#define GRTRACE_MAIN_THREAD (-1)

struct grtrace_question_data {
	int pid;
	char comm[GRTRACE_COMM_LEN];
	_Alignas(int64_t) char note[GRTRACE_THREAD_NOTE_MAX];
};

struct grtrace_period_data {
	char comm[GRTRACE_COMM_LEN];
	struct grtrace_task by;
	int cpu;
	/* It waits for its CPU since it was woken. */
	bool follows_wakeup;
};

struct grtrace_thread_time {
	struct grtrace_session *session;
	struct grtrace_asked_thread *threads;
	struct grtrace_helpers *helpers;
	/* From the first question to the last. */
	struct grtrace_interval time;
	/* Each has its beginning as its key. */
	struct grtrace_spill *facts;
};

/* Leaves out a fact that no question needs. */
int grtrace_thread_fact_add(struct grtrace_thread_time *questions, int64_t from_ns,
			    struct grtrace_thread_fact fact, const void *data, size_t size);
/* Also settles each thread's host_tid. */
int grtrace_thread_facts_find(struct grtrace_thread_time *questions);
int grtrace_thread_facts_answer(struct grtrace_thread_time *questions, grtrace_thread_piece_fn fn,
				void *data);

#endif
