/* SPDX-License-Identifier: GPL-2.0 */
/* What the full report shows beside the summary: the findings, idle time and the displays. */
#ifndef GRTRACE_OUTPUT_REPORT_OVERVIEW_H
#define GRTRACE_OUTPUT_REPORT_OVERVIEW_H

#include "analysis/output/table.h"
#include "analysis/query/findings/findings.h"

/* All zeros is a valid start. */
struct grtrace_overview {
	struct grtrace_idle idle;
	struct grtrace_frames frames;
	struct grtrace_findings findings;
};

/* Needs GRTRACE_LOAD_FOR_FINDINGS. Free @overview even if this fails. */
int grtrace_overview_make(struct grtrace_overview *overview, struct grtrace_session *session,
			  const struct grtrace_summary *summary);
/* What opens the text. With @in_folder, it says that the commands are for the result folder. */
void grtrace_overview_put_findings(FILE *out, const struct grtrace_overview *overview,
				   bool in_folder);
/* Idle time and the displays, if there are any. */
void grtrace_overview_put_tables(FILE *out, const struct grtrace_overview *overview);
void grtrace_overview_put_json(struct grtrace_json *json, const struct grtrace_overview *overview);
void grtrace_overview_free(struct grtrace_overview *overview);

#endif
