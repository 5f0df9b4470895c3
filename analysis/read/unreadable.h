/* SPDX-License-Identifier: GPL-2.0 */
/* Files that people give grtrace by mistake, recognised by their first bytes. */
#ifndef GRTRACE_READ_UNREADABLE_H
#define GRTRACE_READ_UNREADABLE_H

#include <stddef.h>

/* Returns what the file is and what to do, or NULL. @head has a NUL after its @len bytes. */
const char *grtrace_unreadable(const char *head, size_t len);
/* The same on weaker signs, for a file in which no reader finds a line of its own. */
const char *grtrace_unreadable_guess(const char *head, size_t len);

#endif
