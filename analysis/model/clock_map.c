// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/clock_map.h"

#include <sys/param.h>

#include "analysis/read/schema.h"
#include "common/array.h"
#include "common/units.h"

#define WINDOW_NS (100 * GRTRACE_NS_PER_MS)

int64_t grtrace_monotonic_ns(int64_t stamp_ns, int64_t offset_ns)
{
	int64_t time_ns = (int64_t)((uint64_t)stamp_ns - (uint64_t)offset_ns);

	return MIN(MAX(time_ns, 0), GRTRACE_TIME_MAX);
}

/* A record is stamped some time after its own time is taken, so the least distance is the best. */
int grtrace_clock_map_add(struct grtrace_clock_map *map, const struct grtrace_event *event)
{
	const struct grtrace_clock_point point = {
		event->stamp_ns, event->stamp_ns - event->field[GRTRACE_FIELD_TIME]
	};

	if (!map->nr_points || point.stamp_ns > map->window_end_ns) {
		map->window_end_ns = MIN(point.stamp_ns, INT64_MAX - WINDOW_NS) + WINDOW_NS;
		return grtrace_array_push(map->points, map->nr_points, point);
	}
	if (point.offset_ns < map->points[map->nr_points - 1].offset_ns &&
	    point.stamp_ns >= map->points[map->nr_points - 1].stamp_ns)
		map->points[map->nr_points - 1] = point;
	return 0;
}

void grtrace_clock_map_clear(struct grtrace_clock_map *map)
{
	free(map->points);
	*map = (struct grtrace_clock_map){ .shift_ns = map->shift_ns };
}

static int64_t monotonic_ns(const struct grtrace_clock_map *map, int64_t stamp_ns)
{
	size_t next = grtrace_array_bound(map->nr_points, i, map->points[i].stamp_ns <= stamp_ns);
	const struct grtrace_clock_point *a, *b;
	int64_t from_ns, to_ns;

	if (!map->nr_points)
		return grtrace_monotonic_ns(stamp_ns, 0);
	if (!next || next == map->nr_points)
		return grtrace_monotonic_ns(stamp_ns, map->points[next ? next - 1 : 0].offset_ns);
	a = &map->points[next - 1];
	b = &map->points[next];
	from_ns = grtrace_monotonic_ns(a->stamp_ns, a->offset_ns);
	to_ns = grtrace_monotonic_ns(b->stamp_ns, b->offset_ns);
	return from_ns + (int64_t)((__int128)(to_ns - from_ns) * (stamp_ns - a->stamp_ns) /
				   (b->stamp_ns - a->stamp_ns));
}

int64_t grtrace_clock_map_ns(const struct grtrace_clock_map *map, int64_t stamp_ns)
{
	return grtrace_monotonic_ns(monotonic_ns(map, stamp_ns), -map->shift_ns);
}
