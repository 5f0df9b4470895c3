/* SPDX-License-Identifier: GPL-2.0 */
/* The summary as text. */
#ifndef GRTRACE_OUTPUT_REPORT_TEXT_H
#define GRTRACE_OUTPUT_REPORT_TEXT_H

#include "analysis/output/table.h"
#include "analysis/query/summary/summary.h"

/* For the table of jobs. */
extern const struct grtrace_heading grtrace_job_headings[];

/* Hangs, the number of jobs, and how they were recorded and selected. */
void grtrace_report_put_title(FILE *out, const struct grtrace_summary *summary);
/* The title and all that follows it. */
void grtrace_report_put_text(FILE *out, const struct grtrace_summary *summary, bool latency_only);

#endif
