/* SPDX-License-Identifier: GPL-2.0 */
/* Finds and makes names, rings, contexts and threads. A failure sets stock->err. */
#ifndef GRTRACE_MODEL_STOCK_TABLE_H
#define GRTRACE_MODEL_STOCK_TABLE_H

#include "analysis/model/stock/stage.h"

/* Returns zeroed memory, which lasts until stock_free_blocks(). */
void *stock_allocate(struct grtrace_stock *stock, size_t size);
void stock_free_blocks(struct grtrace_stock *stock);
/* The same, but each call for one @family returns the same memory. */
void *stock_driver_state(struct grtrace_stock *stock, const struct stock_family *family,
			 size_t size);
uint32_t stock_name_hash(const char *text);
/* @address turns out to be that of @name. */
void stock_name_set_alias(struct stock_name *address, struct stock_name *name);
/* Returns NULL for an empty name. */
struct stock_name *stock_name_of(struct grtrace_stock *stock, const char *text);
struct stock_ring *stock_ring_new(struct grtrace_stock *stock, struct stock_name *name);
/* With no @device, returns the only ring of that name, or NULL if there are several. */
struct stock_ring *stock_ring_of(struct grtrace_stock *stock, struct stock_name *name,
				 const char *device);
/* Makes a proven ring in @pool. */
struct stock_ring *stock_ring_prove(struct grtrace_stock *stock, struct stock_ring *pool);
struct stock_context *stock_context_find(struct grtrace_stock *stock, uint64_t tag);
struct stock_context *stock_context_of(struct grtrace_stock *stock, uint64_t tag);
struct stock_thread *stock_thread_find(struct grtrace_stock *stock);
/* The job for which the current thread last called run_job(), unless the job is over. */
struct stock_job *stock_running(struct grtrace_stock *stock);

/* The thread that wrote the current record. */
static inline struct stock_thread *stock_thread(struct grtrace_stock *stock)
{
	return stock->thread ? stock->thread : stock_thread_find(stock);
}

#endif
