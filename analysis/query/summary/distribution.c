// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/distribution.h"

#include <errno.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/macros.h"
#include "grtrace_abi.h"

#define DECADE_SIZE 1000

/* clang-format off */
static const uint64_t tens[] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000,
	100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000,
	10000000000000000, 100000000000000000, 1000000000000000000,
};
/* clang-format on */

struct grtrace_sample grtrace_sample_of(int64_t ns)
{
	/* 1233 / 4096 is log10(2), so this is the number of digits, or one less. */
	int digits = (64 - __builtin_clzll(ns | 1)) * 1233 >> 12;
	int decade = MAX(digits + ((uint64_t)ns >= tens[digits]) - 3, 0);

	return (struct grtrace_sample){ ns, decade, (int)(ns / tens[decade]) };
}

static int count_roughly(struct grtrace_distribution *dist, struct grtrace_sample sample)
{
	int64_t **counts = &dist->decades[sample.decade];

	if (!*counts)
		*counts = calloc(DECADE_SIZE, sizeof(int64_t));
	if (!*counts)
		return -ENOMEM;
	(*counts)[sample.leading]++;
	return 0;
}

static int keep_or_give_up(struct grtrace_distribution *dist, int64_t ns)
{
	size_t count = (size_t)dist->count - 1;
	int err = 0;

	if (count < GRTRACE_EXACT_MAX) {
		int64_t *slot = grtrace_array_add(dist->values, count);

		if (slot)
			*slot = ns;
		return slot ? 0 : -ENOMEM;
	}
	for (size_t i = 0; !err && i <= count; i++)
		err = count_roughly(dist, grtrace_sample_of(i < count ? dist->values[i] : ns));
	free(dist->values);
	dist->values = NULL;
	return err;
}

int grtrace_distribution_add(struct grtrace_distribution *dist, struct grtrace_sample sample)
{
	int64_t ns = sample.ns;

	dist->min_ns = dist->count++ ? MIN(dist->min_ns, ns) : ns;
	dist->max_ns = MAX(dist->max_ns, ns);
	dist->sum_ns += ns;
	dist->squares += (double)ns * (double)ns;
	return dist->count > GRTRACE_EXACT_MAX + 1 ? count_roughly(dist, sample) :
						     keep_or_give_up(dist, ns);
}

int grtrace_distribution_copy(struct grtrace_distribution *copy,
			      const struct grtrace_distribution *dist)
{
	int err = 0;

	*copy = (struct grtrace_distribution){ 0 };
	for (int64_t i = 0; !err && dist->values && i < dist->count; i++)
		err = grtrace_distribution_add(copy, grtrace_sample_of(dist->values[i]));
	if (dist->values)
		return err;
	*copy = *dist;
	for (int decade = 0; decade < GRTRACE_NR_DECADES; decade++) {
		if (!dist->decades[decade])
			continue;
		copy->decades[decade] = malloc(DECADE_SIZE * sizeof(int64_t));
		if (copy->decades[decade])
			memcpy(copy->decades[decade], dist->decades[decade],
			       DECADE_SIZE * sizeof(int64_t));
		else
			err = -ENOMEM;
	}
	return err;
}

static int by_value(const void *a, const void *b)
{
	return GRTRACE_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void grtrace_distribution_finish(struct grtrace_distribution *dist)
{
	if (dist->values)
		qsort(dist->values, dist->count, sizeof(*dist->values), by_value);
}

int64_t grtrace_distribution_at_rank(const struct grtrace_distribution *dist, int64_t rank)
{
	if (rank <= 1 || rank >= dist->count)
		return rank <= 1 ? dist->min_ns : dist->max_ns;
	if (dist->values)
		return dist->values[rank - 1];
	for (int decade = 0; decade < GRTRACE_NR_DECADES; decade++) {
		int64_t width_ns = (int64_t)tens[decade];

		for (int i = 0; dist->decades[decade] && i < DECADE_SIZE; i++) {
			rank -= dist->decades[decade][i];
			if (rank <= 0)
				return MIN(MAX(i * width_ns + width_ns / 2, dist->min_ns),
					   dist->max_ns);
		}
	}
	return dist->max_ns;
}

int64_t grtrace_distribution_get(const struct grtrace_distribution *dist,
				 enum grtrace_statistic which)
{
	if (!dist->count)
		return GRTRACE_UNKNOWN;
	if (which == GRTRACE_SUM)
		return dist->sum_ns <= INT64_MAX ? (int64_t)dist->sum_ns : GRTRACE_UNKNOWN;
	if (which == GRTRACE_MEAN)
		return (int64_t)(dist->sum_ns / dist->count);
	if (which == GRTRACE_MAX)
		return dist->max_ns;
	return grtrace_distribution_at_rank(
		dist, (dist->count * grtrace_statistic_percent(which) + 99) / 100);
}

int64_t grtrace_bin_from_ns(int bin)
{
	static const int64_t steps[] = { 1, 2, 5 };

	return bin ? steps[(bin - 1) % 3] * (int64_t)tens[3 + (bin - 1) / 3] : 0;
}

/* Values come in order, so the search goes on from @bin. */
static int bin_of(int64_t ns, int bin)
{
	while (ns >= grtrace_bin_from_ns(bin + 1))
		bin++;
	return bin;
}

void grtrace_distribution_bins(const struct grtrace_distribution *dist,
			       int64_t counts[GRTRACE_NR_BINS])
{
	int bin = 0;

	memset(counts, 0, GRTRACE_NR_BINS * sizeof(*counts));
	for (int64_t i = 0; dist->values && i < dist->count; i++) {
		bin = bin_of(dist->values[i], bin);
		counts[bin]++;
	}
	for (int decade = 0; decade < GRTRACE_NR_DECADES; decade++) {
		for (int i = 0; dist->decades[decade] && i < DECADE_SIZE; i++) {
			if (!dist->decades[decade][i])
				continue;
			bin = bin_of(i * (int64_t)tens[decade], bin);
			counts[bin] += dist->decades[decade][i];
		}
	}
}

void grtrace_distribution_free(struct grtrace_distribution *dist)
{
	free(dist->values);
	for (int decade = 0; decade < GRTRACE_NR_DECADES; decade++)
		free(dist->decades[decade]);
}
