/* SPDX-License-Identifier: GPL-2.0 */
/* The whole terminal, for a command that redraws it. */
#ifndef GRTRACE_CLI_CONTROL_SCREEN_H
#define GRTRACE_CLI_CONTROL_SCREEN_H

#include <stdbool.h>

#define GRTRACE_NO_KEY (-1)

/*
 * False if standard input and output are not a terminal that can do it. Messages on standard error
 * are held back until it is closed.
 */
bool grtrace_screen_open(void);
void grtrace_screen_close(void);
/* The room for text, which is above the footer. */
void grtrace_screen_size(int *width, int *height);
/* @text is UTF-8 with no control character but newlines. What does not fit is cut off. */
void grtrace_screen_draw(const char *text, const char *footer);
/* Does not wait. A change of size counts as a key. */
int grtrace_screen_key(void);

#endif
