// SPDX-License-Identifier: GPL-2.0
/* Passes a stock job on, as the events that our modules would have written. */
#include <string.h>
#include <sys/param.h>

#include "analysis/model/stock/state.h"
#include "analysis/read/schema.h"

#define MAX_ON_RINGS 16

static void send(struct grtrace_stock *stock, enum grtrace_event_type type, int64_t stamp_ns)
{
	struct grtrace_event *event = &stock->out;

	/* Beside our own events, which are on CLOCK_MONOTONIC, times must be on that too. */
	if (stock->has_native)
		stamp_ns = MAX(stamp_ns - grtrace_source_offset_ns(&stock->source), 0);
	event->type = type;
	event->name = grtrace_events[type].name;
	event->stamp_ns = event->field[GRTRACE_FIELD_TIME] = stamp_ns;
	if (!stock->err)
		stock->err = stock->fn(stock->data, event);
}

void stock_emit_wait(struct grtrace_stock *stock, const struct stock_job *job,
		     const struct stock_wait *wait)
{
	int64_t *field = stock->out.field;

	if (!job) {
		field[GRTRACE_FIELD_CTX] = field[GRTRACE_FIELD_SEQNO] = 0;
		field[GRTRACE_FIELD_RING_ID] = 0;
		field[GRTRACE_FIELD_PID] = stock->record->tgid > 0 ? stock->record->tgid :
								     stock->event->tid;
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

static const struct stock_name *name_of(const struct stock_job *job)
{
	const struct stock_name *name = job->ring ? job->ring->name : job->name;

	return name && name->alias ? name->alias : name;
}

/* A job with no key of its own, or with no end, cannot be matched with ours. Its ring can. */
static bool is_native(const struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_name *name = name_of(job);

	if (job->native || !stock->has_native || (job->keyed && job->held))
		return job->native;
	return !name || name->native || name->is_address || job->family == STOCK_VIRTIO;
}

/*
 * The old scheduler names a job by an address, and other events name it by a key. If those that tie
 * the two together are missing, there are two halves. Only that with the address counts.
 */
static bool is_other_half(const struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_name *name = name_of(job);

	return !job->had_pointer && job->family == STOCK_SCHEDULER && name && name->has_pointers &&
	       STOCK_SAW(stock, QUEUE) && STOCK_SAW(stock, DONE);
}

static bool is_job(struct grtrace_stock *stock, const struct stock_job *job)
{
	if (is_other_half(stock, job))
		return false;
	if (job->unsure)
		return job->keyed && stock_context_find(stock, (uint32_t)job->key.ctx);
	if (job->armed_only)
		return !STOCK_SAW(stock, QUEUE) && !STOCK_SAW(stock, AMDGPU_CS);
	return job->held || stock_saw(job, GRTRACE_SUBMIT) || stock_saw(job, GRTRACE_COMMIT);
}

bool stock_is_overdue(struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_context *context;

	if (job->was_passed && job->family != STOCK_I915)
		return true;
	if (job->entity && !stock_is_in(job, STOCK_BY_POINTER))
		return true;
	context = job->keyed ? stock_context_find(stock, (uint32_t)job->key.ctx) : NULL;
	return context && context->has_finished &&
	       (int32_t)(context->finished_seqno - (uint32_t)job->key.seqno) > 0;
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
	/* Where ends have an event of their own, a signal in its place means that it is missing. */
	bool rough = job->rough_start && job->by_scheduler && STOCK_SAW(stock, DONE);

	if (!job->measured && (job->passed || rough || !stock_saw(job, GRTRACE_END)))
		job->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
	grtrace_steps_drop_impossible(job->at_ns);
}

static int64_t waited_ns(const struct grtrace_stock *stock, const struct stock_job *job)
{
	int64_t sum_ns = 0;

	if (!job->queued || job->wait_unknown || !stock_saw(job, GRTRACE_SUBMIT))
		return GRTRACE_UNKNOWN;
	/* Its commit is missing, so a wait may have been taken to last beyond that. */
	if (job->nr_waits && stock_saw(job, GRTRACE_END) && !stock_saw(job, GRTRACE_COMMIT))
		return GRTRACE_UNKNOWN;
	/* Only our own recordings say that they would have the event. */
	if (!STOCK_SAW(stock, DEPEND) && !stock->source.marked)
		return GRTRACE_UNKNOWN;
	for (size_t i = 0; i < job->nr_waits; i++)
		sum_ns = MIN(sum_ns + MAX(job->waits[i].to_ns - job->waits[i].from_ns, 0),
			     INT64_MAX / 2);
	return sum_ns;
}

static void describe(struct grtrace_event *event, const struct stock_job *job)
{
	const struct stock_name *name = name_of(job);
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
	if (job->ring)
		memcpy(event->names.device, job->ring->device, sizeof(event->names.device));
	else
		memset(event->names.device, 0, sizeof(event->names.device));
	if (name)
		memcpy(event->names.ring, name->text, sizeof(event->names.ring));
	else
		memset(event->names.ring, 0, sizeof(event->names.ring));
	memcpy(event->names.comm, job->comm, sizeof(event->names.comm));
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
	field[GRTRACE_FIELD_SHARED] = GRTRACE_UNKNOWN;
	field[GRTRACE_FIELD_BATCHED] = GRTRACE_UNKNOWN;
	field[GRTRACE_FIELD_WITH_RUN_JOB] = GRTRACE_UNKNOWN;
	send(stock, GRTRACE_EVENT_COMPLETE, at_ns[GRTRACE_COMPLETE]);
}

static void count_hole(struct grtrace_stock *stock, const struct stock_job *job)
{
	const int64_t *at_ns = job->at_ns;
	bool lacks_end = !job->held && stock_is_overdue(stock, job);
	bool lacks_commit = stock_saw(job, GRTRACE_SUBMIT) && stock_saw(job, GRTRACE_END) &&
			    !stock_saw(job, GRTRACE_COMMIT);

	/* Only the few jobs that were on the ring when the trace began should have just an end. */
	if (stock_saw(job, GRTRACE_END) && !stock_saw(job, GRTRACE_COMMIT) && !lacks_commit &&
	    ++stock->nr_headless > MAX_ON_RINGS &&
	    (STOCK_SAW(stock, RUN) || STOCK_SAW(stock, AMDGPU_RUN)))
		stock_span_hole(&stock->span, at_ns[GRTRACE_END]);
	if (!lacks_end && !lacks_commit)
		return;
	stock->findings.holed_jobs++;
	stock_span_hole(&stock->span, MAX(at_ns[GRTRACE_SUBMIT], at_ns[GRTRACE_COMMIT]));
}

static void count(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct grtrace_stock_findings *findings = &stock->findings;

	count_hole(stock, job);
	findings->jobs++;
	findings->unplaced_jobs += stock_saw(job, GRTRACE_COMMIT) && stock_saw(job, GRTRACE_END) &&
				   !stock_saw(job, GRTRACE_START);
	findings->made_up_keys += job->made_up;
	findings->thread_owners += job->pid != GRTRACE_UNKNOWN && !job->is_process;
	findings->no_device += !job->ring || !job->ring->device[0];
	findings->no_completion += job->held &&
				   (job->rough_end || !stock_saw(job, GRTRACE_COMPLETE));
	findings->coarse_jobs += job->family == STOCK_I915 && !job->low_level &&
				 stock_saw(job, GRTRACE_END);
	findings->retired_jobs += job->retired;
}

static void send_steps(struct grtrace_stock *stock, struct stock_job *job)
{
	describe(&stock->out, job);
	/* The thread serves to find the ioctl, which takes exact times on CLOCK_MONOTONIC. */
	stock->out.tid = stock->source.mono ? job->tid : GRTRACE_UNKNOWN;
	if (stock_saw(job, GRTRACE_SUBMIT))
		send(stock, GRTRACE_EVENT_SUBMIT, job->at_ns[GRTRACE_SUBMIT]);
	stock->out.tid = GRTRACE_UNKNOWN;
	/* An old event's wait that is still open may be none. */
	for (size_t i = 0; i < job->nr_waits; i++) {
		if (job->waits[i].to_ns != GRTRACE_UNKNOWN || job->blocked)
			stock_emit_wait(stock, job, &job->waits[i]);
	}
	/* Then COMPLETE tells all the rest. */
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

void stock_emit(struct grtrace_stock *stock, struct stock_job *job)
{
	if (!is_native(stock, job) && is_job(stock, job)) {
		settle(stock, job);
		count(stock, job);
		send_steps(stock, job);
	}
	stock_job_drop(stock, job);
}
