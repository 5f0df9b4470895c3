/* SPDX-License-Identifier: GPL-2.0 */
/* Formats that are known by their first bytes. @head is those bytes, terminated. */
#ifndef GRTRACE_READ_UNREADABLE_H
#define GRTRACE_READ_UNREADABLE_H

#include <stdbool.h>
#include <stddef.h>

#define GRTRACE_MAGIC_MAX 7
#define GRTRACE_DAT_MAGIC "\x17\x08\x44"

bool grtrace_is_dat(const char *head);
bool grtrace_is_utf32(const char *head, size_t len);
/* For a format that is neither a trace.dat nor text: what it is, and the remedy. Else NULL. */
const char *grtrace_unreadable(const char *head, size_t len);
/* Fails with those words. */
int grtrace_refuse_unreadable(const char *name, const char *head);

#endif
