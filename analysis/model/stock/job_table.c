// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/job_table.h"

#include <string.h>

#include "common/array.h"

const struct stock_family stock_scheduler_family = { .scheduled = true };

void stock_unindex(struct stock_job *job, enum stock_index index)
{
	struct stock_link *link = &job->links[index];

	if (stock_is_in(job, index))
		LIST_REMOVE(link, chain);
	link->chain.le_prev = NULL;
}

void stock_index(struct grtrace_stock *stock, struct stock_job *job, enum stock_index index,
		 uint64_t high, uint64_t low)
{
	struct stock_link *link = &job->links[index];

	stock_unindex(job, index);
	link->high = high;
	link->low = low;
	LIST_INSERT_HEAD(&stock->buckets[index][stock_bucket(high, low)], link, chain);
}

struct stock_job *stock_job_new(struct grtrace_stock *stock, const struct stock_family *family)
{
	static const struct stock_job blank = {
		.at_ns = { GRTRACE_UNKNOWN, GRTRACE_UNKNOWN, GRTRACE_UNKNOWN, GRTRACE_UNKNOWN,
			   GRTRACE_UNKNOWN },
		.ready_ns = GRTRACE_UNKNOWN,
		.pid = GRTRACE_UNKNOWN,
	};
	struct stock_job *job = TAILQ_FIRST(&stock->spare);

	if (job)
		TAILQ_REMOVE(&stock->spare, job, age);
	else
		job = stock_allocate(stock, sizeof(*job));
	if (!job)
		return NULL;
	*job = blank;
	job->family = family;
	stock->has_scheduled_jobs |= family->scheduled;
	job->serial = stock->serial++;
	TAILQ_INSERT_TAIL(&stock->in_flight, job, age);
	stock->nr_in_flight++;
	return job;
}

void stock_job_set_key(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key)
{
	const struct stock_key *native = stock_native_key(stock, key);

	if (stock->has_native && stock_same_key(*native, key)) {
		job->native = true;
		key = *native;
	}
	job->key = key;
	job->keyed = true;
	job->made_up = false;
	stock_index(stock, job, STOCK_BY_KEY, (uint32_t)key.ctx, (uint32_t)key.seqno);
}

void stock_job_make_key(struct grtrace_stock *stock, struct stock_job *job, uint64_t tag,
			uint64_t seqno)
{
	struct stock_context *context = stock_context_of(stock, tag);

	if (!context->made_up_ctx)
		context->made_up_ctx = GRTRACE_STOCK_CTX + ++stock->nr_made_up;
	job->key = (struct stock_key){ context->made_up_ctx, seqno };
	job->made_up = true;
}

struct stock_job *stock_job_of(struct grtrace_stock *stock, struct stock_key key,
			       const struct stock_family *family)
{
	struct stock_job *job = stock_find_key(stock, key);

	if (job && (key.ctx | key.seqno) > UINT32_MAX)
		job->key = key;
	if (job)
		return job;
	job = stock_job_new(stock, family);
	if (job)
		stock_job_set_key(stock, job, key);
	return job;
}

bool stock_has_later_end(struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_context *context;

	context = job->keyed ? stock_context_find(stock, (uint32_t)job->key.ctx) : NULL;
	return context && context->has_finished &&
	       (int32_t)(context->finished_seqno - (uint32_t)job->key.seqno) > 0;
}

/* The jobs that a dropped job overtook still point to it, so it is reused only after them. */
static void release(struct grtrace_stock *stock, struct stock_job *job)
{
	if (job->dropped && !job->passed)
		TAILQ_INSERT_HEAD(&stock->spare, job, age);
}

void stock_uncommit(struct stock_job *job)
{
	if (job->in_turn && job->was_passed)
		TAILQ_REMOVE(&job->ring->passed, job, turn);
	else if (job->in_turn)
		TAILQ_REMOVE(&job->ring->committed, job, turn);
	job->in_turn = false;
}

void stock_leave_passer(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_job *passer = job->passer;

	job->passer = NULL;
	passer->passed--;
	release(stock, passer);
}

void stock_abandon(struct grtrace_stock *stock, struct stock_job *job)
{
	stock_uncommit(job);
	if (!job->passer)
		return;
	if (!job->passer->measured)
		job->passer->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
	stock_leave_passer(stock, job);
}

void stock_job_drop(struct grtrace_stock *stock, struct stock_job *job)
{
	stock_abandon(stock, job);
	stock->nr_waiting -= stock_is_in(job, STOCK_BY_WAIT);
	for (int index = 0; index < STOCK_NR_INDEXES; index++)
		stock_unindex(job, index);
	if (job->held) {
		TAILQ_REMOVE(&stock->held, job, age);
		stock->nr_held--;
	} else {
		TAILQ_REMOVE(&stock->in_flight, job, age);
		stock->nr_in_flight--;
	}
	free(job->waits);
	free(job->records);
	job->dropped = true;
	release(stock, job);
}

void stock_add_record(struct grtrace_stock *stock, struct stock_job *job, int64_t number)
{
	if (stock->record_fn && number != GRTRACE_UNKNOWN && !stock->err)
		stock->err = grtrace_array_push(job->records, job->nr_records, number);
}

void stock_report_record(struct grtrace_stock *stock, int64_t number, struct stock_key key)
{
	if (stock->record_fn && !stock->err)
		stock->err = stock->record_fn(stock->record_data, number, key.ctx, key.seqno);
}

void stock_job_merge(struct grtrace_stock *stock, struct stock_job *from, struct stock_job *to)
{
	if (!stock_saw(to, GRTRACE_SUBMIT) && stock_saw(from, GRTRACE_SUBMIT)) {
		to->at_ns[GRTRACE_SUBMIT] = from->at_ns[GRTRACE_SUBMIT];
		to->pid = from->pid;
		to->tid = from->tid;
		to->is_process = from->is_process;
		memcpy(to->comm, from->comm, sizeof(to->comm));
	}
	to->native |= from->native;
	to->by_program |= from->by_program;
	for (size_t i = 0; i < from->nr_records; i++)
		stock_add_record(stock, to, from->records[i]);
	stock_job_drop(stock, from);
}
