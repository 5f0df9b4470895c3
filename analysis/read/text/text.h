/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_READ_TEXT_TEXT_H
#define GRTRACE_READ_TEXT_TEXT_H

#include <stdio.h>

#include "analysis/read/event.h"

/*
 * Reads a live buffer's trace file, which is in time order. Stops at the first record stamped after
 * @until_ns, since a buffer that is being written may have no end.
 */
int grtrace_read_text(FILE *in, const char *name, int64_t until_ns, grtrace_event_fn fn,
		      void *data);

#endif
