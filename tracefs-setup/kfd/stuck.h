/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_SETUP_KFD_STUCK_H
#define GRTRACE_SETUP_KFD_STUCK_H

#include <stdbool.h>

/*
 * Whether a thread of a process that is listed in @folder, by pid, stays in an uninterruptible
 * sleep. If one seems to, this takes half a second.
 */
bool grtrace_threads_stuck(const char *folder);

#endif
