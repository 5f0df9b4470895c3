/* SPDX-License-Identifier: GPL-2.0 */
/* The words for what triggered a flight recording. All but the JSON say nothing of any other. */
#ifndef GRTRACE_OUTPUT_FLIGHT_H
#define GRTRACE_OUTPUT_FLIGHT_H

#include <stdio.h>

#include "analysis/model/source.h"
#include "analysis/output/sentence.h"
#include "common/json.h"

/* Names are in these as they are, so escape them. The first says only whom it is about. */
struct grtrace_sentence grtrace_trigger_name(const struct grtrace_trigger *trigger);
struct grtrace_sentence grtrace_trigger_describe(const struct grtrace_trigger *trigger);
/* The local date and time of @time_ns, which is on CLOCK_MONOTONIC. */
struct grtrace_sentence grtrace_flight_date(int64_t time_ns, int64_t wall_offset_ns);

/* Lines to go under a title. */
void grtrace_flight_put_heading(FILE *out, const struct grtrace_quality *quality);
/* The member "flight" of the open object. */
void grtrace_flight_put_json(struct grtrace_json *json, const struct grtrace_quality *quality);
/* The part of grtrace_report_caveats() that is about it. */
void grtrace_flight_caveats(const struct grtrace_flight *flight,
			    void (*fn)(void *data, const char *sentence), void *data);

#endif
