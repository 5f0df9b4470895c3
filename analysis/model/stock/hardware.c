// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/hardware.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/model/stock/steps.h"

/* The events of one interrupt follow each other within this, even on an emulated CPU. */
#define SAME_HANDLER_NS 5000000
/* A job that had ended when run_job() returned has its done event within this time. */
#define IN_RUN_NS 1000000

static uint64_t hardware_tag(uint64_t ctx)
{
	return STOCK_TAG_HARDWARE | (uint32_t)ctx;
}

static bool has_name(const struct stock_ring *ring, const struct stock_name *name)
{
	return stock_real_name(ring->name) == stock_real_name(name);
}

/* Whether @ring, a proven one, has the device and name that @job's events give. */
static bool fits(const struct stock_ring *ring, const struct stock_job *job)
{
	const struct stock_ring *pool = stock_pool_of(job);

	if (ring->pool == pool)
		return true;
	if (job->name && !has_name(ring, job->name))
		return false;
	return !pool || !job->by_scheduler || !ring->device_confirmed || !ring->pool->device[0] ||
	       !strcmp(ring->pool->device, pool->device);
}

static void move(struct grtrace_stock *stock, struct stock_job *job, struct stock_ring *ring)
{
	struct stock_ring *pool = stock_pool_of(job);

	/* A job from before the trace gave the ring a device by guess. */
	if (pool && job->by_scheduler && ring->pool != pool) {
		ring->pool->nr_proven -= ring->used;
		pool->nr_proven += ring->used;
		ring->pool = pool;
	}
	ring->device_confirmed |= job->by_scheduler;
	if (!job->name)
		job->name = ring->name;
	if (job->ring != ring)
		stock_move(stock, job, ring);
}

/* @ring may be NULL. */
static void move_if_it_fits(struct grtrace_stock *stock, struct stock_job *job,
			    struct stock_ring *ring)
{
	if (ring && fits(ring, job))
		move(stock, job, ring);
}

static struct stock_ring *proven_ring(struct grtrace_stock *stock, uint64_t tag)
{
	const struct stock_context *context = stock_context_find(stock, tag);

	return context ? context->proven : NULL;
}

void stock_follow_entity(struct grtrace_stock *stock, struct stock_job *job)
{
	if (!job->keyed || (job->ring && job->ring->pool))
		return;
	move_if_it_fits(stock, job,
			proven_ring(stock, stock_member_tag((uint32_t)job->key.ctx, job->name)));
}

void stock_follow_kthread(struct grtrace_stock *stock, struct stock_job *job)
{
	const char *comm = stock->record->comm;
	struct stock_context *context;

	if (!comm || !job->ring || !job->name || job->held || stock->event->tid <= 0 ||
	    strncmp(comm, stock_real_name(job->ring->name)->text, GRTRACE_COMM_LEN - 1) != 0)
		return;
	context = stock_context_of(stock, STOCK_TAG_KTHREAD | (uint32_t)stock->event->tid);
	if (!context->proven || !has_name(context->proven, job->name))
		context->proven = stock_ring_prove(stock, stock_pool_of(job));
	job->kthread = (int)stock->event->tid;
	move_if_it_fits(stock, job, context->proven);
}

void stock_on_hardware_init(struct grtrace_stock *stock)
{
	struct stock_job *job = stock_running(stock);

	if (!job || job->made_fence || job->returned || !STOCK_VALUE(stock, SEQNO))
		return;
	stock_attribute(stock, job);
	job->made_fence = true;
	job->hardware_ctx = STOCK_VALUE(stock, CTX);
}

/* No ring has this context yet. The next event may show that one does. */
static void note_new_context(struct grtrace_stock *stock, struct stock_signal *signal)
{
	struct stock_context *context;

	signal->is_amdgpu = !strcmp(STOCK_TEXT(stock, DRIVER), "amdgpu");
	signal->timeline = stock_name_hash(STOCK_TEXT(stock, RING));
	if (!signal->fresh || STOCK_SAW(stock, DRIVER_JOB))
		return;
	context = stock_context_of(stock, hardware_tag(signal->key.ctx));
	if (context->finished_seqno != (uint32_t)signal->key.seqno)
		signal->before_ns = context->last_end_ns;
	context->finished_seqno = signal->key.seqno;
	context->last_end_ns = stock->now_ns;
}

void stock_on_hardware_signal(struct grtrace_stock *stock, struct stock_thread *thread)
{
	struct stock_signal *signal = &thread->signal;
	struct stock_key key = stock_record_key(stock);
	struct stock_ring *ring = proven_ring(stock, hardware_tag(key.ctx));

	thread->done = 0;
	stock->hardware_ns = stock->now_ns;
	/* A driver that leaves every seqno 0 has no timelines, and may share their contexts. */
	*signal = (struct stock_signal){
		.key = key, .at_ns = stock->now_ns, .record = stock->number, .fresh = key.seqno
	};
	if (!ring) {
		note_new_context(stock, signal);
		return;
	}
	if (ring->signalled == (uint32_t)key.seqno)
		return;
	if (ring->signalled && ring->signalled + 1 != (uint32_t)key.seqno) {
		stock_doubt(stock, ring);
		stock->has_gaps = true;
	}
	if (ring->signalled != ring->matched)
		ring->unmatched_ns = ring->signalled_ns;
	ring->signalled = key.seqno;
	ring->signalled_ns = stock->now_ns;
	ring->same_interrupt = ring->noticed_by == thread->tid &&
			       stock->now_ns - ring->noticed_ns <= STOCK_SAME_INTERRUPT_NS;
}

/* Returns the ring of a context of hardware fences. A new context is that of @job's ring. */
static struct stock_ring *ring_of_context(struct grtrace_stock *stock, struct stock_job *job,
					  uint32_t ctx)
{
	struct stock_context *context = stock_context_of(stock, hardware_tag(ctx));
	struct stock_ring *ring = job->ring;

	if (context->proven || !ring)
		return context->proven;
	if (!ring->pool || (ring->has_context && ring->context != ctx))
		ring = stock_ring_prove(stock, stock_pool_of(job));
	if (ring) {
		ring->has_context = true;
		ring->context = ctx;
	}
	context->proven = ring;
	return ring;
}

static void remember(struct grtrace_stock *stock, const struct stock_job *job)
{
	if (job->keyed && !job->unsure)
		stock_context_of(stock, stock_member_tag((uint32_t)job->key.ctx, job->name))
			->proven = job->ring;
	if (job->entity)
		stock_context_of(stock, stock_member_tag(job->entity, job->name))->proven =
			job->ring;
}

/*
 * In a trace with gaps, the signal before a done event may be another ring's. So a signal that
 * contradicts what is known of the job counts only if the entity's next job confirms it.
 */
static bool is_suspect(struct grtrace_stock *stock, struct stock_job *job, uint32_t ctx)
{
	struct stock_context *context;
	bool again;

	if (!stock->has_gaps || !job->ring || !job->ring->has_context || job->ring->context == ctx)
		return false;
	if (job->made_fence)
		return job->hardware_ctx != ctx;
	context = stock_context_of(stock, job->keyed ? (uint32_t)job->key.ctx : job->entity);
	again = context->rival == hardware_tag(ctx) && context->rival_seqno + 1 == job->key.seqno;
	context->rival = hardware_tag(ctx);
	context->rival_seqno = job->key.seqno;
	return !again;
}

static void take_signal(struct grtrace_stock *stock, struct stock_job *job,
			struct stock_signal *signal)
{
	uint32_t ctx = signal->key.ctx, seqno = signal->key.seqno;
	struct stock_ring *ring;

	if (is_suspect(stock, job, ctx)) {
		stock_doubt(stock, job->ring);
		stock->stray_ns = stock->now_ns;
		job->unplaced = true;
		return;
	}
	ring = ring_of_context(stock, job, ctx);
	if (!ring || !fits(ring, job))
		return;
	move(stock, job, ring);
	ring->pool->is_amdgpu |= signal->is_amdgpu;
	ring->pool->names_timeline |= signal->timeline &&
				      signal->timeline == stock_name_hash(ring->name->text);
	ring->unmatched_ns = MAX(ring->unmatched_ns, signal->before_ns);
	stock_add_record(stock, job, signal->record);
	signal->record = GRTRACE_UNKNOWN;
	job->has_signal = true;
	job->hardware_seqno = seqno;
	job->follows_last = ring->matched && ring->matched + 1 == seqno;
	ring->signalled = ring->matched = seqno;
	if (job->kthread)
		stock_context_of(stock, STOCK_TAG_KTHREAD | (uint32_t)job->kthread)->proven = ring;
}

bool stock_after_hardware(const struct grtrace_stock *stock, const struct stock_thread *thread)
{
	return thread->signal.fresh && stock->now_ns - thread->signal.at_ns <= SAME_HANDLER_NS;
}

void stock_prove_at_end(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_thread *thread = stock_thread(stock);

	stock_follow_entity(stock, job);
	if (stock_after_hardware(stock, thread))
		take_signal(stock, job, &thread->signal);
	else if (job->made_fence && !(job->ring && job->ring->has_context))
		move_if_it_fits(stock, job, ring_of_context(stock, job, job->hardware_ctx));
	/* If only the finished fence can name the ring, the signal is needed again then. */
	thread->signal.fresh &= !job->ring;
	if (job->ring && job->ring->pool && !job->unplaced)
		remember(stock, job);
}

void stock_prove_at_last(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->ring && job->ring->pool)
		return;
	stock_follow_entity(stock, job);
	if (job->ring && !job->ring->pool && job->made_fence)
		move_if_it_fits(stock, job, ring_of_context(stock, job, job->hardware_ctx));
	if (!job->entity || (job->ring && job->ring->pool))
		return;
	move_if_it_fits(stock, job, proven_ring(stock, stock_member_tag(job->entity, job->name)));
}

bool stock_ends_in_run(struct grtrace_stock *stock, const struct stock_job *job)
{
	if (stock_running(stock) != job || stock_thread(stock)->after_hardware)
		return false;
	return stock->now_ns - stock_ready_ns(job) <= IN_RUN_NS ||
	       stock->hardware_ns >= job->at_ns[GRTRACE_COMMIT];
}
