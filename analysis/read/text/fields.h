/* SPDX-License-Identifier: GPL-2.0 */
/* The key=value text of grtrace's own events. */
#ifndef GRTRACE_READ_TEXT_FIELDS_H
#define GRTRACE_READ_TEXT_FIELDS_H

#include "analysis/read/event.h"

/*
 * Our trace-cmd plugin prints a rounded summary, this mark, and every field exactly. In the names
 * among those fields it writes control characters, '\' and '|' as \xNN.
 */
#define GRTRACE_PLUGIN_MARK " | raw:"

/* Returns the exact fields in @text, which it may change. */
char *grtrace_fields_find_exact(char *text);
/* Fills in @event, whose type is set. Returns false if @text is damaged. It cuts @text up. */
bool grtrace_fields_parse(char *text, struct grtrace_event *event);

#endif
