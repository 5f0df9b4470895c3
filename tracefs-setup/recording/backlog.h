/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The latest pages of an instance, moved into our own memory while it goes on tracing. Unlike a
 * snapshot this works on every kernel, and leaves the history there for the next file too.
 * The instance's clock is mono.
 */
#ifndef GRTRACE_SETUP_RECORDING_BACKLOG_H
#define GRTRACE_SETUP_RECORDING_BACKLOG_H

#include <event-parse.h>

#include "common/mark.h"
#include "tracefs-setup/recording/packer.h"
#include "tracefs-setup/recording/parts.h"

/* A time in which some CPU's events are missing. There is none if from_ns is INT64_MAX. */
struct grtrace_backlog_hole {
	int64_t from_ns;
	int64_t to_ns;
};

/* A zeroed one has no CPUs, and stays empty. */
struct grtrace_backlog {
	struct tep_handle *tep;
	/* Only its long_size is set. */
	struct grtrace_page_layout layout;
	int cpus;
	struct grtrace_backlog_cpu *per_cpu;
	/* For each CPU. Half as much again is for what comes after a trigger. */
	int64_t room_bytes;
	/* The room that it has unless memory is short. */
	int64_t buffer_bytes;
	int64_t bytes;
	/* What is older was never traced, or has been forgotten. */
	int64_t floor_ns;
};

struct grtrace_backlog_mark {
	int64_t stamp_ns;
	/* After the prefix. */
	char text[GRTRACE_MARK_MAX];
};

/* A place among one CPU's records. */
struct grtrace_backlog_cursor {
	struct grtrace_unpacker record;
	const struct grtrace_page_layout *layout;
	const struct grtrace_backlog_page *next_page;
};

/* A backlog's records from one time to another. It has none if from_ns is after to_ns. */
struct grtrace_backlog_span {
	const struct grtrace_backlog *backlog;
	int64_t from_ns;
	int64_t to_ns;
};

typedef int (*grtrace_backlog_fn)(void *data, struct tep_record *record);

/* Close it even if this fails. */
int grtrace_backlog_open(struct grtrace_backlog *backlog, struct tracefs_instance *instance);
/* The format of one of its events; or NULL, having said why. */
struct tep_event *grtrace_backlog_format(struct grtrace_backlog *backlog, const char *system,
					 const char *event);
/* Sets its room by the memory that there is now. Returns false if that is less than the buffer. */
bool grtrace_backlog_budget(struct grtrace_backlog *backlog);
/* Moves in what the kernel has. The oldest pages make room. Returns what was lost either way. */
struct grtrace_backlog_hole grtrace_backlog_take(struct grtrace_backlog *backlog);
/* The same, but nothing makes room. Returns when its events stop short or break off; or INT64_MAX. */
int64_t grtrace_backlog_extend(struct grtrace_backlog *backlog);
void grtrace_backlog_forget(struct grtrace_backlog *backlog, int64_t before_ns);
/* The cursor is before the first record. The next call returns false after the last. */
struct grtrace_backlog_cursor grtrace_backlog_start(const struct grtrace_backlog *backlog, int cpu);
bool grtrace_backlog_next(struct grtrace_backlog_cursor *cursor);
/* Calls @fn for each record of @cpu, until it returns an error. */
int grtrace_backlog_walk(const struct grtrace_backlog *backlog, int cpu, grtrace_backlog_fn fn,
			 void *data);
/* The time around @first_ns in which no CPU lacks events. It may begin before ->floor_ns. */
struct grtrace_backlog_span grtrace_backlog_find_span(const struct grtrace_backlog *backlog,
						      int64_t first_ns);
/* About the most that saving it takes. */
int64_t grtrace_backlog_measure(const struct grtrace_backlog_span *span);
void grtrace_backlog_close(struct grtrace_backlog *backlog);

/* Writes each CPU's part with the records of both spans, and with @marks, which are sorted. */
int grtrace_backlog_save(const struct grtrace_parts *parts, const struct grtrace_backlog_span *gpu,
			 const struct grtrace_backlog_span *sched,
			 const struct grtrace_backlog_mark *marks, size_t nr_marks);

#endif
