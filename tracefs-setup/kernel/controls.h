/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core's statistics and settings (docs/controls.md). Statistics come from its read-only files
 * in debugfs, and settings go through its config parameter, so both work under lockdown. Split
 * their lines with common/words.h. Nothing here loads a module.
 */
#ifndef GRTRACE_SETUP_KERNEL_CONTROLS_H
#define GRTRACE_SETUP_KERNEL_CONTROLS_H

#include <stdio.h>

#include "common/settings.h"

/* Room for all the settings as text. A write must be shorter too. */
#define GRTRACE_SETTINGS_MAX 4096

/* 0 if we are root, and the core is loaded and has settings; or else it says why not. */
int grtrace_controls_check(void);

/*
 * Opens a file such as "rings" for reading; or returns NULL with errno set, having said why. An
 * open file keeps the core from being unloaded.
 */
FILE *grtrace_controls_open(const char *name);
/* All of such a file, for the caller to free; or NULL, as above. */
char *grtrace_controls_read(const char *name);

/* Says that the loaded core lacks @what, a file or a setting, and what to do. Returns -EPROTO. */
int grtrace_fail_older(const char *what);

/* The rest return 0 or a negative errno, and say nothing. */

/* Every setting, as key=value words. */
int grtrace_settings_read(char text[GRTRACE_SETTINGS_MAX]);
/* All of the key=value words, or with -EINVAL none. "" just makes the core write its counts. */
int grtrace_settings_write(const char *words);

/* It may not move. */
struct grtrace_values {
	/* NULL for one that the core lacks, and for all after a failure. */
	const char *of[GRTRACE_NR_KEYS];
	char text[GRTRACE_SETTINGS_MAX];
};

int grtrace_values_read(struct grtrace_values *values);
/* Makes key=value words of those that are not NULL. */
int grtrace_values_join(const char *const values[GRTRACE_NR_KEYS],
			char words[GRTRACE_SETTINGS_MAX]);
/* Writes those, if there are any. Unlike the rest, it says why it failed. */
int grtrace_values_write(const char *const values[GRTRACE_NR_KEYS]);

#endif
