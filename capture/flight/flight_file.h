/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a flight recorder's files from its backlog. */
#ifndef GRTRACE_CAPTURE_FLIGHT_FLIGHT_FILE_H
#define GRTRACE_CAPTURE_FLIGHT_FLIGHT_FILE_H

#include "capture/flight/recorder.h"

/* Fails if no file could be written now. Leaves nothing behind. */
int grtrace_flight_file_rehearse(const struct grtrace_flight_recorder *recorder);
/*
 * Names the triggers, whether or not the file can be written, and counts it in @recorder.
 * If the file must be cut down, it keeps the time around @opened_ns.
 */
int grtrace_flight_file_write(struct grtrace_flight_recorder *recorder,
			      struct grtrace_flight *incident, int64_t opened_ns);

#endif
