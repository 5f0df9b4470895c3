/* SPDX-License-Identifier: GPL-2.0 */
/* Makes, finds and drops jobs. A failure sets stock->err. */
#ifndef GRTRACE_MODEL_STOCK_JOB_TABLE_H
#define GRTRACE_MODEL_STOCK_JOB_TABLE_H

#include "analysis/model/stock/table.h"

extern const struct stock_family stock_scheduler_family;

struct stock_job *stock_job_new(struct grtrace_stock *stock, const struct stock_family *family);
/* Finds the job of @key, or makes it. */
struct stock_job *stock_job_of(struct grtrace_stock *stock, struct stock_key key,
			       const struct stock_family *family);
void stock_job_set_key(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key);
/* Gives @job a made-up key, which is not indexed. Jobs with one @tag get one ctx. */
void stock_job_make_key(struct grtrace_stock *stock, struct stock_job *job, uint64_t tag,
			uint64_t seqno);
void stock_index(struct grtrace_stock *stock, struct stock_job *job, enum stock_index index,
		 uint64_t high, uint64_t low);
void stock_unindex(struct stock_job *job, enum stock_index index);
/* Whether a later job of the same context is over. */
bool stock_has_later_end(struct grtrace_stock *stock, const struct stock_job *job);

/* Takes @job off its ring's lists, and ends its tie to the job that overtook it. */
void stock_uncommit(struct stock_job *job);
void stock_leave_passer(struct grtrace_stock *stock, struct stock_job *job);
/* Does both for a job whose end will not come. */
void stock_abandon(struct grtrace_stock *stock, struct stock_job *job);
/* Forgets @job without passing it on. */
void stock_job_drop(struct grtrace_stock *stock, struct stock_job *job);
/* Drops @from, which has turned out to be the same job as @to. @to takes a submit that it lacks. */
void stock_job_merge(struct grtrace_stock *stock, struct stock_job *from, struct stock_job *to);

/* These serve grtrace_stock_attribute(). Adding defers the report until the job's key is final. */
void stock_add_record(struct grtrace_stock *stock, struct stock_job *job, int64_t number);
void stock_report_record(struct grtrace_stock *stock, int64_t number, struct stock_key key);

/* The current record belongs to @job, which may be NULL. */
static inline void stock_attribute(struct grtrace_stock *stock, struct stock_job *job)
{
	if (stock->record_fn && job && stock->attributed != stock->number) {
		stock->attributed = stock->number;
		stock_add_record(stock, job, stock->number);
	}
}

/* Returns the job that was last indexed under these numbers. */
static inline struct stock_job *stock_find(const struct grtrace_stock *stock,
					   enum stock_index index, uint64_t high, uint64_t low)
{
	struct stock_link *link = LIST_FIRST(&stock->buckets[index][stock_bucket(high, low)]);

	while (link && (link->high != high || link->low != low))
		link = LIST_NEXT(link, chain);
	return link ? (struct stock_job *)(link - index) : NULL;
}

/* Returns the job that was indexed before @job under the same numbers. */
static inline struct stock_job *stock_find_next(struct stock_job *job, enum stock_index index)
{
	struct stock_link *own = &job->links[index], *link = LIST_NEXT(own, chain);

	while (link && (link->high != own->high || link->low != own->low))
		link = LIST_NEXT(link, chain);
	return link ? (struct stock_job *)(link - index) : NULL;
}

static inline struct stock_job *stock_find_key(const struct grtrace_stock *stock,
					       struct stock_key key)
{
	return stock_find(stock, STOCK_BY_KEY, (uint32_t)key.ctx, (uint32_t)key.seqno);
}

#endif
