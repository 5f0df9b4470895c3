/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of rocprof's CSV and text share. */
#ifndef GRTRACE_READ_ROCPROF_PARTS_H
#define GRTRACE_READ_ROCPROF_PARTS_H

#include "analysis/read/lines.h"
#include "analysis/read/rocprof/rocprof.h"
#include "common/log.h"

struct grtrace_rocprof_reader {
	struct grtrace_lines lines;
	struct grtrace_rocprof_info *info;
	grtrace_span_fn fn;
	void *data;

	/* The record at hand, without its line's end, and where it began. */
	char *line;
	size_t len;
	int64_t number;
	/* Its text, if that is of several lines. */
	char *joined;
	/* Between a table's cells; 0 for text. */
	char separator;

	struct grtrace_counter counters[GRTRACE_SPAN_COUNTERS_MAX];
};

/* Returns false at the end. With @append, the line goes after a newline in the one at hand. */
bool grtrace_rocprof_next_line(struct grtrace_rocprof_reader *reader, bool append);
/* Counts the record at hand as left out. Returns false. */
bool grtrace_rocprof_damaged(struct grtrace_rocprof_reader *reader, const char *fmt, ...)
	GRTRACE_PRINTF(2, 3);
/* Passes it on, unless its times cannot be. */
int grtrace_rocprof_emit(struct grtrace_rocprof_reader *reader, struct grtrace_rocm_span *span);
/* The field that a column or a key of that name holds, in any release's spelling; or one of these. */
enum {
	GRTRACE_COLUMN_NAME = GRTRACE_NR_SPAN_FIELDS,
	GRTRACE_COLUMN_FUNCTION,
	GRTRACE_COLUMN_DOMAIN,
	GRTRACE_COLUMN_DIRECTION,
	GRTRACE_COLUMN_COUNTER_NAME,
	GRTRACE_COLUMN_COUNTER_VALUE,
	GRTRACE_COLUMN_GPU,
	GRTRACE_COLUMN_UNUSED,
	GRTRACE_COLUMN_OTHER,
};
int grtrace_rocprof_column(const char *name);
/* Both take an empty text, and count the record as damaged if they return false. */
bool grtrace_rocprof_take_field(struct grtrace_rocprof_reader *reader,
				struct grtrace_rocm_span *span, int column, const char *title,
				const char *text);
bool grtrace_rocprof_take_counter(struct grtrace_rocprof_reader *reader,
				  struct grtrace_rocm_span *span, const char *name,
				  const char *text);

/* If the line at hand is the header of a table, reads the rest and returns 1; else 0, or fails. */
int grtrace_rocprof_read_csv(struct grtrace_rocprof_reader *reader);
/* The same, if it is a record of text. */
int grtrace_rocprof_read_text(struct grtrace_rocprof_reader *reader);

#endif
