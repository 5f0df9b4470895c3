/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts any number of records in a fixed amount of memory. What does not fit goes to a temporary
 * file; if that cannot be written, it stays in memory after a warning.
 */
#ifndef GRTRACE_COMMON_SPILL_H
#define GRTRACE_COMMON_SPILL_H

#include <stddef.h>
#include <stdint.h>

struct grtrace_spill;

/* Orders two records of one key, as for qsort(). */
typedef int (*grtrace_tie_fn)(const void *a, const void *b);
/* The record lasts as long as the call. A negative errno ends the walk, which returns it. */
typedef int (*grtrace_record_fn)(void *data, int64_t key, const void *record);

/* Sizes are in bytes. @tie may be NULL. Returns NULL, having said why, if there is no memory. */
struct grtrace_spill *grtrace_spill_new(size_t memory, size_t record_max, grtrace_tie_fn tie);
/* Returns aligned room for the record, to be filled before the next call; or NULL, as above. */
void *grtrace_spill_add(struct grtrace_spill *spill, int64_t key, size_t size);
/* By key, then by the tie, then as they came. It can be repeated, but nothing can be added. */
int grtrace_spill_walk(struct grtrace_spill *spill, grtrace_record_fn fn, void *data);
void grtrace_spill_free(struct grtrace_spill *spill);

#endif
