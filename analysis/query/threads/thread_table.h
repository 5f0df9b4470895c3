/* SPDX-License-Identifier: GPL-2.0 */
/* How each thread that submitted jobs, or that is selected, spent the selected time. */
#ifndef GRTRACE_QUERY_THREADS_THREAD_TABLE_H
#define GRTRACE_QUERY_THREADS_THREAD_TABLE_H

#include "analysis/model/table.h"
#include "analysis/query/threads/thread_time.h"

/* All zeros is a valid start. */
struct grtrace_thread_table {
	/* By falling number of jobs. */
	struct grtrace_thread_row **rows;
	size_t nr_rows;
	/* The selected jobs whose thread the inputs do not tell. */
	int64_t threadless_jobs;
	/* The scheduler's events tell of some row. */
	bool has_states;

	struct grtrace_thread_row *by_thread;
};

/* Needs jobs and GRTRACE_LOAD_THREADS. Free @table even if this fails. */
int grtrace_thread_table_make(struct grtrace_thread_table *table, struct grtrace_session *session);
struct grtrace_table grtrace_thread_table_of(const struct grtrace_thread_table *table);
void grtrace_thread_table_free(struct grtrace_thread_table *table);

#endif
