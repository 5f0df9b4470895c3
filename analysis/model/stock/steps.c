// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/steps.h"

#include <string.h>
#include <sys/param.h>

#include "analysis/model/stock/batch.h"
#include "analysis/model/stock/pool.h"
#include "analysis/model/stock/wait.h"

void stock_submit(struct grtrace_stock *stock, struct stock_job *job)
{
	const struct grtrace_stock_record *record = stock->record;
	struct stock_thread *thread = stock_thread(stock);

	if ((stock_saw(job, GRTRACE_SUBMIT) && !job->armed_only) ||
	    stock_saw(job, GRTRACE_COMMIT) || job->held)
		return;
	job->armed_only = false;
	job->at_ns[GRTRACE_SUBMIT] = stock->now_ns;
	if (stock->event->tid <= 0 || job->by_kernel)
		return;
	job->tid = (int)stock->event->tid;
	job->is_process = record->tgid > 0;
	job->pid = (int)(job->is_process ? record->tgid : stock->event->tid);
	/* ftrace forgets names, so a line may lack one that an earlier line had. */
	if (record->comm)
		strncpy(thread->comm, record->comm, sizeof(thread->comm) - 1);
	memcpy(job->comm, thread->comm, sizeof(job->comm));
}

/* Puts @job among its ring's jobs, in the order of their commits. */
static void take_turn(struct stock_job *job)
{
	struct stock_ring *ring = job->ring;
	struct stock_job *ahead = TAILQ_LAST(&ring->committed, stock_jobs);

	while (ahead && ahead->at_ns[GRTRACE_COMMIT] > job->at_ns[GRTRACE_COMMIT])
		ahead = TAILQ_PREV(ahead, stock_jobs, turn);
	ring->counts_jobs |= job->on_ring == 2 && ahead && ahead == TAILQ_FIRST(&ring->committed);
	if (ring->pool)
		ring->pool->counts_jobs |= ring->counts_jobs;
	if (ahead)
		TAILQ_INSERT_AFTER(&ring->committed, ahead, job, turn);
	else
		TAILQ_INSERT_HEAD(&ring->committed, job, turn);
	job->in_turn = true;
	job->was_passed = false;
}

void stock_restart_on(struct stock_job *job, struct stock_name *name, struct stock_ring *ring)
{
	stock_uncommit(job);
	job->at_ns[GRTRACE_COMMIT] = GRTRACE_UNKNOWN;
	job->name = name;
	job->ring = ring;
}

void stock_commit(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_ring *ring = job->ring;

	if (stock_saw(job, GRTRACE_COMMIT) || job->held)
		return;
	job->armed_only = false;
	job->at_ns[GRTRACE_COMMIT] = stock->now_ns;
	job->wait_unknown |= stock->span.since_ns > job->at_ns[GRTRACE_SUBMIT];
	if (stock->nr_waiting) {
		stock_wait_close(stock, job);
		/* Otherwise its scheduled fence's signal will tell when its waiters were freed. */
		if (!STOCK_SAW(stock, SIGNAL))
			stock_wait_release(stock, job->key, false);
	}
	if (STOCK_HAS(stock, ON_RING))
		job->on_ring = (int)MIN(STOCK_VALUE(stock, ON_RING), INT16_MAX);
	if (ring && !ring->is_virtual)
		take_turn(job);
}

void stock_move(struct grtrace_stock *stock, struct stock_job *job, struct stock_ring *ring)
{
	stock_uncommit(job);
	if (job->passer)
		stock_leave_passer(stock, job);
	job->ring = ring;
	if (stock_saw(job, GRTRACE_COMMIT) && !job->held && !ring->is_virtual)
		take_turn(job);
}

void stock_doubt(struct grtrace_stock *stock, struct stock_ring *ring)
{
	*(ring ? &ring->doubt_ns : &stock->stray_ns) = stock->now_ns;
}

/*
 * If the buffer of the CPU that takes a ring's interrupts begins late, the ring's first end follows
 * several jobs that have no end. Those jobs must have ended before that buffer began.
 */
static bool follows_late_buffer(struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_job *ahead = TAILQ_PREV(job, stock_jobs, turn);
	int64_t began_ns = stock_span_cpu(&stock->span, stock->event->cpu)->first_ns;

	return job->ring->last_end_ns == GRTRACE_UNKNOWN && ahead &&
	       ahead != TAILQ_FIRST(&job->ring->committed) &&
	       ahead->at_ns[GRTRACE_COMMIT] < began_ns && began_ns <= job->at_ns[GRTRACE_COMMIT];
}

/* Sets aside the jobs committed before @job. Unless @clear, @job's start needs their ends. */
static void pass(struct stock_job *job, bool clear)
{
	struct stock_ring *ring = job->ring;
	struct stock_job *ahead;

	while ((ahead = TAILQ_FIRST(&ring->committed)) != job) {
		TAILQ_REMOVE(&ring->committed, ahead, turn);
		TAILQ_INSERT_TAIL(&ring->passed, ahead, turn);
		ahead->was_passed = true;
		ahead->ahead_end_ns = ring->last_end_ns;
		ahead->rough_start = ring->last_end_rough;
		if (!clear && !ahead->passer) {
			ahead->passer = job;
			job->passed++;
		}
	}
}

/* @job was overtaken, and ends now. Returns the end of the job that was ahead of it. */
static int64_t catch_up(struct stock_job *job, int64_t end_ns)
{
	struct stock_job *next = TAILQ_NEXT(job, turn), *passer = job->passer;
	const struct stock_job *ahead = TAILQ_PREV(job, stock_jobs, turn);

	if (job->family->any_order)
		return job->ring->last_end_ns;
	if (next) {
		next->ahead_end_ns = end_ns;
		next->rough_start = job->rough_end;
	}
	/* If the job ahead was overtaken at the same time, its end is missing. */
	return ahead && passer && ahead->passer == passer ? INT64_MAX : job->ahead_end_ns;
}

/* Whether as many jobs have ended since its commit as the scheduler counted ahead of it. */
static bool saw_all_ahead(const struct stock_job *job)
{
	const struct stock_ring *ring = job->ring;
	size_t ahead = MIN(job->on_ring - 1, STOCK_ENDS);

	return ring->nr_ends >= ahead &&
	       ring->ends_ns[(ring->nr_ends - ahead) % STOCK_ENDS] >= job->at_ns[GRTRACE_COMMIT];
}

/* Whether a job of unproven ring, which has not ended, was committed before @job. */
static bool pool_has_older(const struct stock_job *job)
{
	const struct stock_ring *pool = job->ring->pool;
	const struct stock_job *oldest = pool ? TAILQ_FIRST(&pool->committed) : NULL;

	return oldest && oldest->at_ns[GRTRACE_COMMIT] < job->at_ns[GRTRACE_COMMIT];
}

/* Whether an end that is not in the trace may have come after @start_ns. */
static bool may_miss_an_end(const struct grtrace_stock *stock, const struct stock_job *job,
			    int64_t start_ns)
{
	const struct stock_ring *ring = job->ring;

	if (ring->doubt_ns > start_ns || stock->span.since_ns > start_ns)
		return true;
	if (job->on_ring == 1)
		return false;
	/* A job that is still in its pool could be on any of the proven rings. */
	if (stock->stray_ns > start_ns || ring->proven)
		return true;
	if (job->on_ring && !job->was_passed &&
	    (ring->counts_jobs || (ring->pool && ring->pool->counts_jobs)))
		return !saw_all_ahead(job);
	/* Some of amdgpu's hardware fences belong to no job, so they count only beside a gap. */
	return ring->unmatched_ns > start_ns && (stock->has_gaps || pool_has_older(job));
}

/* The jobs of a proven ring, and those of an entity, end in order unless the driver skips one. */
static bool ends_out_of_turn(const struct stock_job *job)
{
	const struct stock_job *ahead = TAILQ_PREV(job, stock_jobs, turn);

	return ahead && job->family->scheduled && !job->ended_in_run &&
	       (job->ring->pool || stock_entity(ahead) == stock_entity(job));
}

static void place_start(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns)
{
	struct stock_ring *ring = job->ring;
	int64_t from_ns = MAX(stock_ready_ns(job), job->at_ns[GRTRACE_START]);
	int64_t ahead_end_ns = ring->last_end_ns, start_ns;
	bool alone = job->on_ring == 1;
	bool clear = job->follows_last || (alone && ring->counts_jobs);

	if (!job->was_passed) {
		bool late_buffer = follows_late_buffer(stock, job);

		stock->has_gaps |= !late_buffer && ends_out_of_turn(job);
		pass(job, clear || late_buffer);
	} else if (job->follows_last) {
		job->rough_start = ring->last_end_rough;
	} else {
		ahead_end_ns = catch_up(job, end_ns);
	}
	/* The job was alone, so an unproven end since its commit was on another scheduler. */
	if (alone && !ring->pool && (ring->proven || ring->last_lacked_commit))
		ahead_end_ns = GRTRACE_UNKNOWN;
	start_ns = MAX(from_ns, ahead_end_ns);
	job->measured &= start_ns == from_ns && !job->passed;
	job->rough_start = start_ns > from_ns &&
			   (job->was_passed ? job->rough_start : ring->last_end_rough);
	if (job->unplaced || (!clear && may_miss_an_end(stock, job, start_ns)))
		start_ns = GRTRACE_UNKNOWN;
	job->at_ns[GRTRACE_START] = start_ns <= end_ns ? start_ns : GRTRACE_UNKNOWN;
}

/* Whether a job whose commit is missing must have come after one that is still on the ring. */
static bool is_behind(const struct stock_job *job)
{
	const struct stock_job *first = TAILQ_FIRST(&job->ring->committed);

	return first && !stock_saw(job, GRTRACE_COMMIT) &&
	       (job->at_ns[GRTRACE_SUBMIT] > first->at_ns[GRTRACE_COMMIT] ||
		(job->key.ctx == first->key.ctx && job->key.seqno > first->key.seqno));
}

static void hold(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_context *context;

	if (job->keyed && !job->unsure) {
		context = stock_context_of(stock, (uint32_t)job->key.ctx);
		if (!context->has_finished ||
		    (int32_t)((uint32_t)job->key.seqno - context->finished_seqno) > 0)
			context->finished_seqno = job->key.seqno;
		context->has_finished = true;
		context->last_end_ns = MAX(context->last_end_ns, job->at_ns[GRTRACE_END]);
		if (job->ring)
			context->ring = job->ring;
	}
	if (job->held)
		return;
	job->held = true;
	TAILQ_REMOVE(&stock->in_flight, job, age);
	stock->nr_in_flight--;
	TAILQ_INSERT_TAIL(&stock->held, job, age);
	stock->nr_held++;
}

void stock_ring_end(struct stock_ring *ring, int64_t end_ns, bool rough)
{
	ring->last_job.job = NULL;
	ring->last_end_ns = ring->ends_ns[ring->nr_ends++ % STOCK_ENDS] = end_ns;
	ring->last_end_rough = rough;
	ring->last_lacked_commit = true;
	ring->same_interrupt = false;
}

void stock_end(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns)
{
	struct stock_ring *ring = job->ring;
	bool first;

	if (stock_saw(job, GRTRACE_END))
		return;
	job->armed_only = false;
	job->at_ns[GRTRACE_END] = end_ns;
	job->stray_ns = stock->stray_ns;
	first = job->in_turn && job == TAILQ_FIRST(&ring->committed);
	if (ring && ring->pool)
		stock_pool_end_proven(ring, job);
	else if (ring && job->family->scheduled)
		stock_pool_end(stock, job);
	if (!(job->family->place_start && job->family->place_start(stock, job)) && job->in_turn)
		place_start(stock, job, end_ns);
	if (job->family->scheduled)
		stock_batch_check(stock, job, first);
	stock_uncommit(job);
	if (job->passer)
		stock_leave_passer(stock, job);
	if (ring && !job->has_signal && is_behind(job)) {
		stock_doubt(stock, ring);
	} else if (ring) {
		stock_ring_end(ring, end_ns, job->rough_end);
		ring->last_lacked_commit = !stock_saw(job, GRTRACE_COMMIT);
		ring->last_job = stock_ref_to(job);
	}
	/* A job that ended inside run_job() delayed no job on any ring. */
	if (!ring || (ring->proven && !job->ended_in_run))
		stock->stray_ns = end_ns;
	hold(stock, job);
	if (stock->nr_waiting && !STOCK_SAW(stock, SIGNAL))
		stock_wait_release(stock, job->key, true);
}

void stock_complete(struct grtrace_stock *stock, struct stock_job *job)
{
	if (stock_saw(job, GRTRACE_COMPLETE))
		return;
	job->at_ns[GRTRACE_COMPLETE] = stock->now_ns;
	stock_wait_close(stock, job);
	stock_abandon(stock, job);
	hold(stock, job);
}

void stock_executed(struct grtrace_stock *stock, struct stock_job *job,
		    struct grtrace_interval executed, bool measured, bool shared)
{
	stock_end(stock, job, stock->now_ns);
	job->executed = executed;
	job->timed = true;
	job->measured = measured;
	job->preempted = shared;
}
