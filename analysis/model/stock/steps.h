/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps of a job, whichever driver's events tell of them. A step takes the time of the current
 * record, unless it is given one.
 *
 * A job starts when run_job() has returned and the job ahead has ended. That holds only if every
 * end on the ring is seen. Consecutive hardware fences show that none is missing. Without them, the
 * start is left unknown if:
 *  - the scheduler counted more jobs ahead than were seen to end;
 *  - the job overtook one that was committed earlier, and that one never ends;
 *  - some other job may have ended while the job seemed to run;
 *  - a buffer lost events while the job seemed to run.
 */
#ifndef GRTRACE_MODEL_STOCK_STEPS_H
#define GRTRACE_MODEL_STOCK_STEPS_H

#include "analysis/model/stock/job_table.h"

/* The thread of the current record becomes the job's owner. */
void stock_submit(struct grtrace_stock *stock, struct stock_job *job);
void stock_commit(struct grtrace_stock *stock, struct stock_job *job);
void stock_end(struct grtrace_stock *stock, struct stock_job *job, int64_t end_ns);
void stock_complete(struct grtrace_stock *stock, struct stock_job *job);
/*
 * The GPU timed @job, whether or not the job has ended already. @measured says that the interval's
 * place on the trace's clock is known too, and not only its length. @shared says that the GPU ran
 * other work inside the interval.
 */
void stock_executed(struct grtrace_stock *stock, struct stock_job *job,
		    struct grtrace_interval executed, bool measured, bool shared);
/* @job turns out to be on @ring, and keeps its commit. */
void stock_move(struct grtrace_stock *stock, struct stock_job *job, struct stock_ring *ring);
/* @job loses its commit, and will be committed to @ring. */
void stock_restart_on(struct stock_job *job, struct stock_name *name, struct stock_ring *ring);
/* Some job ended on @ring, and the next job may have started then. */
void stock_ring_end(struct stock_ring *ring, int64_t end_ns, bool rough);
/* A job may have ended unseen on @ring by now; on any ring if that is NULL. */
void stock_doubt(struct grtrace_stock *stock, struct stock_ring *ring);

#endif
