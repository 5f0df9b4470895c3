/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences that are collected while inputs are read, and shown with the result. */
#ifndef GRTRACE_SESSION_WARNINGS_H
#define GRTRACE_SESSION_WARNINGS_H

#include <stddef.h>

#include "common/log.h"

/* All zeros is a valid start. */
struct grtrace_warnings {
	char **sentences;
	size_t count;
	/* What grtrace_warnings_take() returned last. */
	char **taken;
};

void grtrace_warnings_add(struct grtrace_warnings *warnings, const char *fmt, ...)
	GRTRACE_PRINTF(2, 3);
/* The same, as a callback. */
void grtrace_warnings_add_sentence(void *warnings, const char *sentence);
/* Empties the collection into a list that is ended by NULL, and lasts until the next call. */
const char *const *grtrace_warnings_take(struct grtrace_warnings *warnings);
void grtrace_warnings_free(struct grtrace_warnings *warnings);

#endif
