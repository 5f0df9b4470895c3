/* SPDX-License-Identifier: GPL-2.0 */
/* The table of changes. Scripts rely on these columns: add to them, change none. */
#ifndef GRTRACE_QUERY_SUMMARY_CHANGE_COLUMNS_H
#define GRTRACE_QUERY_SUMMARY_CHANGE_COLUMNS_H

#include "analysis/model/table.h"
#include "analysis/query/summary/comparison.h"

/* Its name for text, where a time has a unit of its own and the name has no "_ns". */
struct grtrace_label grtrace_metric_label(const struct grtrace_metric *metric);
/* Takes the name of its column in a report, with or without the unit. */
bool grtrace_metric_find(struct grtrace_metric *metric, const char *name);

/* Indexed by enum grtrace_verdict. The first is empty. */
extern const char *const grtrace_verdict_names[];

struct grtrace_table grtrace_changes_table(const struct grtrace_change *changes, size_t count);

#endif
