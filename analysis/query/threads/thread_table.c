// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/threads/thread_table.h"

#include <errno.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/macros.h"

struct grtrace_thread_row {
	struct row_key {
		/* NULL for a thread of a trace. */
		const struct grtrace_process *process;
		int64_t tid;
	} key;
	struct grtrace_task thread;
	int64_t jobs;
	bool is_asked;
	int64_t reason_ns[GRTRACE_NR_IDLE_REASONS];
	bool has_states;
	/* The inputs would show its waits for the GPU. */
	bool has_waits;
	int64_t preemptions;
	/* The task that had its CPU longest while it was runnable. */
	struct grtrace_task by;
	int64_t by_ns;
	/* For a profile's thread that is in a trace too, that trace's row. */
	struct grtrace_thread_row *same;
	UT_hash_handle hh;
};

struct share {
	struct share_key {
		const struct grtrace_thread_row *row;
		int64_t tid;
	} key;
	int64_t time_ns;
	UT_hash_handle hh;
};

struct making {
	struct grtrace_thread_table *table;
	struct grtrace_session *session;
	struct grtrace_thread_time *questions;
	/* The selected part of the traces' time, and of the profiles'. */
	struct grtrace_interval traced, profiled;
	struct share *shares;
};

static struct grtrace_thread_row *find_row(const struct grtrace_thread_table *table, int tid)
{
	const struct row_key key = { NULL, tid };

	return grtrace_hash_find(table->by_thread, &key, sizeof(key));
}

/* Finds the row of the job's thread, or adds it. */
static struct grtrace_thread_row *get_row(struct making *making, const struct grtrace_job *job)
{
	const struct row_key key = { job->ring ? job->ring->process : NULL, job->tid };
	struct grtrace_thread_table *table = making->table;
	struct grtrace_thread_row *row = grtrace_hash_find(table->by_thread, &key, sizeof(key));

	if (row)
		return row;
	row = grtrace_hash_add(table->by_thread, key, &key, sizeof(key));
	if (!row) {
		grtrace_fail_memory();
		return NULL;
	}
	row->thread = (struct grtrace_task){ job->tid, job->pid, "" };
	row->has_waits = key.process || making->session->threads.nr_waits;
	grtrace_comm_copy(row->thread.comm, job->comm);
	return row;
}

static int ask(struct making *making, const struct grtrace_job *job, struct grtrace_thread_row *row)
{
	row->is_asked = true;
	return grtrace_thread_time_ask(making->questions, job,
				       row->key.process ? making->profiled : making->traced, &row,
				       sizeof(struct grtrace_thread_row *));
}

static int add_job(void *data, const struct grtrace_job *job)
{
	struct making *making = data;
	const struct grtrace_selection *selection = &making->session->selection;
	bool is_selected = grtrace_selection_has(selection, job);
	struct grtrace_thread_row *row;

	/* The selected time may be a gap, in which the thread has no job. */
	if (!is_selected && !grtrace_selection_matches_job(selection, job))
		return 0;
	if (job->tid <= 0) {
		making->table->threadless_jobs += is_selected;
		return 0;
	}
	row = get_row(making, job);
	if (!row)
		return -ENOMEM;
	row->jobs += is_selected;
	/* Later jobs need no answer, but their launches help to find a profile's thread. */
	if (row->is_asked)
		return grtrace_thread_time_ask(making->questions, job, GRTRACE_NO_INTERVAL, NULL,
					       0);
	return ask(making, job, row);
}

static int add_selected(void *data, const struct grtrace_thread_period *period)
{
	const struct grtrace_task *thread = &period->thread;
	const struct grtrace_subject subject = { .pid = thread->tid,
						 .ns_pid = GRTRACE_UNKNOWN,
						 .is_thread = true,
						 .comm = thread->comm };
	struct grtrace_job job = { .at_ns = { GRTRACE_UNKNOWN },
				   .pid = thread->pid,
				   .tid = thread->tid };
	struct making *making = data;
	struct grtrace_thread_row *row;

	if (find_row(making->table, thread->tid) ||
	    !grtrace_selection_matches(&making->session->selection, &subject))
		return 0;
	grtrace_comm_copy(job.comm, thread->comm);
	row = get_row(making, &job);
	return row ? ask(making, &job, row) : -ENOMEM;
}

static int add_piece(void *data, const struct grtrace_thread_piece *piece)
{
	struct grtrace_thread_row *row = *(struct grtrace_thread_row *const *)piece->note;
	const struct share_key key = { row, piece->by.tid };
	int64_t time_ns = piece->time.to_ns - piece->time.from_ns;
	struct making *making = data;
	struct share *share;

	if (piece->reason < GRTRACE_IDLE_SYNC || !row->has_states)
		row->thread = piece->thread;
	row->has_states |= piece->reason < GRTRACE_IDLE_SYNC;
	row->has_waits |= piece->reason == GRTRACE_IDLE_SYNC;
	row->reason_ns[piece->reason] += time_ns;
	if (piece->reason != GRTRACE_IDLE_PREEMPTED || !piece->by.tid)
		return 0;
	share = grtrace_hash_get(making->shares, key, &key, sizeof(key));
	if (!share)
		return grtrace_fail_memory();
	share->time_ns += time_ns;
	if (share->time_ns > row->by_ns) {
		row->by_ns = share->time_ns;
		row->by = piece->by;
	}
	return 0;
}

/* A profile's thread that is in a trace has one row, under the host's id. */
static int join_rows(struct making *making)
{
	struct grtrace_thread_table *table = making->table;

	for (struct grtrace_thread_row *row = table->by_thread; row; row = row->hh.next) {
		const struct row_key key = { NULL, row->thread.tid };
		struct grtrace_thread_row *traced;

		table->has_states |= row->has_states;
		if (!row->key.process || !row->has_states)
			continue;
		traced = grtrace_hash_get(table->by_thread, key, &key, sizeof(key));
		if (!traced)
			return grtrace_fail_memory();
		if (!traced->same) {
			traced->same = row;
			row->jobs += traced->jobs;
		}
	}
	return 0;
}

static bool has_row(void *data, int tid)
{
	return find_row(((const struct making *)data)->table, tid);
}

static int count_preemption(void *data, const struct grtrace_thread_period *period)
{
	const struct making *making = data;
	struct grtrace_thread_row *row =
		period->is_preemption ? find_row(making->table, period->thread.tid) : NULL;

	if (row && grtrace_interval_holds(row->same ? making->profiled : making->traced,
					  grtrace_instant(period->time.from_ns)))
		(row->same ?: row)->preemptions++;
	return 0;
}

static int by_jobs(const void *left, const void *right)
{
	const struct grtrace_thread_row *a = *(struct grtrace_thread_row *const *)left;
	const struct grtrace_thread_row *b = *(struct grtrace_thread_row *const *)right;

	return GRTRACE_COMPARE(b->jobs, a->jobs)		     ?:
		       GRTRACE_COMPARE(a->thread.tid, b->thread.tid) ?:
		       strverscmp(a->thread.comm, b->thread.comm);
}

static bool is_shown(const struct making *making, const struct grtrace_thread_row *row)
{
	return !row->same && (row->jobs || row->has_states || row->reason_ns[GRTRACE_IDLE_SYNC] ||
			      grtrace_selection_names_processes(&making->session->selection));
}

static int fill(struct making *making)
{
	struct grtrace_thread_table *table = making->table;
	struct grtrace_session *session = making->session;
	int err = grtrace_job_store_walk(&session->store, add_job, making);

	if (!err && grtrace_selection_names_processes(&session->selection))
		err = grtrace_threads_walk_cpus(&session->threads, add_selected, making);
	err = err ?: grtrace_thread_time_answer(making->questions, add_piece, making);
	err = err ?: join_rows(making);
	err = err   ?:
		      grtrace_threads_walk_states(&session->threads, has_row, count_preemption,
						  NULL, making);
	for (struct grtrace_thread_row *row = table->by_thread; !err && row; row = row->hh.next) {
		if (is_shown(making, row))
			err = grtrace_array_push(table->rows, table->nr_rows, row);
	}
	grtrace_array_sort(table->rows, table->nr_rows, by_jobs);
	return err;
}

int grtrace_thread_table_make(struct grtrace_thread_table *table, struct grtrace_session *session)
{
	const struct grtrace_inputs *inputs = &session->inputs;
	struct grtrace_interval range =
		grtrace_selection_range(&session->selection, session->selection.clock_offset_ns);
	struct making making = {
		.table = table,
		.session = session,
		.questions = grtrace_thread_time_new(session),
		.traced = grtrace_interval_common(
			range, grtrace_inputs_times(inputs, GRTRACE_CONTENT_EVENTS)),
		.profiled = grtrace_interval_common(
			range, grtrace_inputs_times(inputs, GRTRACE_CONTENT_SPANS)),
	};
	int err = making.questions ? fill(&making) : -ENOMEM;

	grtrace_thread_time_free(making.questions);
	GRTRACE_HASH_FREE(making.shares);
	return err;
}

void grtrace_thread_table_free(struct grtrace_thread_table *table)
{
	GRTRACE_HASH_FREE(table->by_thread);
	free(table->rows);
}

/* The lower values are reasons. */
enum {
	PID = GRTRACE_NR_IDLE_REASONS,
	TID,
	COMM,
	JOBS,
	PREEMPTIONS,
	BY_PID,
	BY_TID,
	BY_COMM,
	BY_TIME
};

static struct grtrace_cell figure(const void *pointer, int which)
{
	const struct grtrace_thread_row *row = *(const struct grtrace_thread_row *const *)pointer;

	if ((which >= BY_PID && !row->by.tid) || (which == GRTRACE_IDLE_SYNC && !row->has_waits) ||
	    (!row->has_states && (which < GRTRACE_IDLE_SYNC || which == PREEMPTIONS)))
		return GRTRACE_NO_CELL;
	switch (which) {
	case PID:
		return grtrace_cell_count(row->thread.pid);
	case TID:
		return grtrace_cell_count(row->thread.tid);
	case COMM:
		return grtrace_cell_text(row->thread.comm);
	case JOBS:
		return grtrace_cell_count(row->jobs);
	case PREEMPTIONS:
		return grtrace_cell_count(row->preemptions);
	case BY_PID:
		return grtrace_cell_count(row->by.pid);
	case BY_TID:
		return grtrace_cell_count(row->by.tid);
	case BY_COMM:
		return grtrace_cell_text(row->by.comm);
	case BY_TIME:
		return grtrace_cell_duration(row->by_ns);
	default:
		return grtrace_cell_duration(row->reason_ns[which]);
	}
}

/* Scripts rely on these columns: add to them, change none. */
static const struct grtrace_column columns[] = {
	{ "pid", figure, PID },
	{ "tid", figure, TID },
	{ "comm", figure, COMM },
	{ "jobs", figure, JOBS },
	{ "running_ns", figure, GRTRACE_IDLE_RUNNING },
	{ "preempted_ns", figure, GRTRACE_IDLE_PREEMPTED },
	{ "sleeping_ns", figure, GRTRACE_IDLE_SLEEPING },
	{ "io_ns", figure, GRTRACE_IDLE_IO },
	{ "sync_ns", figure, GRTRACE_IDLE_SYNC },
	{ "host_ns", figure, GRTRACE_IDLE_HOST },
	{ "unknown_ns", figure, GRTRACE_IDLE_UNKNOWN },
	{ "preemptions", figure, PREEMPTIONS },
	{ "by_pid", figure, BY_PID },
	{ "by_tid", figure, BY_TID },
	{ "by_comm", figure, BY_COMM },
	{ "by_ns", figure, BY_TIME },
	{ 0 },
};

struct grtrace_table grtrace_thread_table_of(const struct grtrace_thread_table *table)
{
	return GRTRACE_TABLE(columns, table->rows, table->nr_rows);
}
