/* SPDX-License-Identifier: GPL-2.0 */
/* Finds KernelShark and our plugins, and runs it apart from the user's own settings. */
#ifndef GRTRACE_SHARK_VIEW_LAUNCH_H
#define GRTRACE_SHARK_VIEW_LAUNCH_H

#include <limits.h>

#include "plugins/kernelshark/view/session_file.h"

struct grtrace_shark {
	char program[PATH_MAX];
	char plugin[PATH_MAX];
	/* The folder of the libtraceevent plugin, or empty where that is found unasked. */
	char event_plugins[PATH_MAX];
};

int grtrace_shark_find(struct grtrace_shark *shark);
/* Until the window is closed. It finds @session's trace and index from @path, and frees its rows. */
int grtrace_shark_run(const struct grtrace_shark *shark, const char *path,
		      const struct grtrace_session_file *session);

#endif
