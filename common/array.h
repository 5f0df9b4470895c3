/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow by one item at a time. */
#ifndef GRTRACE_COMMON_ARRAY_H
#define GRTRACE_COMMON_ARRAY_H

#include <stdlib.h>
#include <string.h>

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

#endif
