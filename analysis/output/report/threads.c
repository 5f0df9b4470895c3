// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/threads.h"

#include <inttypes.h>

#include "analysis/query/threads/thread_table.h"
#include "common/log.h"

/* clang-format off */
static const struct grtrace_heading state_headings[] = {
	{ "tid", "TID" }, { "comm", "COMM" }, { "jobs", "JOBS" }, { "running_ns", "RUNNING" },
	{ "preempted_ns", "PREEMPTED" }, { "sleeping_ns", "SLEEPING" }, { "io_ns", "IO" },
	{ "sync_ns", "SYNC" }, { "unknown_ns", "UNKNOWN" }, { "preemptions", "PREEMPTIONS" },
	{ "by_comm", "TOP PREEMPTOR" }, { "by_ns", "ITS TIME" }, { 0 },
};

static const struct grtrace_heading host_headings[] = {
	{ "pid", "PID" }, { "tid", "TID" }, { "comm", "COMM" }, { "jobs", "JOBS" },
	{ "sync_ns", "SYNC" }, { "host_ns", "HOST" }, { "unknown_ns", "UNKNOWN" }, { 0 },
};
/* clang-format on */

static void warn(const struct grtrace_thread_table *table, struct grtrace_session *session)
{
	grtrace_session_put_warnings(session, true);
	if (table->threadless_jobs)
		grtrace_warn("jobs whose submission was not recorded count for no thread: %" PRId64,
			     table->threadless_jobs);
	if (!table->nr_rows && grtrace_selection_is_all(&session->selection))
		grtrace_warn(
			"no thread is known to have submitted a job; choose threads with --pid or --comm");
	else if (!table->nr_rows)
		grtrace_warn(
			"no thread is selected; leave out the selection to see which submitted jobs");
	else if (!session->threads.nr_switches)
		grtrace_warn(
			"no scheduler events, so the threads' states are not known; record with gpu-ftrace, or with 'grtrace record --sched'");
	else if (!table->has_states)
		grtrace_warn("the scheduler's events tell nothing of these threads in this time");
}

int grtrace_report_write_threads(FILE *out, struct grtrace_session *session,
				 enum grtrace_format format)
{
	struct grtrace_thread_table table = { 0 };
	int err = grtrace_thread_table_make(&table, session);

	if (!err) {
		warn(&table, session);
		grtrace_table_put(out, format, grtrace_thread_table_of(&table),
				  table.has_states ? state_headings : host_headings);
	}
	grtrace_thread_table_free(&table);
	return err;
}
