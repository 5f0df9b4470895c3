/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's settings apply to the whole machine, so a capture overrides them only while it runs.
 * A file in the state folder records each setting's old value, its new value and the captures that
 * need it. The next run can therefore restore the setting even if those captures were killed.
 * Hold the state lock to call these functions.
 */
#ifndef GRTRACE_SETUP_KERNEL_OVERRIDES_H
#define GRTRACE_SETUP_KERNEL_OVERRIDES_H

#include "common/settings.h"

/*
 * Sets the @values that are not NULL for the capture @name: all, or none. It refuses to change what
 * another recording gets.
 */
int grtrace_overrides_set(const char *name, const char *const values[GRTRACE_NR_KEYS]);
/* Updates this capture's override, even if other captures are running. */
int grtrace_overrides_update(const char *name, enum grtrace_key key, const char *value);
/*
 * All tracers share the module's level. A capture that needs a lower level leaves events off.
 * A capture that needs a higher level raises it, until the last of our captures ends.
 */
int grtrace_overrides_raise_level(int level);
/* Undoes the overrides of captures that have ended. A value that was changed since is kept. */
void grtrace_overrides_restore(void);
/* Forgets the overrides of the @values that are not NULL, because the user has now set them. */
void grtrace_overrides_cancel(const char *const values[GRTRACE_NR_KEYS]);
/* Sets the flag of each setting that will be restored. */
void grtrace_overrides_list(bool overridden[GRTRACE_NR_KEYS]);

#endif
