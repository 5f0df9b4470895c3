/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace timeline' prints. */
#ifndef GRTRACE_OUTPUT_TIMELINE_H
#define GRTRACE_OUTPUT_TIMELINE_H

#include "analysis/output/table.h"
#include "analysis/query/timeline.h"

/* Needs GRTRACE_LOAD_FOR_TIMELINE. */
int grtrace_timeline_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			   bool stats_only);

/* The rest is for --follow, which has no session. The caller frees the counts. */
struct grtrace_timeline_counts {
	FILE *out;
	enum grtrace_format format;
	int64_t nr_rows;
	struct grtrace_row_count *counts;
	size_t nr_counts;
};

/* A grtrace_row_fn, whose @data is the counts. */
int grtrace_timeline_count_row(void *data, const struct grtrace_row *row);
void grtrace_timeline_put_counts(struct grtrace_timeline_counts *output);

struct grtrace_live_row {
	struct grtrace_row row;
	/* The row's time, on CLOCK_REALTIME. */
	int64_t wall_ns;
	int cpu;
	/* The thread that was running, which need not be of the row's process. */
	int64_t tid;
	const char *comm;
};

void grtrace_live_rows_begin(struct grtrace_rows *rows, FILE *out, enum grtrace_format format);
void grtrace_live_rows_put(struct grtrace_rows *rows, const struct grtrace_live_row *row);
void grtrace_live_rows_end(struct grtrace_rows *rows);

#endif
