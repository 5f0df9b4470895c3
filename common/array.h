/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow by one item at a time, and how to sort and search them. */
#ifndef GRTRACE_COMMON_ARRAY_H
#define GRTRACE_COMMON_ARRAY_H

#include <stdlib.h>
#include <string.h>

#include "common/log.h"

/* @array points to the array's pointer. Its room is the power of two at or above @count. */
static inline void *grtrace_array_grow(void *array, size_t *count, size_t item_size)
{
	char *items;

	memcpy(&items, array, sizeof(items));
	if (!(*count & (*count - 1))) {
		items = reallocarray(items, *count ? 2 * *count : 1, item_size);
		if (!items)
			return NULL;
		memcpy(array, &items, sizeof(items));
	}
	return memset(items + (*count)++ * item_size, 0, item_size);
}

/* Returns the new, zeroed item, or NULL. The others may move. */
#define grtrace_array_add(array, count) \
	((typeof(array))grtrace_array_grow(&(array), &(count), sizeof(typeof(*(array)))))

/* Appends an item, given as an initialiser. Returns 0, or -ENOMEM with a message. */
#define grtrace_array_push(array, count, ...)                          \
	({                                                             \
		typeof(*(array)) pushed_ = __VA_ARGS__;                \
		typeof(array) slot_ = grtrace_array_add(array, count); \
		slot_ ? (*slot_ = pushed_, 0) : grtrace_fail_memory(); \
	})

/* Unlike qsort(), this allows the NULL of an empty array. */
#define grtrace_array_sort(array, count, compare) \
	((count) ? qsort(array, count, sizeof(typeof(*(array))), compare) : (void)0)

/* Binary search: the first @index below @count for which @is_before is false, or else @count. */
#define grtrace_array_bound(count, index, is_before)              \
	({                                                        \
		size_t low_ = 0, high_ = (count);                 \
		while (low_ < high_) {                            \
			size_t index = low_ + (high_ - low_) / 2; \
			if (is_before)                            \
				low_ = (index) + 1;               \
			else                                      \
				high_ = (index);                  \
		}                                                 \
		low_;                                             \
	})

#endif
