// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/emit.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/model/stock/batch.h"
#include "analysis/model/stock/hardware.h"
#include "analysis/model/stock/job_table.h"
#include "analysis/model/stock/label.h"
#include "analysis/model/stock/owner.h"
#include "analysis/model/stock/pool.h"
#include "analysis/model/stock/wait.h"
#include "analysis/read/schema.h"

#define MAX_ON_RINGS 16
/* A busy ring is awake, so run_job() returns within this time. */
#define BUSY_RUN_JOB_NS 20000

static void send(struct grtrace_stock *stock, enum grtrace_event_type type, int64_t stamp_ns)
{
	struct grtrace_event *event = &stock->out;

	/* Our own events are on CLOCK_MONOTONIC, so times beside them must be too. */
	if (stock->has_native)
		stamp_ns = MAX(stamp_ns - grtrace_source_offset_ns(&stock->source), 0);
	event->type = type;
	event->name = grtrace_events[type].name;
	event->stamp_ns = event->field[GRTRACE_FIELD_TIME] = stamp_ns;
	if (!stock->err)
		stock->err = stock->fn(stock->data, event);
}

/* With no @job the wait is that of the current thread. */
static void send_wait(struct grtrace_stock *stock, const struct stock_job *job,
		      const struct stock_wait *wait)
{
	int64_t *field = stock->out.field;

	if (!job) {
		field[GRTRACE_FIELD_CTX] = field[GRTRACE_FIELD_SEQNO] = 0;
		field[GRTRACE_FIELD_RING_ID] = 0;
		field[GRTRACE_FIELD_PID] = stock->record->tgid > 0 ? stock->record->tgid :
								     stock->event->tid;
		strncpy(stock->out.names.comm, stock->event->thread_name(stock->event),
			GRTRACE_COMM_LEN - 1);
	}
	stock->out.tid = job ? GRTRACE_UNKNOWN : stock->event->tid;
	field[GRTRACE_FIELD_WAITER] = job ? GRTRACE_WAITER_JOB : GRTRACE_WAITER_THREAD;
	field[GRTRACE_FIELD_FENCE_CTX] = (int64_t)wait->fence.ctx;
	field[GRTRACE_FIELD_FENCE_SEQNO] = (int64_t)wait->fence.seqno;
	send(stock, GRTRACE_EVENT_WAIT_ENTER, wait->from_ns);
	if (wait->to_ns != GRTRACE_UNKNOWN)
		send(stock, GRTRACE_EVENT_WAIT_EXIT, MAX(wait->from_ns, wait->to_ns));
	stock->out.tid = GRTRACE_UNKNOWN;
}

/* A job with no real key, or with no end, can be matched with our events only by its ring. */
static bool is_native(const struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_name *name = stock_job_name(job);

	if (job->native || !stock->has_native || (job->keyed && job->held))
		return job->native;
	return !name || name->native || name->is_address || job->family->other_ring_names;
}

/*
 * The old scheduler names a job by an address, and other events name it by a key. If the events
 * that tie the two together are missing, the job appears twice. Only the half with the address
 * counts.
 */
static bool is_other_half(const struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_name *name = stock_job_name(job);

	return !job->had_pointer && job->family->scheduled && name && name->has_pointers &&
	       STOCK_SAW(stock, QUEUE) && STOCK_SAW(stock, DONE);
}

static bool is_job(struct grtrace_stock *stock, const struct stock_job *job)
{
	if (is_other_half(stock, job) ||
	    (job->family->leave_out && job->family->leave_out(stock, job)))
		return false;
	if (job->unsure)
		return job->keyed && stock_context_find(stock, (uint32_t)job->key.ctx);
	if (job->armed_only)
		return !STOCK_SAW(stock, QUEUE) && !STOCK_SAW(stock, AMDGPU_CS);
	return job->held || stock_saw(job, GRTRACE_SUBMIT) || stock_saw(job, GRTRACE_COMMIT);
}

/* The job that overtook @job may have been on another ring. */
static bool may_be_elsewhere(const struct stock_job *job)
{
	return job->ring && !job->ring->pool && job->ring->mixed;
}

bool stock_is_overdue(struct grtrace_stock *stock, const struct stock_job *job)
{
	if (job->was_passed && !job->family->any_order && !may_be_elsewhere(job))
		return true;
	if (job->entity && !stock_is_in(job, STOCK_BY_POINTER))
		return true;
	return stock_has_later_end(stock, job);
}

static int64_t between(const int64_t *at_ns, enum grtrace_step from, enum grtrace_step to)
{
	if (at_ns[from] == GRTRACE_UNKNOWN || at_ns[to] == GRTRACE_UNKNOWN)
		return GRTRACE_UNKNOWN;
	return at_ns[to] - at_ns[from];
}

/* Leaves only the times that can be relied on, in order. */
static void settle(const struct grtrace_stock *stock, struct stock_job *job)
{
	bool doubtful = !job->placed_apart && (job->passed || stock_batch_is_hidden(stock, job));

	if (job->timed) {
		job->at_ns[GRTRACE_START] = job->executed.from_ns;
		job->at_ns[GRTRACE_END] = job->executed.to_ns;
		job->rough_end = false;
	} else if (!job->measured &&
		   (doubtful || stock_start_is_rough(stock, job) || !stock_saw(job, GRTRACE_END))) {
		job->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
	}
	grtrace_steps_drop_impossible(job->at_ns);
}

static int64_t waited_ns(const struct grtrace_stock *stock, const struct stock_job *job)
{
	int64_t sum_ns = 0;

	if (!job->queued || job->wait_unknown || !stock_saw(job, GRTRACE_SUBMIT))
		return GRTRACE_UNKNOWN;
	/* The commit is missing, so a wait may seem to last beyond it. */
	if (job->nr_waits && stock_saw(job, GRTRACE_END) && !stock_saw(job, GRTRACE_COMMIT))
		return GRTRACE_UNKNOWN;
	/* Only our own recordings tell that the wait event was enabled if it never came. */
	if (!STOCK_SAW(stock, DEPEND) && !stock->source.marked)
		return GRTRACE_UNKNOWN;
	for (size_t i = 0; i < job->nr_waits; i++)
		sum_ns = MIN(sum_ns + MAX(job->waits[i].to_ns - job->waits[i].from_ns, 0),
			     INT64_MAX / 2);
	return sum_ns;
}

static void describe(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct grtrace_event *event = &stock->out;
	const struct stock_name *name = stock_job_name(job);
	int64_t *field = event->field;

	field[GRTRACE_FIELD_CTX] = (int64_t)job->key.ctx;
	field[GRTRACE_FIELD_SEQNO] = (int64_t)job->key.seqno;
	field[GRTRACE_FIELD_PID] = job->pid;
	field[GRTRACE_FIELD_STATUS] = job->status;
	field[GRTRACE_FIELD_ENGINE] = name ? name->engine : GRTRACE_ENGINE_UNKNOWN;
	field[GRTRACE_FIELD_RING_ID] = job->ring ? job->ring->id :
				       name	 ? name->id :
						   STOCK_NO_RING_ID;
	field[GRTRACE_FIELD_START_KIND] = job->measured ? GRTRACE_ORIGIN_MEASURED :
							  GRTRACE_ORIGIN_INFERRED;
	if (!stock_saw(job, GRTRACE_START))
		field[GRTRACE_FIELD_START_KIND] = GRTRACE_ORIGIN_UNKNOWN;
	stock_label(stock, job);
	memcpy(event->names.comm, job->comm, sizeof(event->names.comm));
}

/* Whether run_job() may have returned only after the job's start. */
static bool includes_run_job(const struct grtrace_stock *stock, const struct stock_job *job)
{
	int64_t queued_ns = between(job->at_ns, GRTRACE_COMMIT, GRTRACE_START);

	if (!job->family->scheduled || queued_ns == GRTRACE_UNKNOWN)
		return false;
	if (job->ready_ns != GRTRACE_UNKNOWN)
		return job->ready_ns > job->at_ns[GRTRACE_START];
	/* If other jobs have the signal, this job's is missing, and may have come at any time. */
	return queued_ns <= BUSY_RUN_JOB_NS || (STOCK_SAW(stock, SIGNAL) && job->by_scheduler);
}

static void send_complete(struct grtrace_stock *stock, struct stock_job *job)
{
	int64_t *field = stock->out.field, *at_ns = job->at_ns;

	field[GRTRACE_FIELD_T_COMPLETE] =
		job->rough_end ? GRTRACE_UNKNOWN : between(at_ns, GRTRACE_END, GRTRACE_COMPLETE);
	if (!stock_saw(job, GRTRACE_COMPLETE))
		at_ns[GRTRACE_COMPLETE] = at_ns[GRTRACE_END];
	field[GRTRACE_FIELD_LATENCY] = between(at_ns, GRTRACE_SUBMIT, GRTRACE_COMPLETE);
	field[GRTRACE_FIELD_T_SCHED] = between(at_ns, GRTRACE_SUBMIT, GRTRACE_COMMIT);
	field[GRTRACE_FIELD_T_QUEUE] = between(at_ns, GRTRACE_COMMIT, GRTRACE_START);
	field[GRTRACE_FIELD_T_EXEC] = between(at_ns, GRTRACE_START, GRTRACE_END);
	field[GRTRACE_FIELD_T_GPU_WAIT] = waited_ns(stock, job);
	field[GRTRACE_FIELD_SHARED] = job->shared ? 1 : GRTRACE_UNKNOWN;
	field[GRTRACE_FIELD_BATCHED] = job->batched ? 1 : GRTRACE_UNKNOWN;
	field[GRTRACE_FIELD_WITH_RUN_JOB] = includes_run_job(stock, job);
	if (job->timed) {
		field[GRTRACE_FIELD_SHARED] = job->preempted;
		field[GRTRACE_FIELD_BATCHED] = field[GRTRACE_FIELD_WITH_RUN_JOB] = 0;
	}
	send(stock, GRTRACE_EVENT_COMPLETE, at_ns[GRTRACE_COMPLETE]);
}

static bool count_hole(struct grtrace_stock *stock, const struct stock_job *job)
{
	const int64_t *at_ns = job->at_ns;
	bool lacks_end = !job->held && stock_is_overdue(stock, job);
	bool lacks_commit = stock_saw(job, GRTRACE_SUBMIT) && stock_saw(job, GRTRACE_END) &&
			    !stock_saw(job, GRTRACE_COMMIT);

	/* Only the few jobs that were on the ring when the trace began should have just an end. */
	if (stock_saw(job, GRTRACE_END) && !stock_saw(job, GRTRACE_COMMIT) && !lacks_commit &&
	    ++stock->nr_without_commit > MAX_ON_RINGS &&
	    (STOCK_SAW(stock, RUN) || STOCK_SAW(stock, AMDGPU_RUN)))
		stock_span_hole(&stock->span, at_ns[GRTRACE_END]);
	if (!lacks_end && !lacks_commit)
		return false;
	stock_span_hole(&stock->span, MAX(at_ns[GRTRACE_SUBMIT], at_ns[GRTRACE_COMMIT]));
	return true;
}

static void count(struct grtrace_stock *stock, const struct stock_job *job)
{
	bool ended = stock_saw(job, GRTRACE_END);
	struct grtrace_job counted;
	unsigned int flags = job->flags;

	if (count_hole(stock, job))
		flags |= GRTRACE_STOCK_HOLED;
	if (stock_saw(job, GRTRACE_COMMIT) && ended && !stock_saw(job, GRTRACE_START))
		flags |= GRTRACE_STOCK_UNPLACED;
	if (job->made_up)
		flags |= GRTRACE_STOCK_MADE_UP_KEY;
	if (job->pid != GRTRACE_UNKNOWN && !job->is_process)
		flags |= GRTRACE_STOCK_THREAD_OWNER;
	if (!job->ring || !stock_device(job->ring)[0])
		flags |= GRTRACE_STOCK_NO_DEVICE;
	if (job->held && (job->rough_end || !stock_saw(job, GRTRACE_COMPLETE)))
		flags |= GRTRACE_STOCK_NO_COMPLETION;
	counted.from_stock = true;
	counted.stock_flags = stock->out.stock_flags = flags;
	grtrace_stock_findings_count(&stock->findings, &counted);
}

static void send_steps(struct grtrace_stock *stock, struct stock_job *job)
{
	describe(stock, job);
	stock->out.on_unknown_clock = !stock->source.mono;
	stock->out.tid = job->tid;
	if (stock_saw(job, GRTRACE_SUBMIT))
		send(stock, GRTRACE_EVENT_SUBMIT, job->at_ns[GRTRACE_SUBMIT]);
	stock->out.tid = GRTRACE_UNKNOWN;
	/* Before Linux 6.17, a wait that is still open may not be a real one. */
	for (size_t i = 0; i < job->nr_waits; i++) {
		if (job->waits[i].to_ns != GRTRACE_UNKNOWN || job->blocked)
			send_wait(stock, job, &job->waits[i]);
	}
	/* If every step is known, COMPLETE alone tells them all. */
	if (stock_saw(job, GRTRACE_COMMIT) && stock_saw(job, GRTRACE_START) &&
	    stock_saw(job, GRTRACE_END) && stock_saw(job, GRTRACE_COMPLETE) && !job->rough_end) {
		send_complete(stock, job);
		return;
	}
	if (stock_saw(job, GRTRACE_COMMIT))
		send(stock, GRTRACE_EVENT_COMMIT, job->at_ns[GRTRACE_COMMIT]);
	if (stock_saw(job, GRTRACE_START))
		send(stock, GRTRACE_EVENT_START, job->at_ns[GRTRACE_START]);
	if (stock_saw(job, GRTRACE_END))
		send(stock, GRTRACE_EVENT_END, job->at_ns[GRTRACE_END]);
	if (job->held)
		send_complete(stock, job);
}

/* Later events have had time to tell which ring a scheduler's job was on, and whose it is. */
static void weigh_evidence(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->ring && !job->ring->pool)
		stock_pool_settle(stock, job);
	stock_prove_at_last(stock, job);
	stock_owner_settle(stock, job);
	stock_wait_settle(stock, job);
}

void stock_emit(struct grtrace_stock *stock, struct stock_job *job)
{
	bool native = is_native(stock, job), passed_on = !native && is_job(stock, job);

	if (passed_on || (native && job->keyed)) {
		for (size_t i = 0; i < job->nr_records; i++)
			stock_report_record(stock, job->records[i], job->key);
	}
	if (passed_on) {
		if (job->family->scheduled)
			weigh_evidence(stock, job);
		settle(stock, job);
		count(stock, job);
		send_steps(stock, job);
	}
	stock_job_drop(stock, job);
}

/* A wait inside a wait is a part of the outer one. The event also comes for a signalled fence. */
void stock_on_wait_start(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);
	struct stock_key key = stock_record_key(stock);
	const struct stock_job *job = stock_find_key(stock, key);

	if (thread->waiting && stock_same_key(thread->wait.fence, key))
		return;
	thread->waiting = stock->event->tid > 0 && !(job && stock_saw(job, GRTRACE_COMPLETE));
	thread->wait =
		(struct stock_wait){ .fence = job ? job->key : key, .from_ns = stock->now_ns };
}

void stock_on_wait_end(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);

	if (!thread->waiting || !stock_same_key(thread->wait.fence, stock_record_key(stock)))
		return;
	thread->waiting = false;
	thread->wait.to_ns = stock->now_ns;
	/* Our modules see every thread's waits, whichever jobs they see. */
	if (!stock->has_native && !(stock->source.marked && !stock->source.no_modules) &&
	    thread->wait.from_ns <= thread->wait.to_ns)
		send_wait(stock, NULL, &thread->wait);
}
