/* SPDX-License-Identifier: GPL-2.0 */
/* What a reader must know of utilisation and queue depth. */
#ifndef GRTRACE_QUERY_SUMMARY_BUSY_CAVEATS_H
#define GRTRACE_QUERY_SUMMARY_BUSY_CAVEATS_H

#include "analysis/query/summary/summary.h"

/* Calls @fn with each sentence. */
void grtrace_busy_caveats(const struct grtrace_summary *summary,
			  void (*fn)(void *data, const char *sentence), void *data);

#endif
