// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of a stock job, whichever driver's events tell of them.
 *
 * A job starts when run_job() has returned and the job ahead has ended. That holds only if every
 * end on the ring is seen. Consecutive hardware fences show that none is missing. Without them, the
 * start is left unknown if:
 *  - the scheduler counted more jobs ahead of it than were seen to end;
 *  - it passed a job, ending before one that was committed earlier, and that one never ends;
 *  - some job may have ended while it seemed to run;
 *  - a buffer lost events while it seemed to run.
 */
#include <string.h>
#include <sys/param.h>

#include "analysis/model/stock/state.h"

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

void stock_uncommit(struct stock_job *job)
{
	if (job->in_turn && job->was_passed)
		TAILQ_REMOVE(&job->ring->passed, job, turn);
	else if (job->in_turn)
		TAILQ_REMOVE(&job->ring->committed, job, turn);
	job->in_turn = false;
}

/* Puts it among its ring's jobs, in the order of their commits. */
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

static void leave_passer(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_job *passer = job->passer;

	job->passer = NULL;
	passer->passed--;
	stock_job_release(stock, passer);
}

void stock_move(struct grtrace_stock *stock, struct stock_job *job, struct stock_ring *ring)
{
	stock_uncommit(job);
	if (job->passer)
		leave_passer(stock, job);
	job->ring = ring;
	if (stock_saw(job, GRTRACE_COMMIT) && !job->held && !ring->is_virtual)
		take_turn(job);
}

void stock_abandon(struct grtrace_stock *stock, struct stock_job *job)
{
	stock_uncommit(job);
	if (!job->passer)
		return;
	if (!job->passer->measured)
		job->passer->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
	leave_passer(stock, job);
}

void stock_doubt(struct grtrace_stock *stock, struct stock_ring *ring)
{
	*(ring ? &ring->doubt_ns : &stock->stray_ns) = stock->now_ns;
}

/*
 * When the buffer of the CPU that takes a ring's interrupts starts late, the ring's first end comes
 * behind a row of jobs with none. They ended before that buffer began, or it would have their ends.
 */
static bool follows_late_buffer(struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_job *ahead = TAILQ_PREV(job, stock_jobs, turn);
	int64_t began_ns = stock_span_cpu(&stock->span, stock->event->cpu)->first_ns;

	return job->ring->last_end_ns == GRTRACE_UNKNOWN && ahead &&
	       ahead != TAILQ_FIRST(&job->ring->committed) &&
	       ahead->at_ns[GRTRACE_COMMIT] < began_ns && began_ns <= job->at_ns[GRTRACE_COMMIT];
}

/* Sets aside the jobs that were committed before @job. Unless it is @clear of them, it waits on
 * them. */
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

/* Returns the end of the job that was ahead of one that was passed. */
static int64_t catch_up(struct stock_job *job, int64_t end_ns)
{
	struct stock_job *next = TAILQ_NEXT(job, turn), *passer = job->passer;
	const struct stock_job *ahead = TAILQ_PREV(job, stock_jobs, turn);

	/* An engine of i915's runs one job at a time, in an order of its own. */
	if (job->family == STOCK_I915)
		return job->ring->last_end_ns;
	if (next) {
		next->ahead_end_ns = end_ns;
		next->rough_start = job->rough_end;
	}
	/* If the one ahead was passed with it, that one's end is missing. */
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
	/* It could be on any of the proven rings. */
	if (stock->stray_ns > start_ns || ring->proven)
		return true;
	if (job->on_ring && !job->was_passed &&
	    (ring->counts_jobs || (ring->pool && ring->pool->counts_jobs)))
		return !saw_all_ahead(job);
	/* amdgpu has hardware fences that are no job's, so one of those counts only beside a gap. */
	return ring->unclaimed_ns > start_ns && (stock->has_gaps || pool_has_older(job));
}

/* The jobs of a proven ring, and those of an entity, end in order unless the driver skips one. */
static bool ends_out_of_turn(const struct stock_job *job)
{
	const struct stock_job *ahead = TAILQ_PREV(job, stock_jobs, turn);

	return ahead && job->family == STOCK_SCHEDULER && !job->ended_in_run &&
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
	/* Whatever ended since then was on another scheduler, unless it is known to be this one. */
	if (alone && !ring->pool && (ring->proven || ring->last_was_headless))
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
	ring->last_was_headless = true;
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
		stock_count_end(ring, job);
	else if (ring && job->family == STOCK_SCHEDULER)
		stock_pool_end(stock, job);
	if (!(job->family == STOCK_I915 && stock_i915_bound_start(stock, job)) && job->in_turn)
		place_start(stock, job, end_ns);
	if (job->family == STOCK_SCHEDULER)
		stock_batch_check(stock, job, first);
	stock_uncommit(job);
	if (job->passer)
		leave_passer(stock, job);
	if (ring && !job->has_signal && is_behind(job)) {
		stock_doubt(stock, ring);
	} else if (ring) {
		stock_ring_end(ring, end_ns, job->rough_end);
		ring->last_was_headless = !stock_saw(job, GRTRACE_COMMIT);
		ring->last_job = stock_ref_to(job);
	}
	/* One that ended inside run_job() was ahead of no job that is on a ring. */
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
