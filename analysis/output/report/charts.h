/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms of durations, and each ring's activity over time: as pictures and as tables. */
#ifndef GRTRACE_OUTPUT_REPORT_CHARTS_H
#define GRTRACE_OUTPUT_REPORT_CHARTS_H

#include "analysis/query/summary/summary.h"
#include "analysis/output/table.h"

/* Of the scope's groups, draws the @most that have the most jobs. */
void grtrace_histograms_draw(FILE *out, const struct grtrace_summary *summary,
			     enum grtrace_scope scope, enum grtrace_duration which, size_t most);
/* A row for each bin of each group, from its first bin that has jobs to its last. */
void grtrace_histograms_put(struct grtrace_rows *rows, const struct grtrace_summary *summary,
			    enum grtrace_duration which);
extern const struct grtrace_column grtrace_histogram_columns[];

void grtrace_activity_draw(FILE *out, const struct grtrace_summary *summary);
/* A row for each slice of each ring. */
void grtrace_activity_put(struct grtrace_rows *rows, const struct grtrace_summary *summary);
extern const struct grtrace_column grtrace_activity_columns[];

#endif
