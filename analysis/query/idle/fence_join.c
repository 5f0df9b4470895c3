// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/fence_join.h"

#include <errno.h>

#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"

#define SORT_MEMORY ((size_t)2 << 20)
#define NR_MARKS (1U << 22)

static int by_context_and_time(const void *left, const void *right)
{
	const struct grtrace_fence_record *a = left, *b = right;

	return GRTRACE_COMPARE(a->ctx, b->ctx)		       ?:
		       GRTRACE_COMPARE(a->time_ns, b->time_ns) ?:
								 GRTRACE_COMPARE(a->kind, b->kind);
}

/* The jobs of a context get neighbouring bits, which spares the cache. */
static unsigned int mark_of(uint64_t ctx, uint64_t seqno)
{
	return (grtrace_hash(&ctx, sizeof(ctx)) + seqno) % NR_MARKS;
}

int grtrace_fence_join_add(struct grtrace_fence_join *join,
			   const struct grtrace_fence_record *record, size_t size, bool marks)
{
	unsigned int mark = mark_of(record->ctx, record->seqno);
	void *kept;

	join->marks = join->marks ?: calloc(NR_MARKS / 8, 1);
	if (!join->marks)
		return grtrace_fail_memory();
	join->spill = join->spill ?:
			      grtrace_spill_new(SORT_MEMORY, join->record_max, by_context_and_time);
	kept = join->spill ? grtrace_spill_add(join->spill, (int64_t)record->seqno, size) : NULL;
	if (!kept)
		return -ENOMEM;
	memcpy(kept, record, size);
	join->marks[mark / 8] |= marks << mark % 8;
	return 0;
}

bool grtrace_fence_join_wants(const struct grtrace_fence_join *join, uint64_t ctx, uint64_t seqno)
{
	unsigned int mark = mark_of(ctx, seqno);

	return join->marks && join->marks[mark / 8] >> mark % 8 & 1;
}

int grtrace_fence_join_walk(struct grtrace_fence_join *join, grtrace_record_fn fn, void *data)
{
	return join->spill ? grtrace_spill_walk(join->spill, fn, data) : 0;
}

void grtrace_fence_join_free(struct grtrace_fence_join *join)
{
	grtrace_spill_free(join->spill);
	free(join->marks);
}
