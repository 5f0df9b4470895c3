// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/distribution.h"

#include <stdlib.h>

#include "common/macros.h"
#include "tests/unit/unit.h"

#define MOST 30000

static int64_t values[MOST];

static int ascending(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return GRTRACE_COMPARE(*a, *b);
}

/* Of every size up to 2^62, and many on either side of a bin's edge. */
static void fill(struct grtrace_distribution *dist, int count)
{
	*dist = (struct grtrace_distribution){ 0 };
	for (int i = 0; i < count; i++) {
		values[i] = (random() << 31 | random()) >> random() % 63;
		if (i % 4 == 0)
			values[i] = grtrace_bin_from_ns(1 + i / 4 % 47) - random() % 2;
		assert_int_equal(grtrace_distribution_add(dist, grtrace_sample_of(values[i])), 0);
	}
	grtrace_distribution_finish(dist);
	qsort(values, count, sizeof(*values), ascending);
}

static void every_rank_is_exact_for_few_and_within_half_a_percent_for_many(void **state)
{
	static const int counts[] = { 1, 4096, 4097, 4098, MOST };
	struct grtrace_distribution dist;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		fill(&dist, counts[i]);
		for (int at = 0; at < counts[i]; at += 7) {
			int64_t error_ns = counts[i] > 4096 ? values[at] / 200 : 0;

			assert_in_range(grtrace_distribution_at_rank(&dist, at + 1),
					values[at] - error_ns, values[at] + error_ns);
		}
		assert_int_equal(grtrace_distribution_get(&dist, GRTRACE_MAX),
				 values[counts[i] - 1]);
		grtrace_distribution_free(&dist);
	}
}

static void bins_are_exact_for_few_and_for_many(void **state)
{
	struct grtrace_distribution dist;
	int64_t counts[GRTRACE_NR_BINS];

	assert_int_equal(grtrace_bin_from_ns(12), 5000000);
	for (int count = MOST; count > 1000; count /= 10) {
		int at = 0;

		fill(&dist, count);
		grtrace_distribution_bins(&dist, counts);
		for (int bin = 0; bin < GRTRACE_NR_BINS; bin++) {
			int first = at;

			while (at < count && values[at] < grtrace_bin_from_ns(bin + 1))
				at++;
			assert_int_equal(counts[bin], at - first);
		}
		assert_int_equal(at, count);
		grtrace_distribution_free(&dist);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_rank_is_exact_for_few_and_within_half_a_percent_for_many),
		cmocka_unit_test(bins_are_exact_for_few_and_for_many),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
