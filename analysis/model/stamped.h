/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a model's records in flat memory while a trace is read. A trace's clock is known only at
 * its end, so the records keep their stamps, and get their times when they are walked.
 */
#ifndef GRTRACE_MODEL_STAMPED_H
#define GRTRACE_MODEL_STAMPED_H

#include "analysis/model/clock_map.h"
#include "common/spill.h"

/* All zeros is a valid start. */
struct grtrace_stamped {
	/* In the order in which they were read. */
	struct grtrace_stamped_trace {
		const struct grtrace_clock_map *clock;
		/* NULL if it has no record. */
		struct grtrace_spill *spill;
	} * traces;
	size_t nr_traces;
};

/* Call it before each trace. @clock must outlast @stamped. Returns 0 or -ENOMEM. */
int grtrace_stamped_begin(struct grtrace_stamped *stamped, const struct grtrace_clock_map *clock);
/* As grtrace_spill_add(). No record of @stamped is larger than @size_max. */
void *grtrace_stamped_add(struct grtrace_stamped *stamped, int64_t stamp_ns, size_t size,
			  size_t size_max);
/* @fn gets the records of one trace, with times on CLOCK_MONOTONIC that never decrease. */
int grtrace_stamped_walk(const struct grtrace_stamped *stamped, size_t trace, grtrace_record_fn fn,
			 void *data);
void grtrace_stamped_free(struct grtrace_stamped *stamped);

#endif
