// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of a stock job, whichever driver's events tell of them.
 *
 * A job starts at the later of its commit and the end of the job ahead. That holds only if every
 * end on the ring is seen. So where one may be missing, the start is left unknown:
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
	if (stock->event->tid <= 0)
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
		stock_wait_release(stock, job->key, false);
	}
	if (!ring || ring->is_virtual)
		return;
	if (STOCK_HAS(stock, ON_RING)) {
		const struct stock_job *first = TAILQ_FIRST(&ring->committed);

		job->alone = STOCK_VALUE(stock, ON_RING) == 1;
		ring->counts_jobs |= STOCK_VALUE(stock, ON_RING) == 2 && first &&
				     !TAILQ_NEXT(first, turn);
	}
	TAILQ_INSERT_TAIL(&ring->committed, job, turn);
	job->in_turn = true;
	job->was_passed = false;
}

static void leave_passer(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_job *passer = job->passer;

	job->passer = NULL;
	passer->passed--;
	stock_job_release(stock, passer);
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
static int64_t catch_up(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns)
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
	/* A job that the driver skips ends at once. Any other that passes ran somewhere else. */
	if (passer && passer->alone && job->family == STOCK_SCHEDULER)
		memcpy(stock->findings.shared_ring, job->ring->name->text, GRTRACE_RING_LEN);
	/* If the one ahead was passed with it, that one's end is missing. */
	return ahead && passer && ahead->passer == passer ? INT64_MAX : job->ahead_end_ns;
}

static void place_start(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns)
{
	struct stock_ring *ring = job->ring;
	int64_t from_ns = MAX(job->at_ns[GRTRACE_COMMIT], job->at_ns[GRTRACE_START]);
	int64_t ahead_end_ns = ring->last_end_ns, start_ns;
	bool clear = job->alone && ring->counts_jobs;

	if (job->was_passed)
		ahead_end_ns = catch_up(stock, job, end_ns);
	else
		pass(job, clear || follows_late_buffer(stock, job));
	/* Whatever ended since then was on another scheduler, or had left this one already. */
	if (job->alone)
		ahead_end_ns = GRTRACE_UNKNOWN;
	start_ns = MAX(from_ns, ahead_end_ns);
	job->measured &= start_ns == from_ns && !job->passed;
	job->rough_start = start_ns > from_ns &&
			   (job->was_passed ? job->rough_start : ring->last_end_rough);
	if (!clear && (ring->doubt_ns > start_ns || stock->span.since_ns > start_ns ||
		       (stock->stray_ns > start_ns && !job->alone)))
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

void stock_end(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns)
{
	struct stock_ring *ring = job->ring;

	if (stock_saw(job, GRTRACE_END))
		return;
	job->armed_only = false;
	job->at_ns[GRTRACE_END] = end_ns;
	if (job->in_turn)
		place_start(stock, job, end_ns);
	stock_uncommit(job);
	if (job->passer)
		leave_passer(stock, job);
	if (ring && is_behind(job)) {
		stock_doubt(stock, ring);
	} else if (ring) {
		ring->last_end_ns = end_ns;
		ring->last_end_rough = job->rough_end;
	} else {
		stock->stray_ns = end_ns;
	}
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
