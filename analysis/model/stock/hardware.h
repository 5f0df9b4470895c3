/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The evidence that proves which ring a scheduler's job is on.
 *
 * Several schedulers may have one name, and before Linux 6.17 no event names their device. So a job
 * begins in the pool of its device and name (see pool.h), and moves to a proven ring when the trace
 * shows one of these:
 *  - its hardware fence, which is made inside run_job() and signals just before the done event.
 *    Each ring has a context of its own for those fences;
 *  - the thread that ran it, where each scheduler has a kthread of its name, as before Linux 6.8;
 *  - the ring of its entity's earlier jobs. Only an idle entity can move.
 */
#ifndef GRTRACE_MODEL_STOCK_HARDWARE_H
#define GRTRACE_MODEL_STOCK_HARDWARE_H

#include "analysis/model/stock/stage.h"

/* Each of these four may move @job to a proven ring. */
void stock_follow_entity(struct grtrace_stock *stock, struct stock_job *job);
/* Call this at the job's run event. */
void stock_follow_kthread(struct grtrace_stock *stock, struct stock_job *job);
/* Call this at the event that tells the job's end, before stock_end(). */
void stock_prove_at_end(struct grtrace_stock *stock, struct stock_job *job);
/* Call this before the job is passed on. It decides the label, but is too late for the start. */
void stock_prove_at_last(struct grtrace_stock *stock, struct stock_job *job);

/* The current record is about a fence that is not the scheduler's. */
void stock_on_hardware_init(struct grtrace_stock *stock);
void stock_on_hardware_signal(struct grtrace_stock *stock, struct stock_thread *thread);
/* Whether @thread has just signalled such a fence, which is then in thread->signal. */
bool stock_after_hardware(const struct grtrace_stock *stock, const struct stock_thread *thread);
/* Whether @job ends now because run_job() returned no fence, or one that has signalled. */
bool stock_ends_in_run(struct grtrace_stock *stock, const struct stock_job *job);

#endif
