/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording grows in a folder of parts beside its output: each CPU's raw pages, and copies of
 * the tracefs files that describe them. trace-cmd then makes the trace.dat from those alone, so it
 * can also do that for a run that was killed or found the disk full.
 */
#ifndef GRTRACE_SETUP_RECORDING_PARTS_H
#define GRTRACE_SETUP_RECORDING_PARTS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/private.h"
#include "tracefs-setup/capture.h"

#define GRTRACE_PART_CPU "cpu%d"

struct grtrace_parts {
	/* From the root, for messages and notes. */
	char path[PATH_MAX];
	int fd;
	int parent_fd;
	char name[NAME_MAX + 1];
	/* Another run left them, so no file that is there now may be lost to them. */
	bool is_recovered;
};

/* One of a series: trace.dat, trace-2.dat and so on. */
struct grtrace_new_file {
	const char *first_name;
	/* The last one's, or 0. It goes on to the next whose name is free. */
	int number;
	char name[PATH_MAX];
};

/* Fails unless @output can be replaced by a file, and trace-cmd is installed. */
int grtrace_parts_check_output(const char *output);
/* Only the second check. */
int grtrace_parts_check_writer(void);
bool grtrace_have_trace_cmd(void);

/* Makes an empty folder, that only we can enter, beside @output. */
int grtrace_parts_create(struct grtrace_parts *parts, const char *output);
/* Takes over those that another run left, to make @output of them. That may be NULL. */
int grtrace_parts_open(struct grtrace_parts *parts, const char *path, const char *output);
/* The file that they were recorded for, beside them. */
void grtrace_parts_name_output(const struct grtrace_parts *parts, char output[PATH_MAX]);
/* Copies the formats now, as they go with their modules. Returns their size or a negative errno. */
int64_t grtrace_parts_describe(struct grtrace_parts *parts, const struct grtrace_capture *capture);
/* Copies the formats of events that were enabled since, whose SYSTEM/EVENT begins with @prefix. */
void grtrace_parts_add_formats(const struct grtrace_parts *parts,
			       const struct grtrace_capture *capture, const char *prefix);
/* How many more bytes of pages may be saved. */
int64_t grtrace_parts_room(const struct grtrace_parts *parts, int64_t saved_bytes,
			   int64_t header_bytes);
/* Takes in the names of the processes that have run since. */
void grtrace_parts_update_names(struct grtrace_parts *parts);
/* Writes @output. An earlier file becomes @output.old. */
int grtrace_parts_assemble(const struct grtrace_parts *parts, const char *output,
			   struct grtrace_recipient recipient);
/* The same, but it replaces and moves nothing, and is on the disk when this returns. */
int grtrace_parts_assemble_new(const struct grtrace_parts *parts, struct grtrace_new_file *file,
			       struct grtrace_recipient recipient);
void grtrace_parts_close(struct grtrace_parts *parts, bool remove);

#endif
