/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of a trace.dat in time order, with one piece of each CPU's data in memory.
 *
 * libtracecmd 1.3 keeps all that it has read: it maps all of a plain file, and never frees the
 * chunks of a compressed one. It also allocates every record. Its API has no way round any of
 * these, and libtraceevent's kbuffer trusts the lengths in it.
 */
#ifndef GRTRACE_READ_DAT_PAGES_H
#define GRTRACE_READ_DAT_PAGES_H

#include <event-parse.h>

#include "analysis/read/dat/index.h"

/* As a record's missed_events: the file is cut short or damaged before it. */
#define GRTRACE_DAT_DAMAGED (-2)

/*
 * The record lasts as long as the call. One with no data tells of a loss after a CPU's last. Its
 * offset is its number in its stream. Anything but 0 stops the walk.
 */
typedef int (*grtrace_dat_record_fn)(void *data, struct tep_record *record);

/* Returns 0, or what stopped it. */
int grtrace_dat_walk(const struct grtrace_dat_index *index, grtrace_dat_record_fn fn, void *data);

/* These are for the record that is being passed on. Its place among the index's streams: */
size_t grtrace_dat_stream_of(const struct tep_record *record);
/* Copies it and those after it in its page, up to @max of them. Returns how many. */
size_t grtrace_dat_look_ahead(const struct tep_record *record, struct tep_record *records,
			      size_t max);

#endif
