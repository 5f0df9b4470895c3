// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/records.h"

#include <inttypes.h>

#include "analysis/read/sched.h"
#include "analysis/read/schema.h"
#include "analysis/session/clocks.h"

struct walk {
	struct grtrace_session *session;
	bool complete_jobs;
	grtrace_session_record_fn fn;
	void *data;

	struct grtrace_trace_clock clock;
	/* How many records of the traces have gone by. */
	int64_t nr_events;
	/* Log records with no time, and with no pid. */
	int64_t timeless;
	int64_t ownerless;
};

static struct grtrace_subject subject_of_row(const struct grtrace_row *row)
{
	return (struct grtrace_subject){ .pid = row->pid,
					 .ns_pid = GRTRACE_UNKNOWN,
					 .time = grtrace_instant(row->time_ns) };
}

static const struct grtrace_indexed_job *job_of(const struct walk *walk,
						const struct grtrace_event *event, int64_t time_ns)
{
	const struct grtrace_job_index *index = &walk->session->job_index;

	if (event->stock)
		return grtrace_job_index_find_record(index, walk->nr_events, time_ns);
	if (event->type >= GRTRACE_NR_JOB_EVENTS ||
	    !grtrace_schema_has(event->type, GRTRACE_FIELD_CTX))
		return NULL;
	return grtrace_job_index_find(index, event->field[GRTRACE_FIELD_CTX],
				      event->field[GRTRACE_FIELD_SEQNO], time_ns);
}

/* A record belongs to its process. A switch or a wake-up also belongs to its target thread. */
static bool matches_event(const struct grtrace_selection *selection,
			  const struct grtrace_event *event, struct grtrace_subject subject)
{
	if (event->type == GRTRACE_EVENT_KFD) {
		subject = grtrace_kfd_subject(event->kfd, subject.time);
	} else if (event->type == GRTRACE_EVENT_TSG) {
		subject = grtrace_tsg_subject(event->tsg, subject.time);
	} else if (event->type > GRTRACE_EVENT_KFD && subject.pid == event->tid) {
		subject.is_thread = true;
		subject.tgid = event->tgid;
		subject.comm = event->thread_name ? event->thread_name(event) : NULL;
	}
	if (grtrace_selection_matches(selection, &subject))
		return true;
	if (!event->sched)
		return false;
	subject = (struct grtrace_subject){ .pid = event->sched->target.tid,
					    .ns_pid = GRTRACE_UNKNOWN,
					    .is_thread = true };
	return grtrace_selection_matches(selection, &subject);
}

static bool takes_event(const struct walk *walk, const struct grtrace_event *event,
			const struct grtrace_row *row, int64_t own_time_ns)
{
	const struct grtrace_selection *selection = &walk->session->selection;
	const struct grtrace_indexed_job *job = job_of(walk, event, own_time_ns);
	struct grtrace_subject subject = subject_of_row(row);

	if (walk->complete_jobs && job && job->matches && job->overlaps)
		return true;
	return grtrace_selection_overlaps(selection, subject.time) &&
	       (!selection->nr_terms || (job && job->matches) ||
		matches_event(selection, event, subject));
}

static int on_event(void *data, const struct grtrace_event *event)
{
	struct walk *walk = data;
	struct grtrace_session *session = walk->session;
	struct grtrace_session_record record = { .event = event };
	int64_t time_ns;
	bool taken;

	if (!event->name)
		return 0;
	time_ns = grtrace_trace_clock_time_ns(&walk->clock, event);
	record.row = grtrace_event_row(event);
	record.row.time_ns = time_ns + session->inputs.offsets_ns[record.row.source];
	record.row.pid = grtrace_owners_of_event(&session->owners, event);
	taken = takes_event(walk, event, &record.row, time_ns);
	walk->nr_events++;
	return taken ? walk->fn(walk->data, &record) : 0;
}

static int on_log_record(void *data, const struct grtrace_log_record *log)
{
	struct walk *walk = data;
	struct grtrace_session_record record = { .log = log };
	struct grtrace_subject subject;

	walk->ownerless += log->pid == GRTRACE_UNKNOWN;
	if (log->time_ns == GRTRACE_UNKNOWN) {
		walk->timeless++;
		return 0;
	}
	record.row = grtrace_log_row(log);
	record.row.pid = grtrace_owners_host_pid(&walk->session->owners, log->pid);
	subject = subject_of_row(&record.row);
	subject.ns_pid = log->pid;
	if (!grtrace_selection_takes(&walk->session->selection, &subject))
		return 0;
	return walk->fn(walk->data, &record);
}

static int on_ioctl(void *data, const struct grtrace_ioctl_record *ioctl,
		    const struct grtrace_ioctl *call)
{
	const struct walk *walk = data;
	const struct grtrace_session_record record = {
		.row = { ioctl->time_ns, GRTRACE_SOURCE_CPU,
			 ioctl->is_exit ? "ioctl_exit" : "ioctl_enter", ioctl->pid, "" },
		.ioctl = ioctl,
		.call = call,
	};
	struct grtrace_subject subject = subject_of_row(&record.row);

	subject.comm = ioctl->comm;
	if (!grtrace_selection_takes(&walk->session->selection, &subject))
		return 0;
	return walk->fn(walk->data, &record);
}

static void warn_of_logs(const struct walk *walk)
{
	struct grtrace_session *session = walk->session;
	const struct grtrace_selection *selection = &session->selection;
	bool ambiguous = false;

	if (walk->timeless)
		grtrace_session_warn(session,
				     "%" PRId64
				     " records of the log have no time, and are left out",
				     walk->timeless);
	if (walk->ownerless && grtrace_selection_names_processes(selection))
		grtrace_session_warn(
			session,
			"%" PRId64
			" records of the log have no pid, so --pid leaves them out; log at level 5, or to a file for each process",
			walk->ownerless);
	for (size_t i = 0; i < selection->nr_terms; i++)
		ambiguous |= selection->terms[i].kind == GRTRACE_TERM_PID &&
			     grtrace_owners_is_ambiguous(&session->owners, selection->terms[i].pid);
	if (ambiguous && grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_LOG))
		grtrace_session_warn(
			session,
			"another container has a process with the same pid inside, so --pid leaves out the log's records; give the pid that the log has");
}

int grtrace_session_walk_records(struct grtrace_session *session, bool complete_jobs,
				 grtrace_session_record_fn fn, void *data)
{
	struct walk walk = { session, complete_jobs, .fn = fn, .data = data };
	struct grtrace_inputs *inputs = &session->inputs;
	int err = 0;

	grtrace_inputs_for_each(trace, inputs, GRTRACE_CONTENT_EVENTS) {
		walk.clock = grtrace_trace_clock_of(trace);
		err = err ? err : grtrace_inputs_read_trace(inputs, trace, on_event, &walk);
	}
	grtrace_inputs_for_each(log, inputs, GRTRACE_CONTENT_LOG)
		err = err ? err : grtrace_inputs_read_log(inputs, log, on_log_record, &walk);
	grtrace_inputs_for_each(ioctls, inputs, GRTRACE_CONTENT_IOCTLS)
		err = err ? err : grtrace_inputs_read_ioctls(inputs, ioctls, on_ioctl, &walk);
	if (!err)
		warn_of_logs(&walk);
	return err;
}
