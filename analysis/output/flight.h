/* SPDX-License-Identifier: GPL-2.0 */
/* A flight recording's triggers in a report. Only the JSON says anything of other recordings. */
#ifndef GRTRACE_OUTPUT_FLIGHT_H
#define GRTRACE_OUTPUT_FLIGHT_H

#include <stdio.h>

#include "analysis/model/live/trigger_text.h"
#include "analysis/model/source.h"
#include "common/json.h"

/* The local date and time of @time_ns, which is on CLOCK_MONOTONIC. */
struct grtrace_sentence grtrace_flight_date(int64_t time_ns, int64_t wall_offset_ns);

/* Lines to go under a title. */
void grtrace_flight_put_heading(FILE *out, const struct grtrace_quality *quality);
/* The member "flight" of the open object. */
void grtrace_flight_put_json(struct grtrace_json *json, const struct grtrace_quality *quality);

#endif
