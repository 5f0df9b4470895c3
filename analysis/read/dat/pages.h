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

#define GRTRACE_DAT_BATCH 4096

/*
 * Consecutive records, with a copy of their data. One with no data tells of a loss after a CPU's
 * last. A record's offset is its number in the file, and its priv is its batch.
 */
struct grtrace_dat_batch {
	size_t count;
	/* Of the file, so far. */
	int64_t bytes_read;
	struct tep_record records[GRTRACE_DAT_BATCH];
	char data[];
};

/* These two return NULL if there is no memory. None of these functions prints anything. */
struct grtrace_dat_pages *grtrace_dat_pages_open(const struct grtrace_dat_index *index);
/* The caller frees it. */
struct grtrace_dat_batch *grtrace_dat_batch_new(const struct grtrace_dat_pages *pages);
/* Puts the next records into the batch. Returns false if they are the last. */
bool grtrace_dat_pages_fill(void *pages, void *batch);
/* After the last: whether the file has a checksum that does not match. */
bool grtrace_dat_pages_are_corrupt(const struct grtrace_dat_pages *pages);
void grtrace_dat_pages_close(struct grtrace_dat_pages *pages);

#endif
