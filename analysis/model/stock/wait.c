// SPDX-License-Identifier: GPL-2.0
/*
 * Jobs and threads that wait on fences, from stock events.
 *
 * For a job on its own scheduler, a job waits only until that job's commit, unless the driver
 * forbids it, as amdgpu does for page table updates. Since Linux 6.17 the event names the fence
 * that is really waited for. Before, it names the finished fence, and what follows must tell which
 * it was.
 */
#include <sys/param.h>

#include "analysis/model/stock/state.h"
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
 * Before 6.17 the event comes for every dependency, met or not. One whose signal does not follow
 * was met already; in a trace without signals we cannot tell. A wait that is certain has lost its
 * end, unless the job was killed in it.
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
		/* It was the other job that waited. */
		job->wait_unknown |= stock->has_gaps;
		job->nr_waits--;
	} else if (job->may_pipeline && !killed && is_unfinished(job)) {
		/* It went on before the other job ended, so it waited for that job's commit at
		 * most. */
		wait->to_ns = wait->other_commit_ns;
		job->wait_unknown |= wait->to_ns == GRTRACE_UNKNOWN ? job->expects_commit :
								      job->contested;
		job->nr_waits -= wait->to_ns == GRTRACE_UNKNOWN || job->contested;
	} else {
		job->wait_unknown |= job->expects || !STOCK_SAW(stock, SIGNAL);
		job->nr_waits--;
	}
}

/* Whether another job still has the same event for its own. */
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

	/* The commit that ended it is missing. */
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
	/* The job that really waited may be missing, and have had this one's id. */
	if (job->nr_waits && stock->has_gaps && job->ring && stock_pool_of(job)->has_twins)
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

/* Returns the job whose fence is meant, if it is at hand; @key becomes that of its finished one. */
static struct stock_job *find_other(struct grtrace_stock *stock, struct stock_key *key,
				    bool *scheduled)
{
	struct stock_job *other = stock_find_key(stock, *key);
	const struct stock_context *next;

	*scheduled = false;
	if (!other && STOCK_HAS(stock, POINTER)) {
		other = stock_find(stock, STOCK_BY_POINTER, STOCK_VALUE(stock, POINTER), 0);
		if (other && other->keyed)
			other = NULL;
		if (other && STOCK_SAW(stock, SIGNAL) && !other->held)
			stock_identify(stock, other, *key);
	}
	if (!other && !stock_context_find(stock, (uint32_t)key->ctx)) {
		next = stock_context_find(stock, (uint32_t)key->ctx + 1);
		other = stock_find_key(stock, stock_shifted(*key, 1));
		*scheduled = next && next->ring && (!other || other->family == STOCK_SCHEDULER);
		key->ctx += *scheduled;
		other = *scheduled ? other : NULL;
	}
	if (other)
		*key = other->key;
	return other;
}

/* What a job waits for. */
struct dependency {
	struct stock_key key;
	struct stock_job *other;
	bool until_commit;
};

static void begin_wait(struct grtrace_stock *stock, struct stock_job *job,
		       const struct dependency *on, bool contested)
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
		   const struct dependency *on)
{
	if (job->held || stock_saw(job, GRTRACE_COMMIT) || job == on->other)
		return 0;
	if (!stock_is_first_in_entity(stock, job))
		return 1;
	/* One that is known to be blocked is not looked at. */
	return stock_is_in(job, STOCK_BY_WAIT) && job->expects && !job->may_pipeline &&
			       !job->contested ?
		       2 :
		       3;
}

/* The old event names the waiter by ring name and id, which a job of each GPU may have. */
static void begin_old_wait(struct grtrace_stock *stock, const struct dependency *on)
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
			begin_wait(stock, job, on, count > 1);
		else
			job->wait_unknown |= fit && stock->has_gaps;
	}
}

void stock_on_depend(struct grtrace_stock *stock)
{
	struct dependency on = { .key = { STOCK_VALUE(stock, FENCE_CTX),
					  STOCK_VALUE(stock, FENCE_SEQNO) } };
	struct stock_job *job;

	on.other = find_other(stock, &on.key, &on.until_commit);
	if (!STOCK_HAS(stock, CTX)) {
		begin_old_wait(stock, &on);
		return;
	}
	job = stock_job_of(stock, stock_record_key(stock), STOCK_SCHEDULER);
	stock_attribute(stock, job);
	if (job && !job->held && !stock_saw(job, GRTRACE_COMMIT))
		begin_wait(stock, job, &on, false);
}

/* A wait inside a wait is a part of the outer one. The event also comes for a signalled fence. */
void stock_on_wait_start(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);
	struct stock_key key = stock_record_key(stock);
	const struct stock_job *job = stock_find_key(stock, key);

	if (thread->waiting && (uint32_t)thread->wait.fence.ctx == (uint32_t)key.ctx &&
	    (uint32_t)thread->wait.fence.seqno == (uint32_t)key.seqno)
		return;
	thread->waiting = stock->event->tid > 0 && !(job && stock_saw(job, GRTRACE_COMPLETE));
	thread->wait =
		(struct stock_wait){ .fence = job ? job->key : key, .from_ns = stock->now_ns };
}

void stock_on_wait_end(struct grtrace_stock *stock)
{
	struct stock_thread *thread = stock_thread(stock);

	if (!thread->waiting ||
	    (uint32_t)thread->wait.fence.ctx != (uint32_t)STOCK_VALUE(stock, CTX) ||
	    (uint32_t)thread->wait.fence.seqno != (uint32_t)STOCK_VALUE(stock, SEQNO))
		return;
	thread->waiting = false;
	thread->wait.to_ns = stock->now_ns;
	/* Our modules see every thread's waits, whichever jobs they see. */
	if (!stock->has_native && !(stock->source.marked && !stock->source.no_modules) &&
	    thread->wait.from_ns <= thread->wait.to_ns)
		stock_emit_wait(stock, NULL, &thread->wait);
}
