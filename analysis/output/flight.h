/* SPDX-License-Identifier: GPL-2.0 */
/* The words for what triggered a flight recording. All but the JSON say nothing of any other. */
#ifndef GRTRACE_OUTPUT_FLIGHT_H
#define GRTRACE_OUTPUT_FLIGHT_H

#include <stdio.h>

#include "analysis/model/source.h"

struct grtrace_sentence {
	char text[384];
};

/* Names are in it as they are, so escape it. */
struct grtrace_sentence grtrace_trigger_describe(const struct grtrace_trigger *trigger);
/* The local date and time of @time_ns. */
struct grtrace_sentence grtrace_flight_date(const struct grtrace_flight *flight, int64_t time_ns);
/* Such as "10.0s before the trigger and 1.00s after it". */
struct grtrace_sentence grtrace_flight_describe_time(const struct grtrace_flight *flight);

/* Lines to go under a title. */
void grtrace_flight_put_heading(FILE *out, const struct grtrace_quality *quality);
/* The member "flight" of an object, indented, and with a comma after it. */
void grtrace_flight_put_json(FILE *out, const struct grtrace_quality *quality);
/* The part of grtrace_report_caveats() that is about it. */
void grtrace_flight_caveats(const struct grtrace_flight *flight,
			    void (*fn)(void *data, const char *sentence), void *data);

#endif
