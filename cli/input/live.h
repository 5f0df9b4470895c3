/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_CLI_INPUT_LIVE_H
#define GRTRACE_CLI_INPUT_LIVE_H

#include "analysis/read/event.h"

/* Reads the buffer of 'grtrace start', without consuming it. */
int grtrace_live_read(grtrace_event_fn fn, void *data);
/* As grtrace_read_jobs(), where no @path means that buffer. */
int grtrace_read_jobs_or_live(const char *path, grtrace_event_fn fn, void *data);

#endif
