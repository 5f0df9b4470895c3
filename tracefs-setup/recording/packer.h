/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads records out of the kernel's pages, and packs records into pages again, as
 * events/header_event in tracefs describes them. The functions return 0 or a negative errno, and
 * say nothing.
 */
#ifndef GRTRACE_SETUP_RECORDING_PACKER_H
#define GRTRACE_SETUP_RECORDING_PACKER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define GRTRACE_PAGE_MAX (64 << 10)
#define GRTRACE_MISSED_UNCOUNTED (-1)

/* The recorded kernel's. */
struct grtrace_page_layout {
	size_t long_size;
	/* Of a trace marker's record. */
	int marker_id;
	int marker_offset;
};

struct grtrace_packer {
	struct grtrace_page_layout layout;
	/* The thread that marks are from: this process, unless the caller changes it. */
	int32_t tid;
	/* The stamp of the latest record. An earlier one is moved up to it. */
	int64_t time_ns;

	FILE *out;
	int64_t missed;
	size_t used;
	char page[GRTRACE_PAGE_MAX];
};

/* A place in one page. */
struct grtrace_unpacker {
	/* The current record. */
	const char *data;
	size_t size;
	int64_t time_ns;
	/* The events that were lost before the page, or GRTRACE_MISSED_UNCOUNTED. */
	int64_t missed;

	const char *at, *end;
};

/* What every record begins with. */
struct grtrace_record_head {
	uint16_t id;
	uint16_t flags;
	int32_t tid;
};

/* In a format file among the parts, the number after the first @key that follows @field; or -1. */
int grtrace_format_number(int parts_fd, const char *file, const char *field, const char *key);
/* Reads it from a folder of parts that has been described. */
int grtrace_page_layout_read(struct grtrace_page_layout *layout, int parts_fd);
/* How much of @page its header and records take. */
size_t grtrace_page_used(const struct grtrace_page_layout *layout, const char *page);

/* @size is how much of the page there is. Call grtrace_unpacker_next() for its first record. */
void grtrace_unpacker_open(struct grtrace_unpacker *unpacker,
			   const struct grtrace_page_layout *layout, const char *page, size_t size);
/* Returns false after the last record, or at one that does not fit the page. */
bool grtrace_unpacker_next(struct grtrace_unpacker *unpacker);
/* Of the current record; zeros if that is too short. */
struct grtrace_record_head grtrace_unpacker_head(const struct grtrace_unpacker *unpacker);

int grtrace_packer_open(struct grtrace_packer *packer, int parts_fd);
/* Begins the part of @cpu, a new file in @dir_fd. */
int grtrace_packer_begin(struct grtrace_packer *packer, int dir_fd, int cpu);
/* @size is a multiple of 4, and once fitted in a page. */
int grtrace_packer_add(struct grtrace_packer *packer, int64_t stamp_ns, const void *data,
		       size_t size);
/* Adds one of our marks. @text comes after the prefix. */
int grtrace_packer_mark(struct grtrace_packer *packer, int64_t stamp_ns, const char *text);
/* Notes that events were lost before the next record. */
int grtrace_packer_lose(struct grtrace_packer *packer, int64_t missed);
/* Closes the part. Call it after any successful grtrace_packer_begin(). */
int grtrace_packer_end(struct grtrace_packer *packer);

#endif
