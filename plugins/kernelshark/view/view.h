/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace view' does. */
#ifndef GRTRACE_SHARK_VIEW_VIEW_H
#define GRTRACE_SHARK_VIEW_VIEW_H

#include "analysis/session/session.h"

struct grtrace_view_request {
	/* It has its inputs and its selection, and is not loaded. */
	struct grtrace_session session;
	/* If this is not NULL, it gives the time to open on, once the session is loaded. */
	int (*focus)(const struct grtrace_view_request *request, struct grtrace_interval *time);
};

/* Returns when the window is closed. The session is freed before the window opens. */
int grtrace_view_show(struct grtrace_view_request *request);

#endif
