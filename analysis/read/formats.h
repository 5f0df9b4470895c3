/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_READ_FORMATS_H
#define GRTRACE_READ_FORMATS_H

#include "analysis/read/file.h"

/* Ended by NULL. If two formats accept one line, the earlier one has the file. */
extern const struct grtrace_file_format *const grtrace_file_formats[];

/* Declares "format" for the loop's body. */
#define grtrace_for_each_format()                                                          \
	for (const struct grtrace_file_format *const *row = grtrace_file_formats, *format; \
	     (format = *row); row++)

#endif
