/* SPDX-License-Identifier: GPL-2.0 */
/* The table of 'grtrace report --by thread'. */
#ifndef GRTRACE_OUTPUT_REPORT_THREADS_H
#define GRTRACE_OUTPUT_REPORT_THREADS_H

#include "analysis/output/table.h"
#include "analysis/query/threads/thread_time.h"

/* Needs jobs and GRTRACE_LOAD_THREADS. */
int grtrace_report_write_threads(FILE *out, struct grtrace_session *session,
				 enum grtrace_format format);

#endif
