/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Before Linux 6.17 the scheduler names a job by its fence's address, which a later job may reuse,
 * and by an id that counts the jobs of one scheduler. Only the order of a thread's events ties that
 * pointer to the job's key.
 */
#ifndef GRTRACE_MODEL_STOCK_POINTER_H
#define GRTRACE_MODEL_STOCK_POINTER_H

#include "analysis/model/stock/stage.h"

/* Both find or make the job of the current record: a queue or run event, and a done event. */
struct stock_job *stock_job_by_pointer(struct grtrace_stock *stock, struct stock_name *name);
struct stock_job *stock_done_by_pointer(struct grtrace_stock *stock);
/* This thread is about to queue the job of @key. */
void stock_arm(struct grtrace_stock *stock, struct stock_key key);
/* Whether @key's context can belong to @entity, which is 0 if unknown. */
bool stock_may_have_key(struct grtrace_stock *stock, uint64_t entity, struct stock_key key);
/* Remembers that the context of @job's key belongs to @job's entity. */
void stock_note_entity(struct grtrace_stock *stock, const struct stock_job *job);
/* @job, which had only a pointer, turns out to have @key. */
void stock_identify(struct grtrace_stock *stock, struct stock_job *job, struct stock_key key);

#endif
