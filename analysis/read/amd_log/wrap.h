/* SPDX-License-Identifier: GPL-2.0 */
/* Log lines inside JSON, as Docker's json-file driver and 'journalctl -o json' write them. */
#ifndef GRTRACE_READ_AMD_LOG_WRAP_H
#define GRTRACE_READ_AMD_LOG_WRAP_H

#include <stddef.h>

/* Replaces such a line with the complete lines that it carries. Returns the new length. */
size_t grtrace_log_unwrap_json(char *line, size_t len);

#endif
