/* SPDX-License-Identifier: GPL-2.0 */
/* A message that is put together from parts. What does not fit is left off. */
#ifndef GRTRACE_COMMON_SENTENCE_H
#define GRTRACE_COMMON_SENTENCE_H

#include <string.h>

#include "common/log.h"

struct grtrace_sentence {
	char text[384];
};

GRTRACE_PRINTF(2, 3)
void grtrace_sentence_add(struct grtrace_sentence *sentence, const char *fmt, ...);

/* The same for a caller's buffer, which has room from @at up to @end. */
struct grtrace_appender {
	char *at;
	char *end;
};

GRTRACE_PRINTF(2, 3) void grtrace_append(struct grtrace_appender *text, const char *fmt, ...);

static inline void grtrace_append_text(struct grtrace_appender *text, const char *more)
{
	size_t len = strlen(more), room = text->end - text->at - 1;

	text->at = mempcpy(text->at, more, len < room ? len : room);
	*text->at = '\0';
}

#endif
