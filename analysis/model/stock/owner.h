/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the jobs that amdgpu submits for itself: page table updates, clears and moves. They belong
 * to the kernel, whichever thread made the call.
 */
#ifndef GRTRACE_MODEL_STOCK_OWNER_H
#define GRTRACE_MODEL_STOCK_OWNER_H

#include "analysis/model/stock/stage.h"

/* These two learn from the current record: a scheduler's event, and amdgpu_cs_ioctl. */
void stock_owner_from_client(struct grtrace_stock *stock, struct stock_job *job);
void stock_owner_from_ioctl(struct grtrace_stock *stock, struct stock_job *job);
/* Decides the owner, before @job is passed on. */
void stock_owner_settle(struct grtrace_stock *stock, struct stock_job *job);

#endif
