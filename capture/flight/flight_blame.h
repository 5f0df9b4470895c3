/* SPDX-License-Identifier: GPL-2.0 */
/* The job that triggers a flight recorder is often only the victim. */
#ifndef GRTRACE_CAPTURE_FLIGHT_FLIGHT_BLAME_H
#define GRTRACE_CAPTURE_FLIGHT_FLIGHT_BLAME_H

#include "analysis/model/live/flight.h"

/* Says why a slow or hung job or a late frame took so long, as explain would, if @path has it. */
void grtrace_flight_blame(char *path, const struct grtrace_trigger *trigger);

#endif
