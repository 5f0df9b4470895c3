/* SPDX-License-Identifier: GPL-2.0 */
/* Lines in fixed columns, built in memory, for outputs that have millions of them. */
#ifndef GRTRACE_COMMON_LINE_H
#define GRTRACE_COMMON_LINE_H

#include <stdio.h>

#include "common/digits.h"

/* Both pad the text between @from and @end with blanks, and return its new end. */
static inline char *grtrace_line_left(const char *from, char *end, int width)
{
	while (end < from + width)
		*end++ = ' ';
	return end;
}

static inline char *grtrace_line_right(char *from, char *end, int width)
{
	long blanks = width - (end - from);

	if (blanks <= 0)
		return end;
	memmove(from + blanks, from, end - from);
	memset(from, ' ', blanks);
	return from + width;
}

/*
 * Gives @out a large buffer and no lock, until it is closed. Only one stream can have the buffer at
 * a time.
 */
void grtrace_line_stream_prepare(FILE *out);

#endif
