/* SPDX-License-Identifier: GPL-2.0 */
/* The columns of 'grtrace queues'. Scripts rely on them: add to them, change none. */
#ifndef GRTRACE_QUERY_QUEUES_COLUMNS_H
#define GRTRACE_QUERY_QUEUES_COLUMNS_H

#include "analysis/model/table.h"

/* The queues' first two columns, and the TSGs' first, are words for text alone. */
extern const struct grtrace_column grtrace_queue_columns[], grtrace_tsg_columns[];
#define GRTRACE_QUEUE_TEXT_COLUMNS 2
#define GRTRACE_TSG_TEXT_COLUMNS 1

extern const struct grtrace_column grtrace_eviction_columns[], grtrace_dispatch_columns[],
	grtrace_kcq_columns[], grtrace_fault_columns[], grtrace_kfd_total_columns[];
extern const struct grtrace_column grtrace_xid_columns[], grtrace_tsg_count_columns[];
extern const struct grtrace_column grtrace_kernel_columns[], grtrace_counter_columns[],
	grtrace_copy_columns[], grtrace_evicted_run_columns[];

#endif
