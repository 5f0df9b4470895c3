/* SPDX-License-Identifier: GPL-2.0 */
/* Sums up the slices of a track that are too many to keep, in equal parts of the time. */
#ifndef GRTRACE_OUTPUT_HTML_DENSITY_H
#define GRTRACE_OUTPUT_HTML_DENSITY_H

#include <stdio.h>

#include "common/interval.h"

struct grtrace_density {
	struct grtrace_interval range;
	size_t nr_bins;
	struct grtrace_density_bin {
		/* The mean number of slices that were open. It is above 0 if there was any. */
		float open;
		/* The colour that has most of the time, if one has; and its lead over the others. */
		float lead;
		uint8_t colour;
	} bins[];
};

/* Returns NULL without memory. Free it with free(). */
struct grtrace_density *grtrace_density_new(struct grtrace_interval range, size_t nr_bins);
void grtrace_density_add(struct grtrace_density *density, struct grtrace_interval time,
			 uint8_t colour);
/* Both have the same range. */
void grtrace_density_merge(struct grtrace_density *density, const struct grtrace_density *other);
/* As the JSON members peak, levels and colours. The two strings have a character for each bin. */
void grtrace_density_put(FILE *out, const struct grtrace_density *density);

#endif
