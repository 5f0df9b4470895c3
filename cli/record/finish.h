/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_CLI_RECORD_FINISH_H
#define GRTRACE_CLI_RECORD_FINISH_H

#include <sys/types.h>

#include "tracefs-setup/recording/parts.h"

/*
 * Makes @output from the parts, reads it back, and says what is in it and what was lost.
 * Closes the parts, and removes them only if all that worked.
 */
int grtrace_write_recording(struct grtrace_parts *parts, const char *output,
			    struct grtrace_recipient recipient);
/* All of that but the making, whose result is @err. */
int grtrace_check_recording(struct grtrace_parts *parts, const char *output, int err);

#endif
