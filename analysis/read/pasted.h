/* SPDX-License-Identifier: GPL-2.0 */
/* What terminals and web pages add to a line. These work in place, and return its new length. */
#ifndef GRTRACE_READ_PASTED_H
#define GRTRACE_READ_PASTED_H

#include <stddef.h>

/* Takes out colour codes, also mangled ones, and replaces no-break spaces. */
size_t grtrace_pasted_clean(char *line, size_t len);
/* Where a process's name may look like a colour code: only a line that grep coloured loses them. */
size_t grtrace_pasted_clean_gently(char *line, size_t len);

#endif
