/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace explain' prints for a session. */
#ifndef GRTRACE_OUTPUT_EXPLAIN_EXPLAIN_H
#define GRTRACE_OUTPUT_EXPLAIN_EXPLAIN_H

#include "analysis/output/table.h"
#include "analysis/query/explain/columns.h"

/* Needs GRTRACE_LOAD_FOR_EXPLAIN. Only CSV has a single @part. */
int grtrace_explain_write(FILE *out, struct grtrace_session *session,
			  const struct grtrace_job_name *name, enum grtrace_format format,
			  enum grtrace_explain_part part);

#endif
