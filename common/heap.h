/* SPDX-License-Identifier: GPL-2.0 */
/* A heap with the least key on top, in items[0]. A zeroed one is empty; free its items. */
#ifndef GRTRACE_COMMON_HEAP_H
#define GRTRACE_COMMON_HEAP_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

struct grtrace_heap {
	struct grtrace_pair {
		int64_t key;
		int64_t value;
	} * items;
	size_t count;
	size_t room;
};

static inline void grtrace_heap_raise(struct grtrace_heap *heap, size_t at,
				      struct grtrace_pair item)
{
	for (; at && heap->items[(at - 1) / 2].key > item.key; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

/* Returns 0 or -ENOMEM. */
static inline int grtrace_heap_push(struct grtrace_heap *heap, int64_t key, int64_t value)
{
	if (heap->count == heap->room) {
		void *items = reallocarray(heap->items, 2 * heap->room + 4, sizeof(*heap->items));

		if (!items)
			return -ENOMEM;
		heap->items = items;
		heap->room = 2 * heap->room + 4;
	}
	grtrace_heap_raise(heap, heap->count++, (struct grtrace_pair){ key, value });
	return 0;
}

static inline struct grtrace_pair grtrace_heap_pop(struct grtrace_heap *heap)
{
	struct grtrace_pair *items = heap->items, top = items[0];
	size_t count = --heap->count, at = 0;

	/* The last item most likely belongs at the bottom, so the hole is moved there first. */
	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += items[child + 1].key < items[child].key && child + 1 < count;
		items[at] = items[child];
	}
	grtrace_heap_raise(heap, at, items[count]);
	return top;
}

#endif
