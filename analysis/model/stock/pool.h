/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The jobs of one device and ring name whose ring is not proven, as in a trace without dma_fence's
 * events.
 *
 * A pool counts as one ring until its jobs contradict that: two have the same id, the ids go back,
 * one job overtakes another, or the scheduler counts fewer jobs than the pool holds. The pool is
 * then "mixed". Jobs are held for a while after they end, so this also applies to the jobs before
 * the contradiction.
 *
 * In a mixed pool a job has a start only if the scheduler's count shows which jobs were ahead of
 * it. Two entities are known to share a scheduler if one's job took the id that the other skipped.
 */
#ifndef GRTRACE_MODEL_STOCK_POOL_H
#define GRTRACE_MODEL_STOCK_POOL_H

#include "analysis/model/stock/stage.h"

/* Call this before @job is indexed by @id. */
void stock_pool_add_id(struct grtrace_stock *stock, struct stock_job *job, uint64_t id);
void stock_pool_commit_id(struct grtrace_stock *stock, const struct stock_job *job);
/* Whether every earlier job of @job's entity has been committed. */
bool stock_is_first_in_entity(struct grtrace_stock *stock, const struct stock_job *job);
/* Whether the schedulers of @pool are hardware rings, rather than a queue for each context. */
bool stock_serves_hardware(const struct stock_ring *pool);
/* Learns about a pool from a job that ends, in the pool itself or on one of its proven rings. */
void stock_pool_end(struct grtrace_stock *stock, struct stock_job *job);
void stock_pool_end_proven(struct stock_ring *ring, const struct stock_job *job);
/* Decides the start and row of a job that is still in its pool, before it is passed on. */
void stock_pool_settle(struct grtrace_stock *stock, struct stock_job *job);

#endif
