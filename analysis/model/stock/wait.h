/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Jobs that wait on fences.
 *
 * A job waits for another job of the same scheduler only until that job's commit, unless the driver
 * forbids it, as amdgpu does for page table updates. Since Linux 6.17 the event names the fence
 * that is really waited for. Before, it names the finished fence, and later events must tell which
 * fence was meant.
 */
#ifndef GRTRACE_MODEL_STOCK_WAIT_H
#define GRTRACE_MODEL_STOCK_WAIT_H

#include "analysis/model/stock/stage.h"

/* What a job waits for. @other is NULL if that job is not known. */
struct stock_dependency {
	struct stock_key key;
	struct stock_job *other;
	bool until_commit;
};

/* With @contested, the event also fits another job. */
void stock_wait_begin(struct grtrace_stock *stock, struct stock_job *job,
		      const struct stock_dependency *on, bool contested);
/* The same for an event that names the waiter by ring name and id, as before 6.17. */
void stock_wait_begin_by_id(struct grtrace_stock *stock, const struct stock_dependency *on);
/* @job no longer waits, although we did not see the fence signal. */
void stock_wait_close(struct grtrace_stock *stock, struct stock_job *job);
/* The job or fence of @key has finished, or has only been committed. */
void stock_wait_release(struct grtrace_stock *stock, struct stock_key key, bool finished);
/* The job with the made-up key @from now has its real key. */
void stock_wait_rename(struct grtrace_stock *stock, struct stock_key from, struct stock_key to);
/* Decides the waits whose end depends on whether two jobs shared a scheduler. */
void stock_wait_settle(const struct grtrace_stock *stock, struct stock_job *job);

#endif
