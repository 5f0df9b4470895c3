/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of rings and processes that 'grtrace top' and 'grtrace stats' share. */
#ifndef GRTRACE_OUTPUT_LIVE_USAGE_H
#define GRTRACE_OUTPUT_LIVE_USAGE_H

#include "analysis/model/live/coverage.h"
#include "analysis/model/live/usage.h"
#include "analysis/output/table.h"

struct grtrace_table grtrace_usage_rings(const struct grtrace_usage *usage, bool with_idle);
struct grtrace_table grtrace_usage_processes(const struct grtrace_usage *usage, bool with_idle);

#define GRTRACE_USAGE_LEGEND "~ is approximate, within 12.5%"

extern const char *const grtrace_count_source_names[GRTRACE_NR_COUNT_SOURCES];

/* A line for each kind of work that is not counted. Returns how many. */
int grtrace_usage_put_notes(FILE *out, const struct grtrace_usage *usage,
			    const struct grtrace_coverage *coverage);
/* The same, as members of the open object. */
void grtrace_coverage_put_json(struct grtrace_json *json, const struct grtrace_coverage *coverage);

#endif
