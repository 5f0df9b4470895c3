/* SPDX-License-Identifier: GPL-2.0 */
/* What the core's statistics do not tell: the work that they miss, and what buffers have lost. */
#ifndef GRTRACE_MODEL_LIVE_COVERAGE_H
#define GRTRACE_MODEL_LIVE_COVERAGE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct grtrace_coverage {
	/* User-mode queues. */
	int64_t kfd_queues;
	bool has_nvidia;
	/* Drivers that are there and cannot be traced, with commas between their names. */
	int64_t nr_untraced;
	char untraced[256];
};

/* A trace buffer in which one of our events is enabled. */
struct grtrace_listener {
	/* Empty for the top one. */
	char instance[NAME_MAX + 1];
	int64_t held;
	int64_t lost;
};

struct grtrace_listeners {
	bool known;
	struct grtrace_listener *items;
	size_t count;
	int64_t lost;
};

#endif
