/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the input files that a path stands for, and recognises the format of each. */
#ifndef GRTRACE_READ_FILES_H
#define GRTRACE_READ_FILES_H

#include "analysis/read/file.h"

/* All zeros is a valid start. */
struct grtrace_files {
	struct grtrace_file **files;
	size_t count;

	/* The same files, as a tree for tsearch(). */
	void *by_inode;
	struct stat *archives;
	size_t nr_archives;
};

/*
 * Adds the file at @path, or what a folder or an archive holds. A file is added once, however it
 * is reached. With a @format_name of NULL, files are recognised by their content; otherwise only
 * that format is taken. Warnings go to sink->warn, and @sink may be NULL.
 */
int grtrace_files_add(struct grtrace_files *files, const char *path, const char *format_name,
		      const struct grtrace_sink *sink);
/* Whether the file that @st describes is one of the inputs, or a part of one. */
bool grtrace_files_hold(const struct grtrace_files *files, const struct stat *st);
void grtrace_files_free(struct grtrace_files *files);

/* For a caller with no session: reads the trace at @path, which may be in a result folder. */
int grtrace_read_trace(const char *path, grtrace_event_fn fn, void *data);

#endif
