/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace queues' prints for a session. */
#ifndef GRTRACE_OUTPUT_QUEUES_H
#define GRTRACE_OUTPUT_QUEUES_H

#include "analysis/output/table.h"
#include "analysis/query/queues/queues.h"

extern const struct grtrace_heading grtrace_queue_headings[], grtrace_eviction_headings[];
extern const struct grtrace_heading grtrace_tsg_headings[], grtrace_xid_headings[];

/* Needs GRTRACE_LOAD_FOR_QUEUES. Only CSV has a single @part. */
int grtrace_queues_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			 enum grtrace_queues_part part);
/* For the report: only the queues and TSGs, and how to record their kernels; or nothing. */
int grtrace_queues_write_brief(FILE *out, struct grtrace_session *session);

#endif
