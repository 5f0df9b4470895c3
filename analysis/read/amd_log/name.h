/* SPDX-License-Identifier: GPL-2.0 */
/* The pid that the runtime appends to the name of its log. */
#ifndef GRTRACE_READ_AMD_LOG_NAME_H
#define GRTRACE_READ_AMD_LOG_NAME_H

#include <stdint.h>

/* GRTRACE_UNKNOWN if the name has none, or has a number that is more likely something else. */
int64_t grtrace_log_pid_of_path(const char *path);

#endif
