/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that grtrace reads, and how to tell an open file's format from its content. */
#ifndef GRTRACE_READ_FORMATS_H
#define GRTRACE_READ_FORMATS_H

#include "analysis/read/file.h"

/* Ended by NULL. If two formats accept one line, the earlier one has the file. */
extern const struct grtrace_file_format *const grtrace_file_formats[];

/* Declares "format" for the loop's body. */
#define grtrace_for_each_format()                                                          \
	for (const struct grtrace_file_format *const *row = grtrace_file_formats, *format; \
	     (format = *row); row++)

/* Whether @path, without a suffix such as ".gz", matches a format's pattern, which may be NULL. */
bool grtrace_path_matches(const char *pattern, const char *path);
/*
 * Sets the format of a file that must be an input, or says what the file is instead. If the
 * caller has set a format of text, the file's lines are left for that reader to judge.
 */
int grtrace_recognise(struct grtrace_file *file, const struct grtrace_file_format *only);
/*
 * The same for a file that a search of a folder has found. It says nothing, and tries only the
 * formats that search for the file's name. Returns whether it found one.
 */
bool grtrace_recognise_found(struct grtrace_file *file, const struct grtrace_file_format *only);
/* Whether any format searches for a file of this name. In all of these, @only may be NULL. */
bool grtrace_is_searched_for(const char *path, const struct grtrace_file_format *only);

#endif
