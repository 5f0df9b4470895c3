// SPDX-License-Identifier: GPL-2.0
#include "plugins/kernelshark/lane.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

#define GROUP 8

int grtrace_lane_add(struct grtrace_lane *lane, struct grtrace_lane_span span)
{
	struct grtrace_lane_span *slot = grtrace_array_add(lane->spans, lane->nr_spans);

	if (!slot)
		return grtrace_fail_memory();
	*slot = span;
	slot->to_ns = MAX(span.to_ns, span.from_ns + 1);
	return 0;
}

/* Of two that begin together the shorter comes last, so that both show. */
static int by_beginning(const void *left, const void *right)
{
	const struct grtrace_lane_span *a = left, *b = right;

	return a->from_ns != b->from_ns ? GRTRACE_COMPARE(a->from_ns, b->from_ns) :
					  GRTRACE_COMPARE(b->to_ns, a->to_ns);
}

/* It spoils @spans, which are in order. */
static int part(struct grtrace_lane *lane, struct grtrace_lane_span *spans, size_t count)
{
	int64_t now_ns = INT64_MIN, covered_ns = 0;
	/* Those that have begun are stacked in the part of the array that has been read. */
	size_t open = 0;
	int err = 0;

	for (size_t i = 0; !err && i <= count; i++) {
		int64_t next_ns = i < count ? spans[i].from_ns : INT64_MAX;

		while (!err && open && now_ns < next_ns) {
			struct grtrace_lane_span piece = spans[open - 1];

			open -= piece.to_ns <= next_ns;
			piece.from_ns = now_ns;
			piece.to_ns = MIN(piece.to_ns, next_ns);
			piece.before_ns = covered_ns;
			if (piece.to_ns <= now_ns)
				continue;
			err = grtrace_lane_add(lane, piece);
			covered_ns += piece.to_ns - now_ns;
			now_ns = piece.to_ns;
		}
		now_ns = next_ns;
		if (i < count)
			spans[open++] = spans[i];
	}
	return err;
}

int grtrace_lane_finish(struct grtrace_lane *lane)
{
	struct grtrace_lane given = *lane;
	size_t groups;
	int err;

	if (!given.nr_spans)
		return 0;
	*lane = (struct grtrace_lane){ 0 };
	qsort(given.spans, given.nr_spans, sizeof(*given.spans), by_beginning);
	err = part(lane, given.spans, given.nr_spans);
	grtrace_lane_free(&given);
	if (err)
		return err;
	groups = lane->nr_spans / GROUP;
	lane->group_ends_ns = calloc(groups + 1, sizeof(*lane->group_ends_ns));
	if (!lane->group_ends_ns)
		return grtrace_fail_memory();
	for (size_t i = 0; i < groups; i++)
		lane->group_ends_ns[i] = lane->spans[(i + 1) * GROUP - 1].to_ns;
	return 0;
}

void grtrace_lane_free(struct grtrace_lane *lane)
{
	free(lane->spans);
	free(lane->group_ends_ns);
	*lane = (struct grtrace_lane){ 0 };
}

/* The first whole group from @low on that ends after @time_ns, or their number. */
static size_t find_group(const struct grtrace_lane *lane, size_t low, int64_t time_ns)
{
	size_t groups = lane->nr_spans / GROUP, high = low;

	/* What is sought is mostly near, so gallop there rather than halve the whole lane. */
	for (size_t step = 1; high < groups && lane->group_ends_ns[high] <= time_ns; step *= 2) {
		low = high + 1;
		high += step;
	}
	high = MIN(high, groups);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (lane->group_ends_ns[middle] <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t grtrace_lane_find(const struct grtrace_lane *lane, size_t first, int64_t time_ns)
{
	size_t group, end, passed = 0;

	if (first == lane->nr_spans || lane->spans[first].to_ns > time_ns)
		return first;
	group = find_group(lane, first / GROUP, time_ns) * GROUP;
	end = MIN(group + GROUP, lane->nr_spans);
	/* Counted rather than searched, so that the processor waits for memory only once. */
	for (size_t i = group; i < end; i++)
		passed += lane->spans[i].to_ns <= time_ns;
	return group + passed;
}

size_t grtrace_lane_reach(const struct grtrace_lane *lane, size_t first, size_t last,
			  int64_t covered_ns)
{
	while (first < last) {
		size_t middle = last - (last - first) / 2;

		if (lane->spans[middle].before_ns <= covered_ns)
			first = middle;
		else
			last = middle - 1;
	}
	return first;
}
