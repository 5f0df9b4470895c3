/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Jobs whose ends one interrupt noticed.
 *
 * The first job of a batch includes the time of the others, and the job after the batch may have
 * started earlier than it seems. jobs/bounds.c marks both, from a batched job beside them. If
 * missing events leave no such job, the two lose their starts here.
 */
#ifndef GRTRACE_MODEL_STOCK_BATCH_H
#define GRTRACE_MODEL_STOCK_BATCH_H

#include "analysis/model/stock/stage.h"

/* Call this as @job ends, once it has its start. @first says if it was the oldest on its ring. */
void stock_batch_check(struct grtrace_stock *stock, struct stock_job *job, bool first);
/* Whether @job may be beside a batch that its neighbours will not show. */
bool stock_batch_is_hidden(const struct grtrace_stock *stock, const struct stock_job *job);

/* If the trace has done events, a start taken from a signal means that one of them is missing. */
static inline bool stock_start_is_rough(const struct grtrace_stock *stock,
					const struct stock_job *job)
{
	return job->rough_start && job->by_scheduler && STOCK_SAW(stock, DONE);
}

#endif
