/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The device and ring names under which a job is passed on.
 *
 * Hardware rings of one name get a row each, with a label that only says that they differ. Queues
 * that firmware runs for one context each share an engine, and so they share a row.
 */
#ifndef GRTRACE_MODEL_STOCK_LABEL_H
#define GRTRACE_MODEL_STOCK_LABEL_H

#include "analysis/model/stock/stage.h"

/* Sets the device and ring names in stock->out. */
void stock_label(struct grtrace_stock *stock, const struct stock_job *job);

#endif
