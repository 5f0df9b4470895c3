/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All of a trace.dat but its pages, and where those are. libtracecmd does not tell the latter, and
 * crashes on some damaged files and passes others in silence.
 */
#ifndef GRTRACE_READ_DAT_INDEX_H
#define GRTRACE_READ_DAT_INDEX_H

#include "analysis/read/dat/block.h"
#include "analysis/read/dat/clock.h"

/* One CPU of one instance. */
struct grtrace_dat_stream {
	int cpu;
	uint32_t page_size;
	bool packed;
	/* 0 is the top buffer, and instances follow in the order of the file. */
	int buffer;
	/* They may reach past the end of the file. */
	int64_t offset;
	int64_t size;
};

/* The text of an event's "format" file. */
struct grtrace_dat_format {
	char system[64];
	char *text;
};

struct grtrace_dat_index {
	struct grtrace_dat_file file;
	int kernel_long_size;
	/* Of the machine, as the file states it. */
	uint64_t cpus;
	struct grtrace_dat_clock clock;
	struct grtrace_dat_stream *streams;
	size_t nr_streams;
	struct grtrace_dat_format *formats;
	size_t nr_formats;
	/* kallsyms, printk_formats and saved_cmdlines. Each may be NULL. */
	char *symbols;
	char *strings;
	char *comms;
	/* The latest "now ts" in the CPUs' statistics, before the clock's corrections; or 0. */
	uint64_t read_ns;
	/* Where an option is that libtracecmd would misread, or 0. */
	int64_t misread_at;
	/* It can be read, but its parts do not add up, so some may have been overlooked. */
	bool damaged;
	/* It is cut short in a part that nothing here needs. */
	bool lacks_tail;
};

/* Says why it fails. Free @index in any case; @fd stays the caller's. */
int grtrace_dat_index_read(struct grtrace_dat_index *index, int fd, const char *name);
void grtrace_dat_index_free(struct grtrace_dat_index *index);

#endif
