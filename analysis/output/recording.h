/* SPDX-License-Identifier: GPL-2.0 */
/* What a report says of how its recording was made: a flight recorder's triggers, and thinning. */
#ifndef GRTRACE_OUTPUT_RECORDING_H
#define GRTRACE_OUTPUT_RECORDING_H

#include <stdio.h>

#include "analysis/model/live/trigger_text.h"
#include "analysis/model/source.h"
#include "common/json.h"

/* The local date and time of @time_ns, which is on CLOCK_MONOTONIC. */
struct grtrace_sentence grtrace_flight_date(int64_t time_ns, int64_t wall_offset_ns);

/* Lines to go under a title, if it is a flight recording, or if jobs were left out. */
void grtrace_flight_put_heading(FILE *out, const struct grtrace_quality *quality);
void grtrace_thinning_put_heading(FILE *out, const struct grtrace_thinning *thinning);
/* The members "flight" and "thinning" of the open object. */
void grtrace_flight_put_json(struct grtrace_json *json, const struct grtrace_quality *quality);
void grtrace_thinning_put_json(struct grtrace_json *json, const struct grtrace_thinning *thinning);

#endif
