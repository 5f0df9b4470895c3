/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Merges the scheduler's events into each CPU's other events, so that the trace.dat has one buffer.
 * Where scheduler events are missing it gets marks, and no page is flagged as having lost events.
 */
#ifndef GRTRACE_SETUP_RECORDING_SCHED_MERGE_H
#define GRTRACE_SETUP_RECORDING_SCHED_MERGE_H

#include "tracefs-setup/recording/parts.h"

bool grtrace_sched_merge_is_due(const struct grtrace_parts *parts);
/* Writes a part for each of @cpus into @dir_fd. Returns 0 or a negative errno, and says nothing. */
int grtrace_sched_merge(const struct grtrace_parts *parts, int cpus, int dir_fd);

#endif
