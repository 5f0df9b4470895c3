/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a command that looks at the same inputs as a session, for a user to paste into a shell. */
#ifndef GRTRACE_QUERY_FINDINGS_COMMAND_H
#define GRTRACE_QUERY_FINDINGS_COMMAND_H

#include <stdio.h>

#include "analysis/session/session.h"

enum grtrace_command_scope {
	/* With the session's selection, for a command that shows the trace's clock. */
	GRTRACE_COMMAND_SELECTED,
	/* The same for one that shows CLOCK_MONOTONIC. */
	GRTRACE_COMMAND_MONOTONIC,
	GRTRACE_COMMAND_ENTIRE,
};

/* @words follow "grtrace", and need no quotes. Returns a text to free; or NULL, having said why. */
char *grtrace_command_make(const struct grtrace_session *session, const char *words,
			   enum grtrace_command_scope scope);
/* Prints such a command on a line of its own, as a hint. Returns 0 or -ENOMEM. */
__attribute__((format(printf, 4, 5))) int grtrace_command_suggest(
	FILE *out, const struct grtrace_session *session, enum grtrace_command_scope scope,
	const char *words, ...);

#endif
