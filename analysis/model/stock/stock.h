/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stage between a reader and whatever wants jobs. It turns the kernel's own ("stock") GPU
 * events into the SUBMIT, COMMIT, START, END, COMPLETE, WAIT_ENTER and WAIT_EXIT events that our
 * modules would have written, and leaves out the jobs that those did write. Everything else passes
 * through at once, and FINDINGS comes last. Memory follows the jobs in flight. While it is open, a
 * long read shows its progress on a terminal.
 *
 * Order
 *   A stock job's events come together, a little after it completes: SUBMIT, its waits, COMMIT,
 *   START, END, COMPLETE, less those that are unknown. So jobs come in the order of completion, as
 *   at the summary level, and GRTRACE_FIELD_TIME, which equals stamp_ns, goes back and forth. An
 *   unfinished job comes once it is given up, at the latest at the input's end. A thread's wait
 *   comes as a pair when it ends. COMPLETE has all the durations, as ours has. A job with
 *   every step has no COMMIT, START or END beside it.
 *
 * Keys
 *   (ctx, seqno) is the finished fence, wherever the trace tells it. Before Linux 6.17 the
 *   scheduler's events hold only pointers. Without dma_fence events beside them the key is made up:
 *   ctx is GRTRACE_STOCK_CTX plus a number for the scheduler entity, and seqno the scheduler's job
 *   id. Waits name such a job by that same key.
 *
 * What stock events cannot give; these events have from_stock set
 *   - The status. GRTRACE_FIELD_STATUS is 0, which here means unknown, unless the driver tells it.
 *   - The process. GRTRACE_FIELD_PID is the thread's id, unless the trace has tgids.
 *   - In most formats the device, which is then empty or a label (see label.h). An unknown ring
 *     has an empty name.
 *   - Without dma_fence events, the completion. COMPLETE then bears the time of END, and its
 *     GRTRACE_FIELD_T_COMPLETE is GRTRACE_UNKNOWN, not 0.
 *
 * Layers; a file uses only those on earlier lines
 *   ring.h, job.h, span, stage.h   the types
 *   table, job_table               finding, making and dropping
 *   pool, batch, owner             inferences that change no step
 *   wait, label
 *   steps                          submit, commit, end and complete; the start
 *   hardware                       which ring a job is on
 *   pointer, emit
 *   drivers/                       a file for each driver's events, and their table
 *   stock
 */
#ifndef GRTRACE_MODEL_STOCK_STOCK_H
#define GRTRACE_MODEL_STOCK_STOCK_H

#include "analysis/model/source.h"
#include "analysis/read/event.h"

/* Open the stage, have a reader call grtrace_stock_add() for one input, and close. */
struct grtrace_stock;

int grtrace_stock_open(struct grtrace_stock **stock, grtrace_event_fn fn, void *data);
/*
 * Asks which job each stock record belongs to. Call it before the first event.
 *
 * @record counts from 0 the events with a name that grtrace_stock_add() was given. (@ctx, @seqno)
 * is the key under which the job is passed on, or the key of our own job that it repeats. @fn is
 * called at most once for a record, in any order, by grtrace_stock_close() at the latest. A
 * negative errno stops the stage.
 */
typedef int (*grtrace_stock_record_fn)(void *data, int64_t record, uint64_t ctx, uint64_t seqno);
void grtrace_stock_attribute(struct grtrace_stock *stock, grtrace_stock_record_fn fn, void *data);
/* A grtrace_event_fn. */
int grtrace_stock_add(void *stock, const struct grtrace_event *event);
/* @err is the reader's result. Unless it failed, passes on what is held. Returns the first error. */
int grtrace_stock_close(struct grtrace_stock *stock, int err);

#endif
