/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of 'grtrace queues'. Scripts rely on their columns: add to them, change none. */
#ifndef GRTRACE_QUERY_QUEUES_QUEUES_COLUMNS_H
#define GRTRACE_QUERY_QUEUES_QUEUES_COLUMNS_H

#include "analysis/model/queues/queues.h"
#include "analysis/model/table.h"

enum grtrace_queues_part {
	GRTRACE_PART_QUEUES,
	GRTRACE_PART_EVICTIONS,
	GRTRACE_PART_DISPATCHES,
	GRTRACE_PART_KCQS,
	GRTRACE_PART_FAULTS,
	GRTRACE_PART_TSGS,
	GRTRACE_PART_XIDS,
	GRTRACE_PART_KERNELS,
	GRTRACE_PART_COUNTERS,
	GRTRACE_PART_COPIES,
	GRTRACE_PART_EVICTED_KERNELS,
	/* These have one row. */
	GRTRACE_PART_TOTALS,
	GRTRACE_PART_TSG_COUNTS,
	GRTRACE_NR_PARTS,
};

/* Ended by NULL. They are also the members of the JSON object. */
extern const char *const grtrace_part_names[];

struct grtrace_table grtrace_queues_table(const struct grtrace_queues *queues,
					  enum grtrace_queues_part part);
/* The queues, with the further columns that text shows. */
struct grtrace_table grtrace_queues_text_table(const struct grtrace_queues *queues);

#endif
