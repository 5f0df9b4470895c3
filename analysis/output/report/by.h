/* SPDX-License-Identifier: GPL-2.0 */
/* The single tables of 'grtrace report --by'. */
#ifndef GRTRACE_OUTPUT_REPORT_BY_H
#define GRTRACE_OUTPUT_REPORT_BY_H

#include "analysis/output/table.h"
#include "analysis/query/summary/summary.h"
#include "analysis/session/session.h"

/* The lower values are those of enum grtrace_scope. */
enum {
	GRTRACE_BY_DEVICE = GRTRACE_NR_SCOPES,
	GRTRACE_BY_RANK,
	GRTRACE_BY_CALL,
	GRTRACE_BY_MARKER,
	GRTRACE_BY_IDLE,
	GRTRACE_BY_IDLE_CAUSE,
	GRTRACE_BY_THREAD,
};

/* Ended by NULL. */
extern const char *const grtrace_by_names[];

/* By ring, process, name or device. The summary must have that part. */
void grtrace_report_put_by(FILE *out, const struct grtrace_summary *summary,
			   enum grtrace_format format, int by);
int grtrace_report_write_ranks(FILE *out, struct grtrace_session *session,
			       enum grtrace_format format);
/* Needs GRTRACE_LOAD_FOR_IDLE. */
int grtrace_report_write_idle(FILE *out, struct grtrace_session *session,
			      enum grtrace_format format, bool by_cause);
/* Needs GRTRACE_LOAD_FOR_MARKERS, or else GRTRACE_LOAD_FOR_CALLS. */
int grtrace_report_write_ranges(FILE *out, struct grtrace_session *session,
				enum grtrace_format format, bool of_markers);

#endif
