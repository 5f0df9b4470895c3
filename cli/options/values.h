/* SPDX-License-Identifier: GPL-2.0 */
/* Values that several commands take. All but the last exit if the value is bad. */
#ifndef GRTRACE_CLI_OPTIONS_VALUES_H
#define GRTRACE_CLI_OPTIONS_VALUES_H

#include "analysis/output/table.h"

/* Of --duration. */
int64_t grtrace_parse_duration(const char *text);
/* Of --from or --to. */
int64_t grtrace_parse_time(const char *text, const char *shown_by);
/* Of @option, from @least up. */
int64_t grtrace_parse_count(const char *text, const char *option, int least);
/* Of --format. Only the report can be HTML. */
enum grtrace_format grtrace_parse_format(const char *name);
enum grtrace_format grtrace_parse_report_format(const char *name);
/* Returns whether it is CTX:SEQNO. */
bool grtrace_parse_job(const char *text, uint64_t *ctx, uint64_t *seqno);

#endif
