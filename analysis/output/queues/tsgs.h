/* SPDX-License-Identifier: GPL-2.0 */
/* NVIDIA's part of 'grtrace queues'. */
#ifndef GRTRACE_OUTPUT_QUEUES_TSGS_H
#define GRTRACE_OUTPUT_QUEUES_TSGS_H

#include "analysis/model/queues/tsgs.h"
#include "analysis/output/table.h"

struct grtrace_table grtrace_tsgs_table(const struct grtrace_tsgs *tsgs);
struct grtrace_table grtrace_xids_table(const struct grtrace_tsgs *tsgs);
/* Its one row has the count of each event. */
struct grtrace_table grtrace_tsg_counts_table(const struct grtrace_tsgs *tsgs);

void grtrace_tsgs_put_text(FILE *out, const struct grtrace_tsgs *tsgs);

#endif
