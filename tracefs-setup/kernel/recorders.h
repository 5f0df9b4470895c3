/* SPDX-License-Identifier: GPL-2.0 */
/* Who is recording grtrace's events: our captures, and other users of tracefs. perf is not seen. */
#ifndef GRTRACE_SETUP_KERNEL_RECORDERS_H
#define GRTRACE_SETUP_KERNEL_RECORDERS_H

#include <limits.h>
#include <stdbool.h>

#define GRTRACE_RECORDER_MAX (NAME_MAX + 128)

/*
 * Names one, other than the capture @except, whose own events must not be enabled yet. Call it
 * under the state lock, after grtrace_mount_use().
 */
bool grtrace_recorders_find(const char *except, char phrase[GRTRACE_RECORDER_MAX]);

#endif
