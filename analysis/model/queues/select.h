/* SPDX-License-Identifier: GPL-2.0 */
/* Narrows the queues and TSGs to a selection. */
#ifndef GRTRACE_MODEL_QUEUES_SELECT_H
#define GRTRACE_MODEL_QUEUES_SELECT_H

#include "analysis/model/queues/queues.h"
#include "analysis/model/selection.h"

/* The time for which each is known to have existed. A queue's may begin at GRTRACE_UNKNOWN. */
struct grtrace_interval grtrace_queue_lifetime(const struct grtrace_queues *queues,
					       const struct grtrace_queue *queue);
struct grtrace_interval grtrace_tsg_lifetime(const struct grtrace_queues *queues,
					     const struct grtrace_tsg *tsg);
/*
 * After grtrace_queues_finish(). What reaches into the range of time is kept with all its figures.
 * KCQs and Xid errors belong to no process. The totals of queues and dispatches follow.
 */
void grtrace_queues_select(struct grtrace_queues *queues,
			   const struct grtrace_selection *selection);

#endif
