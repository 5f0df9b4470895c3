/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Places the stamps of one trace on CLOCK_MONOTONIC. The two clocks may drift apart, so the map
 * follows the distance between them, which each of grtrace's own records shows.
 */
#ifndef GRTRACE_MODEL_CLOCK_MAP_H
#define GRTRACE_MODEL_CLOCK_MAP_H

#include "analysis/read/event.h"

/* All zeros is a valid start, and moves nothing. */
struct grtrace_clock_map {
	/* From --clock-offset. */
	int64_t shift_ns;

	/* The least distance in each tenth of a second, by stamp. */
	struct grtrace_clock_point {
		int64_t stamp_ns;
		int64_t offset_ns;
	} * points;
	size_t nr_points;
	int64_t window_end_ns;
};

/* Takes an event for which grtrace_event_is_timely() holds. Returns 0 or -ENOMEM. */
int grtrace_clock_map_add(struct grtrace_clock_map *map, const struct grtrace_event *event);
/* Frees the points. Call it too if the stamps turn out to be on CLOCK_MONOTONIC. */
void grtrace_clock_map_clear(struct grtrace_clock_map *map);
int64_t grtrace_clock_map_ns(const struct grtrace_clock_map *map, int64_t stamp_ns);
/* For a stamp on a clock that is @offset_ns ahead of CLOCK_MONOTONIC. */
int64_t grtrace_monotonic_ns(int64_t stamp_ns, int64_t offset_ns);

#endif
