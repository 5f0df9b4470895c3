/* SPDX-License-Identifier: GPL-2.0 */
/* Passes jobs and waits on, as the events that our modules would have written. */
#ifndef GRTRACE_MODEL_STOCK_EMIT_H
#define GRTRACE_MODEL_STOCK_EMIT_H

#include "analysis/model/stock/stage.h"

/* Drops @job. Passes it on first, unless it is no real job or our modules recorded it. */
void stock_emit(struct grtrace_stock *stock, struct stock_job *job);
/* Whether a later job of the same ring or context is over, so that @job's end must be missing. */
bool stock_is_overdue(struct grtrace_stock *stock, const struct stock_job *job);
/* The handlers of a thread's wait on the fence that the record's CTX and SEQNO name. */
void stock_on_wait_start(struct grtrace_stock *stock);
void stock_on_wait_end(struct grtrace_stock *stock);

#endif
