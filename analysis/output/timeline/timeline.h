/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a timeline as its rows come, or just their counts. */
#ifndef GRTRACE_OUTPUT_TIMELINE_TIMELINE_H
#define GRTRACE_OUTPUT_TIMELINE_TIMELINE_H

#include "analysis/model/rows.h"
#include "analysis/output/table.h"

struct grtrace_timeline_output {
	FILE *out;
	enum grtrace_format format;
	struct grtrace_rows rows;
	int64_t nr_rows;
	struct grtrace_row_count *counts;
	size_t nr_counts;
};

/* Both take the output as @data. */
int grtrace_timeline_put_row(void *data, const struct grtrace_row *row);
int grtrace_timeline_count_row(void *data, const struct grtrace_row *row);
void grtrace_timeline_end_rows(struct grtrace_timeline_output *output);
void grtrace_timeline_put_counts(struct grtrace_timeline_output *output);

#endif
