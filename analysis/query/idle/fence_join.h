/* SPDX-License-Identifier: GPL-2.0 */
/* Brings together the records that name one fence, in flat memory. */
#ifndef GRTRACE_QUERY_IDLE_FENCE_JOIN_H
#define GRTRACE_QUERY_IDLE_FENCE_JOIN_H

#include <stdbool.h>

#include "common/spill.h"

/* Each record begins with this. */
struct grtrace_fence_record {
	uint64_t ctx;
	uint64_t seqno;
	/* Orders the records of one fence. */
	int64_t time_ns;
	/* For the caller to tell its records apart. It orders those of one time. */
	int kind;
};

/* All zeros but for record_max is a valid start. */
struct grtrace_fence_join {
	size_t record_max;
	/* NULL while it has no record. */
	struct grtrace_spill *spill;
	/* A bit for a hash of each fence that was marked. */
	uint8_t *marks;
};

/* Copies @size bytes. With @marks, the fence is one whose other records are wanted. */
int grtrace_fence_join_add(struct grtrace_fence_join *join,
			   const struct grtrace_fence_record *record, size_t size, bool marks);
/* It is true for every fence that was marked, and for a few others. */
bool grtrace_fence_join_wants(const struct grtrace_fence_join *join, uint64_t ctx, uint64_t seqno);
int grtrace_fence_join_walk(struct grtrace_fence_join *join, grtrace_record_fn fn, void *data);
void grtrace_fence_join_free(struct grtrace_fence_join *join);

#endif
