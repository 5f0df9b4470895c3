/* SPDX-License-Identifier: GPL-2.0 */
/* Passes on the records of a trace.dat, while a second thread reads and merges the next ones. */
#ifndef GRTRACE_READ_DAT_WALK_H
#define GRTRACE_READ_DAT_WALK_H

#include "analysis/read/dat/pages.h"

/* The record lasts as long as the call. Anything but 0 stops the walk. */
typedef int (*grtrace_dat_record_fn)(void *data, struct tep_record *record);

/* Returns 0, or what stopped it. Sets *@is_corrupt if the file's checksum is wrong. */
int grtrace_dat_walk(const struct grtrace_dat_index *index, grtrace_dat_record_fn fn, void *data,
		     bool *is_corrupt);
/* The number of records from @record, the current one, to the end of its batch. */
size_t grtrace_dat_records_ahead(const struct tep_record *record);

#endif
