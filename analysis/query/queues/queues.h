/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of 'grtrace queues'. */
#ifndef GRTRACE_QUERY_QUEUES_QUEUES_H
#define GRTRACE_QUERY_QUEUES_QUEUES_H

#include "analysis/model/table.h"
#include "analysis/session/session.h"

#define GRTRACE_LOAD_FOR_QUEUES (GRTRACE_LOAD_QUEUES | GRTRACE_LOAD_SPANS)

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
/* For queues and TSGs: the same, with the columns that only text shows. */
struct grtrace_table grtrace_queues_text_table(const struct grtrace_queues *queues,
					       enum grtrace_queues_part part);

/* Sums up the selected kernels, warns of uncertain joins, and makes times relative if so selected. */
int grtrace_queues_query(struct grtrace_session *session);

#endif
