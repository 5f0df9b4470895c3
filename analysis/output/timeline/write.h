/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace timeline' prints for a session. */
#ifndef GRTRACE_OUTPUT_TIMELINE_WRITE_H
#define GRTRACE_OUTPUT_TIMELINE_WRITE_H

#include "analysis/output/table.h"
#include "analysis/query/timeline.h"

/* Needs GRTRACE_LOAD_FOR_TIMELINE. */
int grtrace_timeline_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			   bool stats_only);

#endif
