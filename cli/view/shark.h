/* SPDX-License-Identifier: GPL-2.0 */
/* Finds KernelShark and our plugins, and runs it apart from the user's own settings. */
#ifndef GRTRACE_CLI_VIEW_SHARK_H
#define GRTRACE_CLI_VIEW_SHARK_H

#include <limits.h>

#include "cli/view/session_file.h"

struct grtrace_shark {
	char program[PATH_MAX];
	char plugin[PATH_MAX];
	/* The folder of the libtraceevent plugin, or empty where that is found unasked. */
	char event_plugins[PATH_MAX];
};

int grtrace_shark_find(struct grtrace_shark *shark);
/* Until the window is closed. It takes @session's trace from @path, and empties its rows. */
int grtrace_shark_run(const struct grtrace_shark *shark, const char *path,
		      struct grtrace_session_file *session);

#endif
