/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace explain' prints for a session. */
#ifndef GRTRACE_OUTPUT_EXPLAIN_EXPLAIN_H
#define GRTRACE_OUTPUT_EXPLAIN_EXPLAIN_H

#include "analysis/output/table.h"
#include "analysis/query/explain/columns.h"

/* Beside the values of enum grtrace_explain_part: the table of idle time, and everything. */
enum { GRTRACE_EXPLAIN_IDLE = GRTRACE_NR_EXPLAIN_PARTS, GRTRACE_EXPLAIN_ALL };

/* What the session has to load for @part. */
unsigned int grtrace_explain_needs(int part);
/* CSV has room for only one part. */
int grtrace_explain_write(FILE *out, struct grtrace_session *session,
			  const struct grtrace_job_name *name, enum grtrace_format format,
			  int part);

#endif
