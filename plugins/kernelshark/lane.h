/* SPDX-License-Identifier: GPL-2.0 */
/* Spans of time along one line, kept so that any stretch of it is summed up in logarithmic time. */
#ifndef GRTRACE_LANE_H
#define GRTRACE_LANE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct grtrace_lane_span {
	int64_t from_ns;
	int64_t to_ns;
	/* The length of all the spans before it. */
	int64_t before_ns;
	/* What it shows, which the lane does not look into. */
	const void *subject;
	uint32_t rgb;
	bool failed;
};

struct grtrace_lane {
	struct grtrace_lane_span *spans;
	size_t nr_spans;
	/* Where each group of spans ends: few enough to stay in the processor's cache. */
	int64_t *group_ends_ns;
};

/* In any order. An instant is given a nanosecond. These two return 0 or -ENOMEM. */
int grtrace_lane_add(struct grtrace_lane *lane, struct grtrace_lane_span span);
/* Sorts the spans and parts them: where they overlap, the one that began last is kept. */
int grtrace_lane_finish(struct grtrace_lane *lane);
void grtrace_lane_free(struct grtrace_lane *lane);

/* The first span that ends after @time_ns, from @first on; or nr_spans. */
size_t grtrace_lane_find(const struct grtrace_lane *lane, size_t first, int64_t time_ns);
/* The span from @first to @last that is reached once the lane has covered @covered_ns. */
size_t grtrace_lane_reach(const struct grtrace_lane *lane, size_t first, size_t last,
			  int64_t covered_ns);

#endif
