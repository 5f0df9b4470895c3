/* SPDX-License-Identifier: GPL-2.0 */
/* Command lines for saving. Environments hold tokens and passwords, so their values are left out. */
#ifndef GRTRACE_CAPTURE_RESULT_REDACT_H
#define GRTRACE_CAPTURE_RESULT_REDACT_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Prints @words as one line, quoted for a shell. The value of any variable of this process or of an
 * ancestor is replaced by ${NAME}. With @cut_assignments, so is all after a word's first '=' by
 * "...": a word may be a script, in which only a shell could tell where the value ends.
 */
int grtrace_redact_put(FILE *out, char *const *words, bool cut_assignments);

#endif
