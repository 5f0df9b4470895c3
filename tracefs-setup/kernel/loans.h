/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Settings belong to the machine, so a capture only borrows them. A file among the claims says what
 * each was before, what was set, and for which captures; whoever comes next can then restore it,
 * however those ended. All of this is called under the claims' lock.
 */
#ifndef GRTRACE_SETUP_KERNEL_LOANS_H
#define GRTRACE_SETUP_KERNEL_LOANS_H

#include "common/settings.h"

/*
 * Sets the @values that are not NULL for the capture @name: all, or none. It refuses to change what
 * another recording gets.
 */
int grtrace_loans_take(const char *name, const char *const values[GRTRACE_NR_KEYS]);
/* Changes one that @name has borrowed, whoever has begun to record since. */
int grtrace_loans_amend(const char *name, enum grtrace_key key, const char *value);
/*
 * The level is the module's, and so everyone's. A capture that needs less just leaves events off.
 * One that needs more raises it, until the last of our captures ends.
 */
int grtrace_loans_raise_level(int level);
/* Restores those, and the level, whose captures have ended, unless someone has changed them since. */
void grtrace_loans_return(void);
/* The @values that are not NULL were set for good, so nothing restores those settings. */
void grtrace_loans_cancel(const char *const values[GRTRACE_NR_KEYS]);
/* Sets the flag of each that will be restored. */
void grtrace_loans_list(bool lent[GRTRACE_NR_KEYS]);

#endif
