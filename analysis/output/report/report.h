/* SPDX-License-Identifier: GPL-2.0 */
/* What 'grtrace report' can show. */
#ifndef GRTRACE_OUTPUT_REPORT_REPORT_H
#define GRTRACE_OUTPUT_REPORT_REPORT_H

#include "analysis/output/table.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/session/caveats/caveats.h"

void grtrace_report_put_summary(FILE *out, enum grtrace_format format,
				const struct grtrace_summary *summary, bool latency_only);
void grtrace_report_put_histograms(FILE *out, enum grtrace_format format,
				   const struct grtrace_summary *summary,
				   enum grtrace_duration which);
void grtrace_report_put_activity(FILE *out, enum grtrace_format format,
				 const struct grtrace_summary *summary);
/* Sets *@nr_put to the number of rows. */
int grtrace_report_put_jobs(FILE *out, enum grtrace_format format, struct grtrace_job_store *store,
			    const struct grtrace_selection *selection, size_t *nr_put);

#endif
