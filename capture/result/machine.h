/* SPDX-License-Identifier: GPL-2.0 */
/* The head of machine.txt: what was run, and on what. */
#ifndef GRTRACE_CAPTURE_RESULT_MACHINE_H
#define GRTRACE_CAPTURE_RESULT_MACHINE_H

/* Prints to standard output. Both lists end with NULL, and @command may be NULL. */
void grtrace_machine_describe(char *const *command, char *const *options);

#endif
