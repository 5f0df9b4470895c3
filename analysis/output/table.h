/* SPDX-License-Identifier: GPL-2.0 */
/* Prints any table as text, CSV or JSON. */
#ifndef GRTRACE_OUTPUT_TABLE_H
#define GRTRACE_OUTPUT_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "analysis/model/table.h"
#include "common/json.h"

/* html/table.h prints the last, and uses struct grtrace_rows only to measure and to show cells. */
enum grtrace_format {
	GRTRACE_FORMAT_TEXT,
	GRTRACE_FORMAT_CSV,
	GRTRACE_FORMAT_JSON,
	GRTRACE_FORMAT_HTML,
};

/* A column that text shows. */
struct grtrace_heading {
	const char *name;
	const char *title;
};

/* Only text needs @headings, which ends with one that has no name. */
void grtrace_table_put(FILE *out, enum grtrace_format format, struct grtrace_table table,
		       const struct grtrace_heading *headings);
/* Under @title, after a blank line; nothing if it has no rows. It says if it stops at @most rows. */
void grtrace_table_put_first(FILE *out, const char *title, struct grtrace_table table,
			     const struct grtrace_heading *headings, size_t most);
/* The same, with room for all the rings and queues of an eight-GPU machine. */
void grtrace_table_put_section(FILE *out, const char *title, struct grtrace_table table,
			       const struct grtrace_heading *headings);
/* An array with an object for each row. */
void grtrace_table_put_json(struct grtrace_json *json, const char *key, struct grtrace_table table);
/* One row as an object. */
void grtrace_row_put_json(struct grtrace_json *json, const char *key,
			  const struct grtrace_column *columns, const void *row);
void grtrace_cell_put_json(struct grtrace_json *json, const char *key, struct grtrace_cell cell);

#define GRTRACE_MAX_HEADINGS 24

/* A table whose rows are not all at hand. Text needs each measured before the first is put. */
struct grtrace_rows {
	FILE *out;
	enum grtrace_format format;
	const struct grtrace_column *columns;
	const struct grtrace_heading *headings;
	size_t nr_put;
	struct grtrace_layout {
		const struct grtrace_column *column;
		int width;
		bool left;
	} layouts[GRTRACE_MAX_HEADINGS];
	size_t nr_layouts;
	/* The shortened names that were measured. grtrace_rows_end() frees them. */
	struct grtrace_shown_name *names;
	/* The caller's document, or the next member if the rows are the only output. */
	struct grtrace_json *json;
	struct grtrace_json document;
};

/* Only text needs @headings. */
void grtrace_rows_init(struct grtrace_rows *rows, FILE *out, enum grtrace_format format,
		       const struct grtrace_column *columns,
		       const struct grtrace_heading *headings);
/* For rows that are an array in a larger document. */
void grtrace_rows_init_json(struct grtrace_rows *rows, struct grtrace_json *json, const char *key,
			    const struct grtrace_column *columns);
void grtrace_rows_measure(struct grtrace_rows *rows, const void *row);
void grtrace_rows_put(struct grtrace_rows *rows, const void *row);
/* Measures and puts all its rows. */
void grtrace_rows_put_table(struct grtrace_rows *rows, struct grtrace_table table);
void grtrace_rows_end(struct grtrace_rows *rows);

struct grtrace_shown_cell {
	char text[384];
};

/* A cell as a text table shows it. Only a long name needs @rows. */
struct grtrace_shown_cell grtrace_rows_show(struct grtrace_rows *rows, struct grtrace_cell cell);

#endif
