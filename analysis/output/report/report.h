/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace report' prints for a session. */
#ifndef GRTRACE_OUTPUT_REPORT_REPORT_H
#define GRTRACE_OUTPUT_REPORT_REPORT_H

#include "analysis/output/table.h"
#include "analysis/session/session.h"

/* All zeros is the text summary. */
struct grtrace_report_options {
	enum grtrace_format format;
	enum grtrace_report_view {
		GRTRACE_VIEW_SUMMARY,
		GRTRACE_VIEW_JOBS,
		GRTRACE_VIEW_LATENCY,
		GRTRACE_VIEW_HISTOGRAM,
		GRTRACE_VIEW_ACTIVITY,
		GRTRACE_VIEW_BY,
	} view;
	/* Of the histogram. */
	enum grtrace_duration duration;
	/* An index into grtrace_by_names. */
	int by;
	/* The text is for a result folder, which is the input; and the queues have a file there. */
	bool in_folder;
	bool omits_queues;
};

/* The parts of a session that the report wants. */
unsigned int grtrace_report_parts(const struct grtrace_report_options *options);
int grtrace_report_write(FILE *out, struct grtrace_session *session,
			 const struct grtrace_report_options *options);
/* For a selection that has no job: what there is instead. Returns @buf. */
const char *grtrace_report_advise(const struct grtrace_session *session, char *buf, size_t size);

#endif
