// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/density.h"

#include <stdlib.h>
#include <sys/param.h>

/* What an instant adds, so that its bin is not empty. */
#define TRACE_OF_INSTANT 1e-12
#define TOP_LEVEL 63

static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

struct grtrace_density *grtrace_density_new(struct grtrace_interval range, size_t nr_bins)
{
	struct grtrace_density *density =
		calloc(1, sizeof(*density) + nr_bins * sizeof(*density->bins));

	if (density) {
		density->range = range;
		density->nr_bins = nr_bins;
	}
	return density;
}

/* The colour is chosen by a majority vote, which needs no count for each colour. */
static void add_to_bin(struct grtrace_density_bin *bin, float open, uint8_t colour)
{
	bin->open += open;
	bin->lead += colour == bin->colour ? open : -open;
	if (bin->lead < 0) {
		bin->lead = -bin->lead;
		bin->colour = colour;
	}
}

/* @from and @to count in bins. */
static void spread(struct grtrace_density *density, double from, double to, double open,
		   uint8_t colour)
{
	if (to < 0 || from > (double)density->nr_bins)
		return;
	for (size_t i = MIN((size_t)MAX(from, 0), density->nr_bins - 1); i < density->nr_bins;
	     i++) {
		double part = MIN(to, (double)i + 1) - MAX(from, (double)i);

		add_to_bin(&density->bins[i], (float)MAX(part * open, TRACE_OF_INSTANT), colour);
		if (to <= (double)i + 1)
			break;
	}
}

void grtrace_density_add(struct grtrace_density *density, struct grtrace_interval time,
			 uint8_t colour)
{
	int64_t origin_ns = density->range.from_ns;
	double scale = (double)density->nr_bins / (double)(density->range.to_ns - origin_ns);

	spread(density, (double)(time.from_ns - origin_ns) * scale,
	       (double)(time.to_ns - origin_ns) * scale, 1, colour);
}

void grtrace_density_merge(struct grtrace_density *density, const struct grtrace_density *other)
{
	double scale = (double)density->nr_bins / (double)other->nr_bins;

	for (size_t i = 0; i < other->nr_bins; i++) {
		if (other->bins[i].open > 0)
			spread(density, (double)i * scale, (double)(i + 1) * scale,
			       other->bins[i].open, other->bins[i].colour);
	}
}

void grtrace_density_put(FILE *out, const struct grtrace_density *density)
{
	float peak = 1;

	for (size_t i = 0; i < density->nr_bins; i++)
		peak = MAX(peak, density->bins[i].open);
	fprintf(out, ",\"peak\":%.3f,\"levels\":\"", peak);
	for (size_t i = 0; i < density->nr_bins; i++) {
		int level = (int)((2 * TOP_LEVEL * density->bins[i].open / peak + 1) / 2);

		fputc(digits[level ?: density->bins[i].open > 0], out);
	}
	fputs("\",\"colours\":\"", out);
	for (size_t i = 0; i < density->nr_bins; i++)
		fputc(digits[density->bins[i].colour], out);
	fputc('"', out);
}
