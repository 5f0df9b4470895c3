/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the buffer of 'grtrace start', or of a flight recorder, and leaves it as it is. */
#ifndef GRTRACE_CAPTURE_LIVE_BUFFER_H
#define GRTRACE_CAPTURE_LIVE_BUFFER_H

#include "analysis/read/event.h"

/* After a call with @keep, later calls give the same events again, from a temporary file. */
int grtrace_live_buffer_read(bool keep, grtrace_event_fn fn, void *data);

#endif
