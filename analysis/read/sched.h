/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU scheduler's events. */
#ifndef GRTRACE_READ_SCHED_H
#define GRTRACE_READ_SCHED_H

#include "analysis/read/event.h"

/* The thread that the record switches to, wakes or migrates; else GRTRACE_UNKNOWN. It is slow. */
int64_t grtrace_sched_target(const struct grtrace_event *event);

#endif
