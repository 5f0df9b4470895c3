/* SPDX-License-Identifier: GPL-2.0 */
/* The rings that a trace names, and which of them take turns on the same hardware. */
#ifndef GRTRACE_MODEL_JOBS_RINGS_H
#define GRTRACE_MODEL_JOBS_RINGS_H

#include "analysis/model/jobs/job.h"

/* A zeroed one is empty. */
struct grtrace_rings {
	size_t count;

	struct grtrace_ring_node *rings;
	/* As rings with no name. */
	struct grtrace_ring_node *devices;
	/* As rings that are named for the hardware. */
	struct grtrace_ring_node *hardware;
	/* That of the previous event, which is often that of the next. */
	struct grtrace_ring_node *latest;
};

/* Sets the ring of @job, which was made from @event. Returns 0, -ENOMEM or -E2BIG. */
int grtrace_rings_assign(struct grtrace_rings *rings, const struct grtrace_event *event,
			 struct grtrace_job *job);
void grtrace_rings_free(struct grtrace_rings *rings);

#endif
