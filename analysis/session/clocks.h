/* SPDX-License-Identifier: GPL-2.0 */
/* Places a trace's events on CLOCK_MONOTONIC, and warns where the inputs' clocks may disagree. */
#ifndef GRTRACE_SESSION_CLOCKS_H
#define GRTRACE_SESSION_CLOCKS_H

#include "analysis/session/inputs.h"

#define GRTRACE_NO_BOOT_OFFSET \
	"no input tells how far rocprof's boot clock is ahead of CLOCK_MONOTONIC, so its times are not moved, and no kernel's evicted time is given; record with gpu-ftrace, or use --clock-offset rocprof=NS, with 0 if the machine was never suspended"

/* Finds the time that a trace covers, during its first reading. */
struct grtrace_trace_times {
	const struct grtrace_inputs *inputs;
	struct grtrace_input *trace;
	/* Of each source's records that carry no time of their own. */
	struct grtrace_interval stamps[GRTRACE_NR_SOURCES];
};

void grtrace_trace_times_begin(struct grtrace_trace_times *times,
			       const struct grtrace_inputs *inputs, struct grtrace_input *trace);

/* @source is the event's. */
static inline void grtrace_trace_times_add(struct grtrace_trace_times *times,
					   const struct grtrace_event *event,
					   enum grtrace_row_source source)
{
	if (event->type <= GRTRACE_EVENT_KFD)
		grtrace_interval_widen(&times->trace->times,
				       event->field[GRTRACE_FIELD_TIME] +
					       times->inputs->offsets_ns[source]);
	else if (event->name && !event->untimed)
		grtrace_interval_widen(&times->stamps[source], grtrace_event_start_ns(event));
}

/* Call it once the trace's clock is known. It completes the input's times. */
void grtrace_trace_times_end(const struct grtrace_trace_times *times);

/* Follows a trace's clock during a later reading. */
struct grtrace_trace_clock {
	bool drifts;
	/* A record's stamp less CLOCK_MONOTONIC. */
	int64_t offset_ns;
};

struct grtrace_trace_clock grtrace_trace_clock_of(const struct grtrace_input *trace);
/* Call it for every record, in order. The result lacks --clock-offset. */
int64_t grtrace_trace_clock_time_ns(struct grtrace_trace_clock *clock,
				    const struct grtrace_event *event);

/* Whether every profile's times are known to be on CLOCK_MONOTONIC. If not, it warns why. */
bool grtrace_clocks_check_profiles(struct grtrace_inputs *inputs);
/* Warns of the inputs that have been read and may not be on the traces' clock. */
void grtrace_clocks_check(struct grtrace_inputs *inputs);

#endif
