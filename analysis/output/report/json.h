/* SPDX-License-Identifier: GPL-2.0 */
/* The summary as JSON. */
#ifndef GRTRACE_OUTPUT_REPORT_JSON_H
#define GRTRACE_OUTPUT_REPORT_JSON_H

#include "analysis/output/report/overview.h"

/* Without @overview, it has only the latencies. */
void grtrace_report_put_json(FILE *out, const struct grtrace_summary *summary,
			     const struct grtrace_overview *overview);

#endif
