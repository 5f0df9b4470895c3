/* SPDX-License-Identifier: GPL-2.0 */
/* Several traces may hold the same events. The time that each covers tells which. */
#ifndef GRTRACE_MODEL_QUEUES_REPEATS_H
#define GRTRACE_MODEL_QUEUES_REPEATS_H

#include "common/array.h"
#include "common/interval.h"

struct grtrace_repeats {
	/* Records that were left out, as an earlier input covers their time. */
	int64_t count;
	/* An input is older than one before it. */
	bool out_of_order;
};

/* The time that each input covers with one kind of event. All zeros is a valid start. */
struct grtrace_input_times {
	struct grtrace_interval current, *earlier;
	size_t nr_earlier;
	bool has_current;
};

/* Whether an earlier input covers that time. If not, the current input does from now on. */
static inline bool grtrace_repeats_add(struct grtrace_repeats *repeats,
				       struct grtrace_input_times *times, int64_t time_ns)
{
	for (size_t i = 0; i < times->nr_earlier; i++) {
		if (grtrace_interval_holds(times->earlier[i], grtrace_instant(time_ns))) {
			repeats->count++;
			return true;
		}
		repeats->out_of_order |= time_ns < times->earlier[i].to_ns;
	}
	if (!times->has_current)
		times->current = GRTRACE_NO_INTERVAL;
	times->has_current = true;
	grtrace_interval_widen(&times->current, time_ns);
	return false;
}

static inline int grtrace_input_times_end(struct grtrace_input_times *times)
{
	int err = times->has_current ?
			  grtrace_array_push(times->earlier, times->nr_earlier, times->current) :
			  0;

	times->current = GRTRACE_NO_INTERVAL;
	times->has_current = false;
	return err;
}

#endif
