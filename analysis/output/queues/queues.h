/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_OUTPUT_QUEUES_QUEUES_H
#define GRTRACE_OUTPUT_QUEUES_QUEUES_H

#include "analysis/output/table.h"
#include "analysis/query/queues/columns.h"

/* @warnings ends with NULL. */
void grtrace_queues_put_text(FILE *out, const struct grtrace_queues *queues,
			     const char *const *warnings);
void grtrace_queues_put_json(FILE *out, const struct grtrace_queues *queues,
			     const char *const *warnings);

#endif
