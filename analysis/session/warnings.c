// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/warnings.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/array.h"

void grtrace_warnings_add(struct grtrace_warnings *warnings, const char *fmt, ...)
{
	char **slot = grtrace_array_add(warnings->sentences, warnings->count);
	va_list args;

	va_start(args, fmt);
	if (slot && vasprintf(slot, fmt, args) < 0)
		warnings->count--;
	va_end(args);
}

void grtrace_warnings_add_sentence(void *warnings, const char *sentence)
{
	grtrace_warnings_add(warnings, "%s", sentence);
}

static void free_taken(struct grtrace_warnings *warnings)
{
	for (char **sentence = warnings->taken; sentence && *sentence; sentence++)
		free(*sentence);
	free(warnings->taken);
	warnings->taken = NULL;
}

const char *const *grtrace_warnings_take(struct grtrace_warnings *warnings)
{
	static const char *const none[] = { NULL };

	free_taken(warnings);
	if (!grtrace_array_add(warnings->sentences, warnings->count))
		return none;
	*warnings = (struct grtrace_warnings){ .taken = warnings->sentences };
	return (const char *const *)warnings->taken;
}

void grtrace_warnings_free(struct grtrace_warnings *warnings)
{
	free_taken(warnings);
	for (size_t i = 0; i < warnings->count; i++)
		free(warnings->sentences[i]);
	free(warnings->sentences);
}
