// SPDX-License-Identifier: GPL-2.0
/* Jobs and threads that wait on fences, from stock events. */
#include "analysis/model/stock/state.h"
#include "common/array.h"
#include "common/log.h"

static void stop_waiting(struct grtrace_stock *stock, struct stock_job *job, int64_t to_ns)
{
	stock_unindex(job, STOCK_BY_WAIT);
	stock->nr_waiting--;
	job->waits[job->nr_waits - 1].to_ns = to_ns;
}

/*
 * Before 6.17 the event comes for every dependency, met or not. One whose signal does not follow
 * was met already; in a trace without signals we cannot tell. A wait that is certain has lost its
 * end, unless the job was killed in it.
 */
void stock_wait_close(struct grtrace_stock *stock, struct stock_job *job)
{
	bool killed = stock_saw(job, GRTRACE_COMPLETE) && !stock_saw(job, GRTRACE_END);

	if (!stock_is_in(job, STOCK_BY_WAIT))
		return;
	stop_waiting(stock, job, killed ? stock->now_ns : GRTRACE_UNKNOWN);
	if (job->blocked) {
		job->wait_unknown |= !killed;
	} else {
		job->wait_unknown |= job->expects || !STOCK_SAW(stock, SIGNAL);
		job->nr_waits--;
	}
}

static bool shares_ring(const struct grtrace_stock *stock, const struct stock_job *job,
			struct stock_key key)
{
	const struct stock_job *other = stock_find_key(stock, key);

	return !job->blocked && other && other->ring == job->ring;
}

void stock_wait_release(struct grtrace_stock *stock, struct stock_key key, bool finished)
{
	uint32_t ctx = key.ctx, seqno = key.seqno;
	struct stock_link *link =
		LIST_FIRST(&stock->buckets[STOCK_BY_WAIT][stock_bucket(ctx, seqno)]);

	for (struct stock_link *next; link; link = next) {
		struct stock_job *job = (struct stock_job *)(link - STOCK_BY_WAIT);

		next = LIST_NEXT(link, chain);
		if (link->high != ctx || link->low != seqno)
			continue;
		/* The commit that ended it is missing, or the other job's ring was not known. */
		job->wait_unknown |= finished ? job->until_commit :
						!job->until_commit && shares_ring(stock, job, key);
		if (finished || job->until_commit)
			stop_waiting(stock, job, stock->now_ns);
	}
}

static struct stock_job *find_waiter(struct grtrace_stock *stock)
{
	const struct stock_name *name;
	const struct stock_job *job;

	if (STOCK_HAS(stock, CTX))
		return stock_job_of(stock, stock_record_key(stock), STOCK_SCHEDULER);
	name = stock_name_of(stock, STOCK_TEXT(stock, RING));
	job = name ? stock_find(stock, STOCK_BY_ID, name->id, STOCK_VALUE(stock, ID)) : NULL;
	/* Another GPU's job may have the same ring name and id. */
	for (const struct stock_link *link = job ? &job->links[STOCK_BY_ID] : NULL; link;
	     link = LIST_NEXT(link, chain)) {
		struct stock_job *match = (struct stock_job *)(link - STOCK_BY_ID);

		if (link->high == (uint64_t)name->id && link->low == STOCK_VALUE(stock, ID) &&
		    !stock_saw(match, GRTRACE_COMMIT))
			return match;
	}
	return NULL;
}

/* Returns the job whose fence is meant, if it is at hand; @key becomes that of its finished one. */
static const struct stock_job *find_other(struct grtrace_stock *stock, struct stock_key *key,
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

void stock_on_depend(struct grtrace_stock *stock)
{
	struct stock_key key = { STOCK_VALUE(stock, FENCE_CTX), STOCK_VALUE(stock, FENCE_SEQNO) };
	bool old = STOCK_HAS(stock, POINTER), until_commit;
	const struct stock_job *other = find_other(stock, &key, &until_commit);
	struct stock_job *job = find_waiter(stock);
	struct stock_wait *wait;

	if (!job || job->held || stock_saw(job, GRTRACE_COMMIT))
		return;
	if (stock_is_in(job, STOCK_BY_WAIT) &&
	    job->links[STOCK_BY_WAIT].high == (uint32_t)key.ctx &&
	    job->links[STOCK_BY_WAIT].low == (uint32_t)key.seqno)
		return;
	stock_wait_close(stock, job);
	/* The scheduler skips the entity's own fences, and on its own ring waits only for the
	 * commit. */
	if (old && (key.ctx == job->key.ctx || (other && other->entity == job->entity)))
		return;
	until_commit |= old && other && other->ring == job->ring;
	if (old && other &&
	    (until_commit ? stock_saw(other, GRTRACE_COMMIT) || other->held :
			    stock_saw(other, GRTRACE_COMPLETE) || (other->held && !other->keyed)))
		return;
	wait = grtrace_array_add(job->waits, job->nr_waits);
	if (!wait) {
		stock->err = grtrace_fail_memory();
		return;
	}
	*wait = (struct stock_wait){ key, stock->now_ns, GRTRACE_UNKNOWN };
	job->until_commit = until_commit;
	job->blocked = !old;
	job->expects = other && !other->held;
	stock_index(stock, job, STOCK_BY_WAIT, (uint32_t)key.ctx, (uint32_t)key.seqno);
	stock->nr_waiting++;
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
	thread->wait = (struct stock_wait){ job ? job->key : key, stock->now_ns, GRTRACE_UNKNOWN };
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
