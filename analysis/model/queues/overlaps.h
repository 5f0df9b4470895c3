/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the queues that may be of a given process and time, so that a join need not try them all. */
#ifndef GRTRACE_MODEL_QUEUES_OVERLAPS_H
#define GRTRACE_MODEL_QUEUES_OVERLAPS_H

#include <stddef.h>

#include "common/interval.h"

/* A negative pid is unknown, and fits any. Both ends of the time count. */
struct grtrace_queue_life {
	int64_t pid;
	struct grtrace_interval time;
};

/* All zeros is a valid start. */
struct grtrace_queue_overlaps {
	struct grtrace_overlap_entry *entries;
	size_t nr_entries;
	/* The result of the latest search: the numbers of the queues, in order. */
	size_t *found;
	size_t nr_found;
};

/* Queues are numbered from 0, as they are added. These two return 0 or -ENOMEM. */
int grtrace_queue_overlaps_add(struct grtrace_queue_overlaps *overlaps,
			       struct grtrace_queue_life life);
int grtrace_queue_overlaps_finish(struct grtrace_queue_overlaps *overlaps);
void grtrace_queue_overlaps_search(struct grtrace_queue_overlaps *overlaps,
				   struct grtrace_queue_life life);
/* It leaves @overlaps empty. */
void grtrace_queue_overlaps_free(struct grtrace_queue_overlaps *overlaps);

#endif
