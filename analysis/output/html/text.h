/* SPDX-License-Identifier: GPL-2.0 */
/* Every text from an input reaches the page through one of these. */
#ifndef GRTRACE_OUTPUT_HTML_TEXT_H
#define GRTRACE_OUTPUT_HTML_TEXT_H

#include <stdio.h>

#include "common/log.h"

/*
 * Masks kernel addresses, and escapes as grtrace_text_escape() does. A text that does not fit ends
 * in "...". Returns @buf.
 */
char *grtrace_html_clean(char *buf, size_t size, const char *text);
/* Both clean the text, and write it for an element or for an attribute in double quotes. */
void grtrace_html_put(FILE *out, const char *text);
void grtrace_html_printf(FILE *out, const char *fmt, ...) GRTRACE_PRINTF(2, 3);
/* Writes a cleaned text, which may have tabs, as a JSON string that cannot end a script element. */
void grtrace_html_put_string(FILE *out, const char *cleaned);
/* The number of bytes that this writes. */
size_t grtrace_html_string_size(const char *cleaned);

#endif
