// SPDX-License-Identifier: GPL-2.0
#include "capture/command/user.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const struct passwd *grtrace_sudo_caller(void)
{
	const char *caller = getenv("SUDO_UID");

	return caller ? getpwuid(strtoul(caller, NULL, 10)) : NULL;
}

int grtrace_become(const struct passwd *user)
{
	char runtime[64];

	if (initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) || setuid(user->pw_uid))
		return -1;
	/* sudo drops this, and Wayland and sound need it. */
	snprintf(runtime, sizeof(runtime), "/run/user/%u", user->pw_uid);
	if (!access(runtime, W_OK))
		setenv("XDG_RUNTIME_DIR", runtime, 1);
	return setenv("HOME", user->pw_dir, 1) || setenv("USER", user->pw_name, 1) ||
	       setenv("LOGNAME", user->pw_name, 1);
}
