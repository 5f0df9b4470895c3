/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the rows of 'grtrace timeline --follow'. */
#ifndef GRTRACE_OUTPUT_TIMELINE_FOLLOW_H
#define GRTRACE_OUTPUT_TIMELINE_FOLLOW_H

#include "analysis/model/rows.h"
#include "analysis/output/table.h"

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
