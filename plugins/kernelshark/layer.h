/* SPDX-License-Identifier: GPL-2.0 */
/* Spans of time along one line, kept so that any stretch of it is summed up in logarithmic time. */
#ifndef GRTRACE_LAYER_H
#define GRTRACE_LAYER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct grtrace_layer_span {
	int64_t from_ns;
	int64_t to_ns;
	/* The length of all the spans before it. */
	int64_t before_ns;
	/* The layer does not look at the rest. This is where its note is among the rows' notes. */
	size_t note;
	uint32_t rgb;
	bool failed;
	bool pale;
};

#define GRTRACE_LAYER_GROUP 8

struct grtrace_layer {
	struct grtrace_layer_span *spans;
	size_t nr_spans;
	/* Where each full group of spans ends. These are few enough to stay in the CPU's cache. */
	int64_t *group_ends_ns;
};

/* In any order. An instant is given a nanosecond. These two return 0 or -ENOMEM. */
int grtrace_layer_add(struct grtrace_layer *layer, struct grtrace_layer_span span);
/* Sorts the spans and cuts them apart. Where they overlap, the one that began last is kept. */
int grtrace_layer_finish(struct grtrace_layer *layer);
void grtrace_layer_free(struct grtrace_layer *layer);

/* The first span that ends after @time_ns, from @first on; or nr_spans. */
size_t grtrace_layer_find(const struct grtrace_layer *layer, size_t first, int64_t time_ns);
/* The span from @first to @last that is reached once the layer has covered @covered_ns. */
size_t grtrace_layer_reach(const struct grtrace_layer *layer, size_t first, size_t last,
			   int64_t covered_ns);

#endif
