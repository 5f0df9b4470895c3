/* SPDX-License-Identifier: GPL-2.0 */
/* The time over which idle time is measured, and how much of it can be trusted. */
#ifndef GRTRACE_QUERY_IDLE_MEASURED_H
#define GRTRACE_QUERY_IDLE_MEASURED_H

#include "analysis/session/session.h"

/* Times are on CLOCK_MONOTONIC. All zeros is a valid start. */
struct grtrace_measured {
	/* In order, each beginning where the one before it ends. */
	struct grtrace_measured_part {
		struct grtrace_interval time;
		/* It is not between two inputs. */
		bool is_covered;
		/* All the buffers of its input had begun, and none had ended. */
		bool is_loss_free;
		int64_t shown_offset_ns;
	} * parts;
	size_t nr_parts;
	/* Events of the kernel's jobs, and a profiler's records, may be missing in these times. */
	struct grtrace_interval traces_blind;
	struct grtrace_interval profiles_blind;
};

/* Free @measured even if this fails. */
int grtrace_measured_make(struct grtrace_measured *measured, const struct grtrace_session *session);
/* The index of the first part that ends after @time_ns, or nr_parts. */
size_t grtrace_measured_find(const struct grtrace_measured *measured, int64_t time_ns);
int64_t grtrace_measured_shown_offset_ns(const struct grtrace_measured *measured, int64_t time_ns);
void grtrace_measured_free(struct grtrace_measured *measured);

#endif
