/* SPDX-License-Identifier: GPL-2.0 */
/* Several traces may hold the same events. The time that each covers tells which. */
#ifndef GRTRACE_MODEL_QUEUES_REPEATS_H
#define GRTRACE_MODEL_QUEUES_REPEATS_H

#include <stddef.h>

#include "analysis/model/jobs/job.h"

struct grtrace_repeats {
	/* Records that were left out, as an earlier input covers their time. */
	int64_t count;
	/* An input is older than one before it. */
	bool out_of_order;
};

/* Whether one of the @earlier inputs covers that time. */
static inline bool grtrace_repeats_add(struct grtrace_repeats *repeats,
				       const struct grtrace_interval *earlier, size_t nr_earlier,
				       int64_t time_ns)
{
	for (size_t i = 0; i < nr_earlier; i++) {
		if (time_ns >= earlier[i].from_ns && time_ns <= earlier[i].to_ns) {
			repeats->count++;
			return true;
		}
		repeats->out_of_order |= time_ns < earlier[i].to_ns;
	}
	return false;
}

#endif
