/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of 'grtrace explain'. */
#ifndef GRTRACE_QUERY_EXPLAIN_COLUMNS_H
#define GRTRACE_QUERY_EXPLAIN_COLUMNS_H

#include "analysis/model/table.h"
#include "analysis/query/explain/explanation.h"

enum grtrace_explain_part {
	GRTRACE_EXPLAIN_PATH,
	GRTRACE_EXPLAIN_REASONS,
	GRTRACE_EXPLAIN_CULPRITS,
	GRTRACE_EXPLAIN_DELAYS,
	GRTRACE_EXPLAIN_IOCTL,
	GRTRACE_EXPLAIN_AHEAD,
	GRTRACE_EXPLAIN_SHARED_GPUS,
	GRTRACE_NR_EXPLAIN_PARTS,
};

/* Ended by NULL. */
extern const char *const grtrace_explain_part_names[];

const char *grtrace_reason_name(enum grtrace_reason reason);

/* Room for the rows of the table of reasons. */
struct grtrace_reason_rows {
	struct grtrace_reason_row {
		const struct grtrace_path *path;
		enum grtrace_reason reason;
	} rows[GRTRACE_NR_REASONS];
};

/* Scripts rely on these columns: add to them, change none. The table points into @room. */
struct grtrace_table grtrace_explain_table(const struct grtrace_explanation *explanation,
					   enum grtrace_explain_part part,
					   struct grtrace_reason_rows *room);

#endif
