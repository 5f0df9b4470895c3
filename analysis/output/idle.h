/* SPDX-License-Identifier: GPL-2.0 */
/* Idle time as tables, as text and as JSON. */
#ifndef GRTRACE_OUTPUT_IDLE_H
#define GRTRACE_OUTPUT_IDLE_H

#include "analysis/output/table.h"
#include "analysis/query/idle/describe.h"
#include "analysis/query/idle/longest.h"

/* The sums by reason, and the top causes. Scripts rely on these columns: add, and change none. */
struct grtrace_table grtrace_idle_reasons_table(const struct grtrace_idle *idle);
struct grtrace_table grtrace_idle_causes_table(const struct grtrace_idle *idle);
extern const struct grtrace_heading grtrace_idle_reason_headings[];
extern const struct grtrace_heading grtrace_idle_cause_headings[];

/* The table of all the pieces: as the only output, and as the member "idle". */
int grtrace_idle_put_pieces(FILE *out, enum grtrace_format format,
			    struct grtrace_idle_pieces *pieces);
int grtrace_idle_put_pieces_json(struct grtrace_json *json, struct grtrace_idle_pieces *pieces);
/* The sections of 'grtrace explain', each after a blank line. */
void grtrace_idle_put_gaps(FILE *out, const struct grtrace_longest_gaps *longest);

/* The report's sections, each after a blank line; nothing if no idle time has a known reason. */
void grtrace_idle_put_text(FILE *out, const struct grtrace_idle *idle);
/* The member "idle", an object with total_ns, reasons and causes. */
void grtrace_idle_put_json(struct grtrace_json *json, const struct grtrace_idle *idle);

#endif
