/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the format of an open file from its content. */
#ifndef GRTRACE_READ_RECOGNISE_H
#define GRTRACE_READ_RECOGNISE_H

#include "analysis/read/file.h"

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
