// SPDX-License-Identifier: GPL-2.0
/* Collects what the traces and the profiles tell of the threads that questions are about. */
#include <errno.h>

#include "analysis/query/threads/asked.h"
#include "common/log.h"
#include "common/names.h"
#include "common/units.h"

/* A profile's clock may differ from the trace's by this much. */
#define CLOCK_ERROR_NS GRTRACE_NS_PER_MS
/* A program with more open ranges than this does not end its ranges at all. */
#define MAX_OPEN_RANGES 256

/* The first of a list of threads, or of helpers. */
struct chain {
	int64_t id;
	void *first;
	UT_hash_handle hh;
};

struct finding {
	struct grtrace_thread_time *questions;
	struct grtrace_session *session;
	struct chain *by_host_tid;
	/* Set for the second look at the markers. By the host's pid. */
	struct chain *helpers;
	bool has_markers;
	/* The ranges that have no end. They are taken in a walk of their own. */
	size_t nr_open;
};

int grtrace_thread_fact_add(struct grtrace_thread_time *questions, int64_t from_ns,
			    struct grtrace_thread_fact fact, const void *data, size_t size)
{
	const struct grtrace_interval asked = fact.kind == GRTRACE_FACT_TURN ? questions->time :
					      fact.kind == GRTRACE_FACT_SHARED_MARKER ?
									       fact.helpers->time :
									       fact.thread->time;
	struct grtrace_thread_fact *kept;

	if (from_ns >= fact.to_ns || from_ns >= asked.to_ns || fact.to_ns <= asked.from_ns)
		return 0;
	kept = grtrace_spill_add(questions->facts, from_ns, sizeof(fact) + size);
	if (!kept)
		return -ENOMEM;
	*kept = fact;
	if (size)
		memcpy(kept + 1, data, size);
	return 0;
}

static void *first_of(const struct chain *chains, int64_t id)
{
	const struct chain *chain = grtrace_hash_find(chains, &id, sizeof(id));

	return chain ? chain->first : NULL;
}

static int set_first(struct chain **chains, int64_t id, void *first)
{
	struct chain *chain = grtrace_hash_get(*chains, id, &id, sizeof(id));

	if (!chain)
		return grtrace_fail_memory();
	chain->first = first;
	return 0;
}

/* The id that a profile's thread would have in the traces, or 0 if they speak against it. */
static int host_tid_of(const struct grtrace_session *session, const struct grtrace_process *process,
		       int64_t tid)
{
	int64_t pid;

	if (process->pid <= 0 || tid <= 0)
		return 0;
	tid = grtrace_owners_host_tid(&session->owners, process->pid, tid);
	pid = grtrace_owners_of_thread(&session->owners, tid);
	return tid > 0 && tid <= INT32_MAX && (pid < 0 || pid == process->pid) ? (int)tid : 0;
}

/* Processes of two hosts or containers may have one pid. At most one of them is the traces'. */
static bool has_namesake(const struct grtrace_session *session,
			 const struct grtrace_process *process)
{
	const struct grtrace_processes *all = &session->compute.processes;

	for (size_t i = 0; i < all->count; i++) {
		if (all->list[i] != process && all->list[i]->pid == process->pid)
			return true;
	}
	return false;
}

/* A bit for each of the thread's sampled launches in that time. */
static uint16_t launches_in(const struct grtrace_asked_thread *thread, int64_t from_ns,
			    int64_t to_ns)
{
	uint16_t bits = 0;

	for (size_t i = 0; i < thread->nr_launches; i++)
		bits |= (from_ns <= thread->launches_ns[i] && thread->launches_ns[i] <= to_ns) << i;
	return bits;
}

static bool wants_thread(void *data, int tid)
{
	return first_of(((const struct finding *)data)->by_host_tid, tid);
}

static int add_period(void *data, const struct grtrace_thread_period *period)
{
	static const uint8_t reasons[] = {
		[GRTRACE_THREAD_RUNNING] = GRTRACE_IDLE_RUNNING,
		[GRTRACE_THREAD_PREEMPTED] = GRTRACE_IDLE_PREEMPTED,
		[GRTRACE_THREAD_SLEEPING] = GRTRACE_IDLE_SLEEPING,
		[GRTRACE_THREAD_IO] = GRTRACE_IDLE_IO,
	};
	const struct finding *finding = data;
	struct grtrace_thread_fact fact = { { first_of(finding->by_host_tid, period->thread.tid) },
					    period->time.to_ns,
					    GRTRACE_FACT_PERIOD,
					    true,
					    .reason = reasons[period->state] };
	struct grtrace_period_data details = { .by = period->by, .cpu = period->cpu };
	int64_t from_ns = period->time.from_ns;
	int err = 0;

	if (period->state != GRTRACE_THREAD_PREEMPTED || period->is_preemption)
		fact.thread->was_switched_out = period->is_preemption;
	details.follows_wakeup = !fact.thread->was_switched_out;
	memcpy(details.comm, period->thread.comm, sizeof(details.comm));
	for (; !err && fact.thread; fact.thread = fact.thread->same_tid) {
		if (fact.thread->key.process && period->state == GRTRACE_THREAD_RUNNING)
			fact.thread->on_cpu |= launches_in(fact.thread, from_ns, fact.to_ns);
		else if (fact.thread->key.process)
			fact.thread->off_cpu |= launches_in(fact.thread, from_ns + CLOCK_ERROR_NS,
							    fact.to_ns - CLOCK_ERROR_NS);
		err = grtrace_thread_fact_add(finding->questions, from_ns, fact, &details,
					      sizeof(details));
	}
	return err;
}

static int add_turn(void *data, const struct grtrace_thread_period *turn)
{
	const struct grtrace_period_data details = { .by = turn->thread, .cpu = turn->cpu };
	const struct finding *finding = data;

	return grtrace_thread_fact_add(finding->questions, turn->time.from_ns,
				       (struct grtrace_thread_fact){ .to_ns = turn->time.to_ns,
								     GRTRACE_FACT_TURN },
				       &details, sizeof(details));
}

static size_t size_of_name(const char *name)
{
	return name ? strnlen(name, GRTRACE_SPAN_TEXT_MAX) + 1 : 0;
}

/* A wait, or a marker with a @name. */
static int add_range(struct finding *finding, struct grtrace_thread_fact fact, int64_t from_ns,
		     const char *name)
{
	fact.kind = name ? GRTRACE_FACT_MARKER : GRTRACE_FACT_SYNC;
	if (name)
		fact.thread->in_marker |= launches_in(fact.thread, from_ns, fact.to_ns);
	return grtrace_thread_fact_add(finding->questions, from_ns, fact, name, size_of_name(name));
}

static int add_traced_range(struct finding *finding, int64_t tid, struct grtrace_interval time,
			    const char *name)
{
	struct grtrace_thread_fact fact = { { first_of(finding->by_host_tid, tid) },
					    time.to_ns,
					    .from_trace = true };
	int err = 0;

	for (; !err && fact.thread; fact.thread = fact.thread->same_tid)
		err = add_range(finding, fact, time.from_ns, name);
	return err;
}

static int add_wait(void *finding, const struct grtrace_thread_wait *wait)
{
	return add_traced_range(finding, wait->thread.tid, wait->time, NULL);
}

/* @process is NULL for a marker of a trace. A helper's own markers come here too, and do no harm. */
static int add_to_helpers(struct finding *finding, const struct grtrace_process *process,
			  int64_t pid, int owner, struct grtrace_interval time, const char *name)
{
	struct grtrace_thread_fact fact = { .helpers = first_of(finding->helpers, pid),
					    time.to_ns,
					    GRTRACE_FACT_SHARED_MARKER,
					    .owner = owner };
	int err = 0;

	for (; !err && fact.helpers; fact.helpers = fact.helpers->same_pid) {
		if (process ? fact.helpers->key.process == process : fact.helpers->key.in_traces)
			err = grtrace_thread_fact_add(finding->questions, time.from_ns, fact, name,
						      size_of_name(name));
	}
	return err;
}

static int add_marker(void *data, const struct grtrace_marker *marker)
{
	struct finding *finding = data;

	if (marker->kind != GRTRACE_MARKER_RANGE)
		return 0;
	finding->has_markers = true;
	finding->nr_open += marker->time.to_ns == GRTRACE_UNKNOWN;
	if (!finding->helpers)
		return add_traced_range(finding, marker->tid, marker->time, marker->name);
	return add_to_helpers(finding, NULL, marker->pid,
			      marker->tid == marker->pid ? GRTRACE_MAIN_THREAD : (int)marker->tid,
			      marker->time, marker->name);
}

/* A range with no end was still open when its trace ended, as in a flight recording. */
static int add_open_marker(void *data, const struct grtrace_marker *marker)
{
	const struct grtrace_trace *trace = ((const struct finding *)data)->session->trace;
	const struct grtrace_trace_input *own = NULL;
	struct grtrace_marker open = *marker;

	if (marker->time.to_ns != GRTRACE_UNKNOWN)
		return 0;
	for (size_t i = 0; i < trace->nr_inputs; i++) {
		const struct grtrace_trace_input *input = &trace->inputs[i];

		if (input->end_ns > marker->time.from_ns && (!own || input->end_ns < own->end_ns))
			own = input;
	}
	if (!own || marker->time.from_ns < own->loss_free.from_ns)
		return 0;
	open.time.to_ns = MIN(own->end_ns, own->loss_free.to_ns);
	return add_marker(data, &open);
}

/* A call that returns only when the GPU has done some work, whether it sleeps or spins. */
static bool waits_for_gpu(const char *name)
{
	return strstr(name, "Synchronize") ||
	       (strstr(name, "Memcpy") && !strstr(name, "Async") && !strstr(name, "Graph")) ||
	       strstr(name, "_signal_wait_") || strstr(name, "_signal_group_wait_") ||
	       !strcmp(name, "hsa_memory_copy") || grtrace_starts(name, "hsaKmtWaitOn");
}

static int add_span(void *data, const struct grtrace_span *span)
{
	bool is_marker = span->kind == GRTRACE_SPAN_MARKER;
	const char *name = is_marker ? span->name : NULL;
	struct grtrace_asked_key key = { span->process, span->field[GRTRACE_SPAN_TID] };
	struct grtrace_thread_fact fact = { .to_ns = span->field[GRTRACE_SPAN_END] };
	int64_t from_ns = span->field[GRTRACE_SPAN_BEGIN];
	struct finding *finding = data;
	int err = 0;

	if (!grtrace_span_is_call(span) || key.tid <= 0 || from_ns < 0 ||
	    (!is_marker && (finding->helpers || !waits_for_gpu(span->name))))
		return 0;
	finding->has_markers |= is_marker;
	if (finding->helpers)
		return add_to_helpers(finding, key.process, key.process->pid,
				      key.tid == key.process->ns_pid ? GRTRACE_MAIN_THREAD :
								       (int)key.tid,
				      (struct grtrace_interval){ from_ns, fact.to_ns }, name);
	fact.thread = grtrace_hash_find(finding->questions->threads, &key, sizeof(key));
	if (fact.thread)
		err = add_range(finding, fact, from_ns, name);
	/* The same thread may also submit jobs that the kernel sees. */
	key = (struct grtrace_asked_key){ NULL,
					  host_tid_of(finding->session, key.process, key.tid) };
	fact.thread = grtrace_hash_find(finding->questions->threads, &key, sizeof(key));
	if (!err && key.tid && fact.thread && fact.thread->pid == span->process->pid &&
	    !has_namesake(finding->session, span->process))
		err = add_range(finding, fact, from_ns, name);
	return err;
}

static int add_markers_and_calls(struct finding *finding)
{
	struct grtrace_session *session = finding->session;
	const struct grtrace_quality *quality = &session->trace->quality;
	int err;

	finding->nr_open = 0;
	err = grtrace_markers_walk(&session->markers, add_marker, finding);
	/* Where events were lost, an end may be among them. */
	if (!err && finding->nr_open && finding->nr_open <= MAX_OPEN_RANGES &&
	    !quality->lost_events && !quality->lost_uncounted)
		err = grtrace_markers_walk(&session->markers, add_open_marker, finding);
	return err ?: grtrace_compute_walk(&session->compute, &session->profile, add_span, finding);
}

/*
 * The profile may be of another machine, run or pid namespace, or on another clock. A thread is on
 * a CPU when it launches a job, and a stranger with the same id hardly ever is.
 */
static bool is_in_traces(const struct grtrace_session *session,
			 const struct grtrace_asked_thread *thread)
{
	if (has_namesake(session, thread->key.process))
		return false;
	if (thread->on_cpu | thread->off_cpu)
		return __builtin_popcount(thread->on_cpu) > __builtin_popcount(thread->off_cpu);
	return grtrace_owners_of_thread(&session->owners, thread->host_tid) == thread->pid;
}

/* As in ranges/inside.h: it is not the main thread, and mostly launches outside its own markers. */
static bool is_helper(const struct grtrace_asked_thread *thread)
{
	const struct grtrace_process *process = thread->key.process;

	return thread->key.tid && thread->key.tid != (process ? process->ns_pid : thread->pid) &&
	       2 * (size_t)__builtin_popcount(thread->in_marker) < thread->nr_launches;
}

static int add_helper(struct finding *finding, struct grtrace_asked_thread *thread)
{
	const struct grtrace_helpers_key key = { thread->key.process, thread->pid,
						 !!thread->host_tid };
	struct grtrace_thread_time *questions = finding->questions;

	thread->helpers = grtrace_hash_find(questions->helpers, &key, sizeof(key));
	if (thread->helpers) {
		thread->helpers->time = grtrace_interval_hull(thread->helpers->time, thread->time);
		return 0;
	}
	thread->helpers = grtrace_hash_add(questions->helpers, key, &key, sizeof(key));
	if (!thread->helpers)
		return grtrace_fail_memory();
	thread->helpers->time = thread->time;
	thread->helpers->same_pid = first_of(finding->helpers, key.pid);
	return set_first(&finding->helpers, key.pid, thread->helpers);
}

static int find(struct finding *finding)
{
	struct grtrace_session *session = finding->session;
	struct grtrace_asked_thread *thread;
	int err = 0;

	for (thread = finding->questions->threads; !err && thread; thread = thread->hh.next) {
		thread->host_tid = thread->key.process ? host_tid_of(session, thread->key.process,
								     thread->key.tid) :
							 (int)thread->key.tid;
		thread->same_tid = first_of(finding->by_host_tid, thread->host_tid);
		if (thread->host_tid)
			err = set_first(&finding->by_host_tid, thread->host_tid, thread);
	}
	if (!err && finding->by_host_tid)
		err = grtrace_threads_walk_states(&session->threads, wants_thread, add_period, add_turn, finding) ?:
			      grtrace_threads_walk_waits(&session->threads, add_wait, finding);
	err = err ?: add_markers_and_calls(finding);
	for (thread = finding->questions->threads; !err && thread; thread = thread->hh.next) {
		if (thread->key.process && !is_in_traces(session, thread))
			thread->host_tid = 0;
		if (finding->has_markers && is_helper(thread))
			err = add_helper(finding, thread);
	}
	return err || !finding->helpers ? err : add_markers_and_calls(finding);
}

int grtrace_thread_facts_find(struct grtrace_thread_time *questions)
{
	struct finding finding = { questions, .session = questions->session };
	int err = find(&finding);

	GRTRACE_HASH_FREE(finding.by_host_tid);
	GRTRACE_HASH_FREE(finding.helpers);
	return err;
}
