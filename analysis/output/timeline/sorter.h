/* SPDX-License-Identifier: GPL-2.0 */
/* Puts any number of rows in time order. What memory does not hold goes to a temporary file. */
#ifndef GRTRACE_OUTPUT_TIMELINE_SORTER_H
#define GRTRACE_OUTPUT_TIMELINE_SORTER_H

#include "analysis/model/timeline.h"

#define GRTRACE_SORTER_MEMORY (32 << 20)

struct grtrace_sorter;

/* @memory is in bytes. Returns NULL, having said why, if there is none. */
struct grtrace_sorter *grtrace_sorter_new(size_t memory);
/* Texts beyond 16 KiB are cut. */
int grtrace_sorter_add(struct grtrace_sorter *sorter, const struct grtrace_row *row);
/* Rows of one time keep the order in which they came. A negative errno from @fn ends it. */
int grtrace_sorter_drain(struct grtrace_sorter *sorter,
			 int (*fn)(void *data, const struct grtrace_row *row), void *data);
void grtrace_sorter_free(struct grtrace_sorter *sorter);

#endif
