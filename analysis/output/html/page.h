/* SPDX-License-Identifier: GPL-2.0 */
/* The report as one self-contained web page. */
#ifndef GRTRACE_OUTPUT_HTML_PAGE_H
#define GRTRACE_OUTPUT_HTML_PAGE_H

#include <stdio.h>

#include "analysis/session/session.h"

/*
 * The parts of a session that the page wants, for inputs of that size in all. The jobs of a
 * long trace are not held in memory, and its page then does not tell who delayed whom.
 */
unsigned int grtrace_page_parts(int64_t trace_bytes);
/* Loads those parts. */
int grtrace_page_load(struct grtrace_session *session);
/* With @in_folder, the input is the current folder, and the page will be in it. */
int grtrace_page_write(FILE *out, struct grtrace_session *session, bool in_folder);

#endif
