/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the gaps between the executions on each device, and the job that ends each gap. With no
 * selection, a device's gaps add up to the idle time that analysis/query/summary/devices.h gives.
 */
#ifndef GRTRACE_QUERY_IDLE_GAPS_H
#define GRTRACE_QUERY_IDLE_GAPS_H

#include "analysis/query/idle/measured.h"

struct grtrace_gap {
	/* One of the device's rings. It is the same for all the gaps of that device. */
	const struct grtrace_ring *ring;
	struct grtrace_interval time;
	/* The device may have been busy with work that the inputs do not place. */
	bool is_doubtful;
	/* For the time between two inputs, this has no ring and no owner. */
	struct grtrace_job job;
};

/* The gap lasts as long as the call. */
typedef int (*grtrace_gap_fn)(void *data, const struct grtrace_gap *gap);

/* The gaps that end with a selected job, cut to the selected time, in no order. */
int grtrace_gaps_walk(struct grtrace_session *session, const struct grtrace_measured *measured,
		      grtrace_gap_fn fn, void *data);

#endif
