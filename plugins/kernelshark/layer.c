// SPDX-License-Identifier: GPL-2.0
#include "plugins/kernelshark/layer.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

#define GROUP GRTRACE_LAYER_GROUP

int grtrace_layer_add(struct grtrace_layer *layer, struct grtrace_layer_span span)
{
	span.to_ns = MAX(span.to_ns, span.from_ns + 1);
	return grtrace_array_push(layer->spans, layer->nr_spans, span);
}

/* Of two that begin together the shorter comes last, so that both show. */
static int by_beginning(const void *left, const void *right)
{
	const struct grtrace_layer_span *a = left, *b = right;

	return a->from_ns != b->from_ns ? GRTRACE_COMPARE(a->from_ns, b->from_ns) :
					  GRTRACE_COMPARE(b->to_ns, a->to_ns);
}

/* @spans are in order, and are overwritten. */
static int cut_apart(struct grtrace_layer *layer, struct grtrace_layer_span *spans, size_t count)
{
	int64_t now_ns = INT64_MIN, covered_ns = 0;
	/* Those that have begun are stacked in the part of the array that has been read. */
	size_t open = 0;
	int err = 0;

	for (size_t i = 0; !err && i <= count; i++) {
		int64_t next_ns = i < count ? spans[i].from_ns : INT64_MAX;

		while (!err && open && now_ns < next_ns) {
			struct grtrace_layer_span piece = spans[open - 1];

			open -= piece.to_ns <= next_ns;
			piece.from_ns = now_ns;
			piece.to_ns = MIN(piece.to_ns, next_ns);
			piece.before_ns = covered_ns;
			if (piece.to_ns <= now_ns)
				continue;
			err = grtrace_layer_add(layer, piece);
			covered_ns += piece.to_ns - now_ns;
			now_ns = piece.to_ns;
		}
		now_ns = next_ns;
		if (i < count)
			spans[open++] = spans[i];
	}
	return err;
}

int grtrace_layer_finish(struct grtrace_layer *layer)
{
	struct grtrace_layer given = *layer;
	size_t groups;
	int err;

	if (!given.nr_spans)
		return 0;
	*layer = (struct grtrace_layer){ 0 };
	qsort(given.spans, given.nr_spans, sizeof(*given.spans), by_beginning);
	err = cut_apart(layer, given.spans, given.nr_spans);
	grtrace_layer_free(&given);
	if (err)
		return err;
	groups = layer->nr_spans / GROUP;
	layer->group_ends_ns = calloc(groups + 1, sizeof(*layer->group_ends_ns));
	if (!layer->group_ends_ns)
		return grtrace_fail_memory();
	for (size_t i = 0; i < groups; i++)
		layer->group_ends_ns[i] = layer->spans[(i + 1) * GROUP - 1].to_ns;
	return 0;
}

void grtrace_layer_free(struct grtrace_layer *layer)
{
	free(layer->spans);
	free(layer->group_ends_ns);
	*layer = (struct grtrace_layer){ 0 };
}

/* The first full group from @low on that ends after @time_ns, or their number. */
static size_t find_group(const struct grtrace_layer *layer, size_t low, int64_t time_ns)
{
	size_t groups = layer->nr_spans / GROUP, high = low;

	/* What is sought is mostly near, so gallop there rather than halve the entire layer. */
	for (size_t step = 1; high < groups && layer->group_ends_ns[high] <= time_ns; step *= 2) {
		low = high + 1;
		high += step;
	}
	return low + grtrace_array_bound(MIN(high, groups) - low, i,
					 layer->group_ends_ns[low + i] <= time_ns);
}

size_t grtrace_layer_find(const struct grtrace_layer *layer, size_t first, int64_t time_ns)
{
	size_t group, end, passed = 0;

	if (first == layer->nr_spans || layer->spans[first].to_ns > time_ns)
		return first;
	group = find_group(layer, first / GROUP, time_ns) * GROUP;
	end = MIN(group + GROUP, layer->nr_spans);
	/* Counted rather than searched, so that the processor waits for memory only once. */
	for (size_t i = group; i < end; i++)
		passed += layer->spans[i].to_ns <= time_ns;
	return group + passed;
}

size_t grtrace_layer_reach(const struct grtrace_layer *layer, size_t first, size_t last,
			   int64_t covered_ns)
{
	const struct grtrace_layer_span *later = &layer->spans[first + 1];

	return first + grtrace_array_bound(last - first, i, later[i].before_ns <= covered_ns);
}
