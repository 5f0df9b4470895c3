/* SPDX-License-Identifier: GPL-2.0 */
/* All that 'grtrace view' does. */
#ifndef GRTRACE_SHARK_VIEW_VIEW_H
#define GRTRACE_SHARK_VIEW_VIEW_H

#include "analysis/query/explain/explanation.h"

/*
 * @session has its inputs and its selection, and is not loaded. It is freed before the window
 * opens. If @job has a text, the window opens around that job. Returns when the window is closed.
 */
int grtrace_view_show(struct grtrace_session *session, const struct grtrace_job_name *job);

#endif
