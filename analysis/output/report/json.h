/* SPDX-License-Identifier: GPL-2.0 */
/* The summary as JSON. */
#ifndef GRTRACE_OUTPUT_REPORT_JSON_H
#define GRTRACE_OUTPUT_REPORT_JSON_H

#include <stdio.h>

#include "analysis/query/summary/summary.h"

void grtrace_report_put_json(FILE *out, const struct grtrace_summary *summary, bool latency_only);

#endif
