/* SPDX-License-Identifier: GPL-2.0 */
/* The flight recorder: waits for triggers, and has a file written for each incident. */
#ifndef GRTRACE_CAPTURE_FLIGHT_FLIGHT_H
#define GRTRACE_CAPTURE_FLIGHT_FLIGHT_H

#include "capture/flight/recorder.h"

/* Opens the capture and sets the triggers. Close it even if this fails. */
int grtrace_flight_open(struct grtrace_flight_recorder *recorder);
/* Waits at most @timeout_ms, or until @wake_fd can be read, and does what is due. Check ->done. */
void grtrace_flight_pump(struct grtrace_flight_recorder *recorder, int wake_fd, int64_t timeout_ms);
/* Writes the last --keep to a file now. An incident that is open still gets its own. */
void grtrace_flight_dump(struct grtrace_flight_recorder *recorder);
/* Reads the last triggers, writes the file of an open incident, and prints a summary. */
void grtrace_flight_finish(struct grtrace_flight_recorder *recorder);
/* Removes the capture too. */
int grtrace_flight_close(struct grtrace_flight_recorder *recorder);

#endif
