/* SPDX-License-Identifier: GPL-2.0 */
/* The settings on command lines: as the operands of config, and as options of record and start. */
#ifndef GRTRACE_CLI_OPTIONS_SETTINGS_H
#define GRTRACE_CLI_OPTIONS_SETTINGS_H

#include "common/settings.h"

/* These exit if what they are given is bad. */

/* For the first @len bytes of @name. */
enum grtrace_key grtrace_settings_parse_key(const char *name, size_t len);
/* @shown is the setting's name as the user wrote it. */
void grtrace_settings_take(const char *values[GRTRACE_NR_KEYS], enum grtrace_key key,
			   const char *shown, const char *value);
/* For a command that is about to exit. */
void grtrace_settings_refuse_self(const char *const values[GRTRACE_NR_KEYS]);
/* Takes the option at optind and moves on, if it is a setting; and returns whether it was. */
bool grtrace_settings_option(const char *values[GRTRACE_NR_KEYS], int argc, char **argv);

/* The end of a command's help, with the settings as options or as keys. */
void grtrace_settings_help_options(void);
void grtrace_settings_help_keys(void);

#endif
