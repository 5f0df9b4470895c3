/* SPDX-License-Identifier: GPL-2.0 */
/* Prints any table as HTML, with the units and the bound marks that text has. */
#ifndef GRTRACE_OUTPUT_HTML_TABLE_H
#define GRTRACE_OUTPUT_HTML_TABLE_H

#include "analysis/output/table.h"
#include "common/interval.h"

#define GRTRACE_HTML_MAX_ROWS 30

struct grtrace_html_table {
	/* May be NULL. */
	const char *title;
	struct grtrace_table table;
	const struct grtrace_heading *headings;
	/* Only the first rows are shown. This command lists all. */
	const char *command;
	/* The number of rows, if the table has only the first ones. */
	size_t nr_all;
	/* If it is set, each row leads to this time on the timeline, unless that is empty. */
	struct grtrace_interval (*place)(const void *row);
	/* With the word by which the timeline finds the track, or NULL. */
	const char *category;
};

/* Prints nothing if the table has no rows. It leaves out addresses, and columns that are empty. */
void grtrace_html_put_table(FILE *out, const struct grtrace_html_table *table);
/* The attributes by which a click leads to @time, which is on CLOCK_MONOTONIC. */
void grtrace_html_put_place(FILE *out, struct grtrace_interval time, const char *category);
/* A button that has them; nothing if @time is empty. */
void grtrace_html_put_jump(FILE *out, struct grtrace_interval time, const char *category,
			   const char *label);

#endif
