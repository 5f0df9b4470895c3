/* SPDX-License-Identifier: GPL-2.0 */
/* Completes a session's queues for 'grtrace queues'. */
#ifndef GRTRACE_QUERY_QUEUES_QUEUES_H
#define GRTRACE_QUERY_QUEUES_QUEUES_H

#include "analysis/session/session.h"

#define GRTRACE_LOAD_FOR_QUEUES (GRTRACE_LOAD_QUEUES | GRTRACE_LOAD_SPANS)

/* Sums up the selected kernels, warns of uncertain joins, and makes times relative if so selected. */
int grtrace_queues_query(struct grtrace_session *session);

#endif
