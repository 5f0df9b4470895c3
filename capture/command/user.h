/* SPDX-License-Identifier: GPL-2.0 */
/* The user as whom a command runs. */
#ifndef GRTRACE_CAPTURE_COMMAND_USER_H
#define GRTRACE_CAPTURE_COMMAND_USER_H

#include <pwd.h>

/* The user who called sudo, or NULL. */
const struct passwd *grtrace_sudo_caller(void);
/* Takes on @user's ids and environment for good. Returns 0, or nonzero and errno. */
int grtrace_become(const struct passwd *user);

#endif
