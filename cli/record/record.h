/* SPDX-License-Identifier: GPL-2.0 */
/* 'grtrace record', for another command. */
#ifndef GRTRACE_CLI_RECORD_RECORD_H
#define GRTRACE_CLI_RECORD_RECORD_H

#include <pwd.h>

#include "tracefs-setup/config.h"

/* @command and @user may be NULL. Returns the exit status, which is the command's if that failed. */
int grtrace_record_into(const char *output, const struct grtrace_config *config,
			int64_t duration_ns, char **command, const struct passwd *user);

#endif
