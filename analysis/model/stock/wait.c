// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/wait.h"

#include <sys/param.h>

#include "analysis/model/stock/job_table.h"
#include "analysis/model/stock/pool.h"
#include "common/array.h"
#include "common/log.h"

static void stop_waiting(struct grtrace_stock *stock, struct stock_job *job, int64_t to_ns)
{
	stock_unindex(job, STOCK_BY_WAIT);
	stock->nr_waiting--;
	job->waits[job->nr_waits - 1].to_ns = to_ns;
}

static bool is_unfinished(const struct stock_job *job)
{
	const struct stock_job *other = stock_deref(job->awaited);

	return other && !stock_saw(other, GRTRACE_COMPLETE);
}

/*
 * Before 6.17 the event comes for every dependency, met or not. If no signal follows, the
 * dependency was already met, but a trace without signals cannot show that. A wait that is certain
 * has lost its end, unless the job was killed while it waited.
 */
void stock_wait_close(struct grtrace_stock *stock, struct stock_job *job)
{
	bool killed = stock_saw(job, GRTRACE_COMPLETE) && !stock_saw(job, GRTRACE_END);
	struct stock_wait *wait;

	if (!stock_is_in(job, STOCK_BY_WAIT))
		return;
	wait = &job->waits[job->nr_waits - 1];
	stop_waiting(stock, job, killed ? stock->now_ns : GRTRACE_UNKNOWN);
	if (job->blocked) {
		job->wait_unknown |= !killed;
	} else if (job->contested && !job->may_pipeline) {
		/* The event belonged to the other GPU's job. */
		job->wait_unknown |= stock->has_gaps;
		job->nr_waits--;
	} else if (job->may_pipeline && !killed && is_unfinished(job)) {
		/* The other job has not ended, so this job waited at most for its commit. */
		wait->to_ns = wait->other_commit_ns;
		job->wait_unknown |= wait->to_ns == GRTRACE_UNKNOWN ? job->expects_commit :
								      job->contested;
		job->nr_waits -= wait->to_ns == GRTRACE_UNKNOWN || job->contested;
	} else {
		job->wait_unknown |= job->expects || !STOCK_SAW(stock, SIGNAL);
		job->nr_waits--;
	}
}

/* Whether another job still counts the same event as its own. */
static bool has_rival(const struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_link *link = &job->links[STOCK_BY_ID];

	for (struct stock_job *other = stock_find(stock, STOCK_BY_ID, link->high, link->low); other;
	     other = stock_find_next(other, STOCK_BY_ID)) {
		if (other != job && other->contested && other->nr_waits &&
		    other->waits[other->nr_waits - 1].from_ns ==
			    job->waits[job->nr_waits - 1].from_ns)
			return true;
	}
	return false;
}

static void on_finished(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_wait *wait = &job->waits[job->nr_waits - 1];
	const struct stock_job *other = stock_deref(job->awaited);

	/* The commit that ended the wait is missing. */
	job->wait_unknown |= job->until_commit;
	job->wait_unknown |= job->contested && (job->may_pipeline || has_rival(stock, job));
	if (job->may_pipeline && job->expects_commit) {
		wait->other_ring = other ? other->ring : NULL;
		wait->other_may_block =
			other && !other->by_program &&
			(other->by_kernel || stock_job_name(other)->engine == GRTRACE_ENGINE_COPY);
		job->wait_unknown |= !wait->other_ring;
	}
	stop_waiting(stock, job, stock->now_ns);
}

/* The job that @job waits for is committed, or its scheduled fence signals. */
static void on_scheduled(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key)
{
	if (job->until_commit) {
		stop_waiting(stock, job, stock->now_ns);
		return;
	}
	/* The trace had not shown that job when the wait began. */
	if (!job->blocked && !job->awaited.job) {
		struct stock_job *other = stock_find_key(stock, key);

		job->awaited = stock_ref_to(other);
		job->may_pipeline = other && job->name &&
				    stock_job_name(other) == stock_job_name(job);
		job->expects = job->expects_commit = job->may_pipeline;
	}
	if (job->expects_commit)
		job->waits[job->nr_waits - 1].other_commit_ns = stock->now_ns;
}

void stock_wait_release(struct grtrace_stock *stock, struct stock_key key, bool finished)
{
	struct stock_job *job =
		stock_find(stock, STOCK_BY_WAIT, (uint32_t)key.ctx, (uint32_t)key.seqno);

	for (struct stock_job *next; job; job = next) {
		next = stock_find_next(job, STOCK_BY_WAIT);
		if (finished)
			on_finished(stock, job);
		else
			on_scheduled(stock, job, key);
	}
}

void stock_wait_rename(struct grtrace_stock *stock, struct stock_key from, struct stock_key to)
{
	struct stock_job *job =
		stock_find(stock, STOCK_BY_WAIT, (uint32_t)from.ctx, (uint32_t)from.seqno);

	for (struct stock_job *next; job; job = next) {
		next = stock_find_next(job, STOCK_BY_WAIT);
		job->waits[job->nr_waits - 1].fence = to;
		stock_index(stock, job, STOCK_BY_WAIT, (uint32_t)to.ctx, (uint32_t)to.seqno);
	}
}

void stock_wait_settle(const struct grtrace_stock *stock, struct stock_job *job)
{
	/* The job that really waited may be missing, and may have had the same id. */
	if (job->nr_waits && stock->has_gaps && job->ring && stock_pool_of(job)->has_duplicate_ids)
		job->wait_unknown = true;
	for (size_t i = 0; i < job->nr_waits; i++) {
		struct stock_wait *wait = &job->waits[i];
		const struct stock_ring *ring = wait->other_ring;

		if (!ring || (job->ring && ring != job->ring && ring->pool && job->ring->pool))
			continue;
		if (ring == job->ring && (ring->pool || (!ring->mixed && !ring->proven)) &&
		    !wait->other_may_block)
			wait->to_ns = wait->other_commit_ns;
		else
			wait->to_ns = GRTRACE_UNKNOWN;
		job->wait_unknown |= wait->to_ns == GRTRACE_UNKNOWN;
	}
}

void stock_wait_begin(struct grtrace_stock *stock, struct stock_job *job,
		      const struct stock_dependency *on, bool contested)
{
	const struct stock_job *other = on->other;
	bool old = STOCK_HAS(stock, POINTER);
	struct stock_key key = on->key;
	struct stock_wait *wait;

	if (stock_is_in(job, STOCK_BY_WAIT) &&
	    job->links[STOCK_BY_WAIT].high == (uint32_t)key.ctx &&
	    job->links[STOCK_BY_WAIT].low == (uint32_t)key.seqno)
		return;
	/* If the event is another job's, this one's wait goes on. */
	job->wait_unknown |= contested && stock_is_in(job, STOCK_BY_WAIT);
	stock_wait_close(stock, job);
	/* The scheduler skips the entity's own fences. */
	if (old && (key.ctx == job->key.ctx || (other && other->entity == job->entity)))
		return;
	if (old && other &&
	    (on->until_commit ?
		     stock_saw(other, GRTRACE_COMMIT) || other->held :
		     stock_saw(other, GRTRACE_COMPLETE) || (other->held && !other->keyed)))
		return;
	wait = grtrace_array_add(job->waits, job->nr_waits);
	if (!wait) {
		stock->err = grtrace_fail_memory();
		return;
	}
	*wait = (struct stock_wait){ .fence = key,
				     .from_ns = stock->now_ns,
				     .to_ns = GRTRACE_UNKNOWN,
				     .other_commit_ns = GRTRACE_UNKNOWN };
	job->until_commit = on->until_commit;
	job->blocked = !old;
	job->contested = contested;
	job->expects = other && !other->held;
	job->may_pipeline = old && other && !on->until_commit && job->name &&
			    stock_job_name(other) == stock_job_name(job);
	job->expects_commit = job->may_pipeline && !stock_saw(other, GRTRACE_COMMIT) &&
			      !other->held;
	job->awaited = stock_ref_to(on->other);
	stock_index(stock, job, STOCK_BY_WAIT, (uint32_t)key.ctx, (uint32_t)key.seqno);
	stock->nr_waiting++;
}

/* How well @job fits as the waiter. The scheduler looks only at the first job of an entity. */
static int fitness(struct grtrace_stock *stock, const struct stock_job *job,
		   const struct stock_dependency *on)
{
	if (job->held || stock_saw(job, GRTRACE_COMMIT) || job == on->other)
		return 0;
	if (!stock_is_first_in_entity(stock, job))
		return 1;
	/* The scheduler also skips a job that is already blocked. */
	return stock_is_in(job, STOCK_BY_WAIT) && job->expects && !job->may_pipeline &&
			       !job->contested ?
		       2 :
		       3;
}

/* A job of each GPU may have that ring name and id. */
void stock_wait_begin_by_id(struct grtrace_stock *stock, const struct stock_dependency *on)
{
	const struct stock_name *name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	struct stock_job *first =
		name ? stock_find(stock, STOCK_BY_ID, name->id, STOCK_VALUE(stock, ID)) : NULL;
	int best = 1, count = 0;

	for (struct stock_job *job = first; job; job = stock_find_next(job, STOCK_BY_ID)) {
		int fit = fitness(stock, job, on);

		count = fit > best ? 1 : count + (fit == best);
		best = MAX(best, fit);
	}
	for (struct stock_job *job = first; job; job = stock_find_next(job, STOCK_BY_ID)) {
		int fit = fitness(stock, job, on);

		if (fit == best && count == 1)
			stock_attribute(stock, job);
		if (fit == best)
			stock_wait_begin(stock, job, on, count > 1);
		else
			job->wait_unknown |= fit && stock->has_gaps;
	}
}
