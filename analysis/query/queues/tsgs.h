/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of NVIDIA's TSGs and Xid errors. */
#ifndef GRTRACE_QUERY_QUEUES_TSGS_H
#define GRTRACE_QUERY_QUEUES_TSGS_H

#include "analysis/model/queues/tsgs.h"
#include "analysis/model/table.h"

struct grtrace_table grtrace_tsgs_table(const struct grtrace_tsgs *tsgs);
/* The same, with the further column that text shows. */
struct grtrace_table grtrace_tsgs_text_table(const struct grtrace_tsgs *tsgs);
struct grtrace_table grtrace_xids_table(const struct grtrace_tsgs *tsgs);
/* Its one row has the count of each event. */
struct grtrace_table grtrace_tsg_counts_table(const struct grtrace_tsgs *tsgs);

#endif
