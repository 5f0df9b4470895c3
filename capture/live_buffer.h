/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the buffer of 'grtrace start', or of a flight recorder, and leaves it as it is. */
#ifndef GRTRACE_CAPTURE_LIVE_BUFFER_H
#define GRTRACE_CAPTURE_LIVE_BUFFER_H

#include "analysis/read/event.h"

int grtrace_live_buffer_read(grtrace_event_fn fn, void *data);

#endif
