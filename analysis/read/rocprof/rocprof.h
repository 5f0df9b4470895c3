/* SPDX-License-Identifier: GPL-2.0 */
/* What rocprofv3 and rocprof v1 write, as CSV or text. Times are on CLOCK_BOOTTIME. */
#ifndef GRTRACE_READ_ROCPROF_ROCPROF_H
#define GRTRACE_READ_ROCPROF_ROCPROF_H

#include "analysis/read/span.h"

/* What one file says of itself. */
struct grtrace_rocprof_info {
	/* It is of a kind that this reads, though it may have no records. */
	bool known;
	/* It is not, but has a table with times, which lacks this; or NULL. */
	const char *lacks;
	bool empty;
	/* It was only found in a folder, and could not be read as text, for the reason in @why. */
	bool unreadable;
	int64_t records;
	/* Records that are left out; the line of the first, and what is wrong with it. */
	int64_t damaged;
	int64_t first_damaged;
	char why[256];
	/* Counters that are left out of records for being no numbers, and the first of them. */
	int64_t bad_values;
	char first_bad_value[256];
	/* All its times are multiples of this, as a spreadsheet leaves long numbers; or 0. */
	int64_t rounded_ns;
	/* Its last line has no end, and its last value would not show if it were cut. */
	bool maybe_cut;
};

/*
 * "-" is standard input. A row of counters is a kernel with one counter. Unless @optional, a file
 * of another kind is an error, as is one whose every record is damaged.
 */
int grtrace_read_rocprof(const char *path, bool optional, struct grtrace_rocprof_info *info,
			 grtrace_span_fn fn, void *data);

/* Calls @fn for each *.csv and *.txt, or its gzip, in @folder and below it, in order of name. */
int grtrace_rocprof_find(const char *folder, int (*fn)(void *data, const char *path), void *data);

/*
 * The files of one process differ only in how their names end. Returns the length of what they
 * share, and in @pid the number that rocprofv3 puts there by default, or GRTRACE_UNKNOWN.
 */
size_t grtrace_rocprof_stem(const char *path, int64_t *pid);

#endif
