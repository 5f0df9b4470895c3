/* SPDX-License-Identifier: GPL-2.0 */
/* What a flight recording lacks of the time around its triggers. */
#ifndef GRTRACE_SESSION_CAVEATS_FLIGHT_H
#define GRTRACE_SESSION_CAVEATS_FLIGHT_H

#include "analysis/model/live/flight.h"

void grtrace_flight_caveats(const struct grtrace_flight *flight,
			    void (*fn)(void *data, const char *sentence), void *data);

#endif
