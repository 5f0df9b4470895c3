// SPDX-License-Identifier: GPL-2.0
#include "common/sentence.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void grtrace_sentence_add(struct grtrace_sentence *sentence, const char *fmt, ...)
{
	size_t used = strlen(sentence->text);
	va_list args;

	va_start(args, fmt);
	vsnprintf(sentence->text + used, sizeof(sentence->text) - used, fmt, args);
	va_end(args);
}

void grtrace_append(struct grtrace_appender *text, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(text->at, text->end - text->at, fmt, args);
	va_end(args);
	text->at += strlen(text->at);
}
