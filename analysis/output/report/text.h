/* SPDX-License-Identifier: GPL-2.0 */
/* The summary as text. */
#ifndef GRTRACE_OUTPUT_REPORT_TEXT_H
#define GRTRACE_OUTPUT_REPORT_TEXT_H

#include "analysis/output/table.h"
#include "analysis/query/summary/summary.h"

extern const struct grtrace_heading grtrace_job_headings[];
extern const struct grtrace_heading grtrace_ring_headings[];
extern const struct grtrace_heading grtrace_process_headings[];

/* Hangs, the number of jobs, and how they were recorded and selected. A finding has the first hang.
 */
void grtrace_report_put_title(FILE *out, const struct grtrace_summary *summary,
			      bool after_findings);
/* What follows the title, for the kernel's jobs. */
void grtrace_report_put_tables(FILE *out, const struct grtrace_summary *summary, bool latency_only);
/* What ends the text. */
void grtrace_report_put_quality(FILE *out, const struct grtrace_summary *summary,
				bool latency_only);

#endif
