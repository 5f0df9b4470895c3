/* SPDX-License-Identifier: GPL-2.0 */
/* The table of changes. Scripts rely on these columns: add to them, change none. */
#ifndef GRTRACE_QUERY_SUMMARY_CHANGE_COLUMNS_H
#define GRTRACE_QUERY_SUMMARY_CHANGE_COLUMNS_H

#include "analysis/model/table.h"
#include "analysis/query/summary/comparison.h"

/* The name of its column in a report. */
const char *grtrace_metric_name(const struct grtrace_metric *metric);
/* Takes that name, with or without its unit. */
bool grtrace_metric_find(struct grtrace_metric *metric, const char *name);

/* Indexed by enum grtrace_verdict. The first is empty. */
extern const char *const grtrace_verdict_names[];

struct grtrace_table grtrace_changes_table(const struct grtrace_change *changes, size_t count);

#endif
