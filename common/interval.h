/* SPDX-License-Identifier: GPL-2.0 */
/* A stretch of time, with both its ends. */
#ifndef GRTRACE_COMMON_INTERVAL_H
#define GRTRACE_COMMON_INTERVAL_H

#include <stdbool.h>
#include <stdint.h>

struct grtrace_interval {
	int64_t from_ns;
	int64_t to_ns;
};

/* It is empty, with from_ns after to_ns, if they have nothing in common. */
static inline struct grtrace_interval grtrace_interval_common(struct grtrace_interval a,
							      struct grtrace_interval b)
{
	return (struct grtrace_interval){ a.from_ns > b.from_ns ? a.from_ns : b.from_ns,
					  a.to_ns < b.to_ns ? a.to_ns : b.to_ns };
}

#define GRTRACE_NO_INTERVAL ((struct grtrace_interval){ INT64_MAX, INT64_MIN })
#define GRTRACE_ALL_TIME ((struct grtrace_interval){ INT64_MIN, INT64_MAX })

static inline struct grtrace_interval grtrace_instant(int64_t time_ns)
{
	return (struct grtrace_interval){ time_ns, time_ns };
}

static inline bool grtrace_interval_is_empty(struct grtrace_interval interval)
{
	return interval.from_ns > interval.to_ns;
}

static inline bool grtrace_interval_holds(struct grtrace_interval outer,
					  struct grtrace_interval inner)
{
	return outer.from_ns <= inner.from_ns && inner.to_ns <= outer.to_ns;
}

/* The shortest that holds both. */
static inline struct grtrace_interval grtrace_interval_hull(struct grtrace_interval a,
							    struct grtrace_interval b)
{
	return (struct grtrace_interval){ a.from_ns < b.from_ns ? a.from_ns : b.from_ns,
					  a.to_ns > b.to_ns ? a.to_ns : b.to_ns };
}

static inline void grtrace_interval_widen(struct grtrace_interval *interval, int64_t time_ns)
{
	*interval = grtrace_interval_hull(*interval, grtrace_instant(time_ns));
}

#endif
