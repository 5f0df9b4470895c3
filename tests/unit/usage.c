// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/live/usage.h"

#include <errno.h>
#include <stdio.h>

#include "tests/unit/snapshots.h"

#define AT_1S TOTALS(1000000000, 500000000, 5)
#define AT_3S TOTALS(3000000000, 2500000000, 7)

static int64_t figures[GRTRACE_NR_USAGE_FIGURES];

/* Sets the figures of the one ring in @later. @earlier may be NULL. Returns max_estimated. */
static bool between(const char *earlier, const char *later)
{
	struct grtrace_snapshot before = snapshot_of(AT_1S, earlier ? earlier : "", "");
	struct grtrace_snapshot after = snapshot_of(AT_3S, later, "");
	struct grtrace_usage usage;
	bool estimated;

	assert_int_equal(grtrace_usage_init(&usage, earlier ? &before : NULL, &after), 0);
	assert_int_equal(usage.rings.count, 1);
	assert_int_equal(usage.overflowed, earlier ? 2 : 7);
	assert_int_equal(usage.unattributed, earlier ? 2 : 7);
	memcpy(figures, usage.rings.rows->figures, sizeof(figures));
	estimated = usage.rings.rows->max_estimated;
	grtrace_usage_free(&usage);
	grtrace_snapshot_free(&before);
	grtrace_snapshot_free(&after);
	return estimated;
}

static void an_interval_holds_only_what_was_added_in_it(void **state)
{
	assert_true(between(
		"ring_id=1 jobs=51 failed=1 depth_ns=7 busy_ns=9 latency_count=51 latency_sum_ns=70000 "
		"latency_max_ns=20000 latency_buckets=896-1024:50,16384-20480:1" REST,
		"ring_id=1 time_ns=3000000000 jobs=151 failed=4 depth=6 depth_ns=5000000007 "
		"busy_ns=500000009 latency_count=151 latency_sum_ns=270000 latency_max_ns=20000 "
		"latency_buckets=896-1024:100,2048-2560:40,4096-5120:9,8192-10240:1,16384-20480:1" REST));
	assert_memory_equal(
		figures,
		((int64_t[]){ 100, 3, 5000, 250, 6, 500000000, 2500, 2000, 960, 2304, 4608, 9216 }),
		sizeof(figures));
}

static void counts_that_began_again_are_not_taken_from_the_old(void **state)
{
	const char *later =
		"ring_id=1 generation=2 time_ns=3000000000 jobs=8 busy_ns=1000000000" REST;

	between("ring_id=1 jobs=5 busy_ns=900000000" REST, later);
	assert_int_equal(figures[GRTRACE_USAGE_JOBS], 8);
	assert_int_equal(figures[GRTRACE_USAGE_BASIS_POINTS], 5000);
	assert_int_equal(figures[GRTRACE_USAGE_P99_NS], GRTRACE_UNKNOWN);
	assert_int_equal(figures[GRTRACE_USAGE_MEAN_NS], GRTRACE_UNKNOWN);
	/* All time is the time for which the hooks were attached. */
	between(NULL, later);
	assert_int_equal(figures[GRTRACE_USAGE_BASIS_POINTS], 4000);
}

static void a_sum_may_wrap_or_step_back(void **state)
{
	between("ring_id=1 depth_ns=18446744072709551616 busy_ns=10" REST,
		"ring_id=1 time_ns=2000000000 depth_ns=2000000000 depth_wraps=1 busy_ns=9" REST);
	assert_int_equal(figures[GRTRACE_USAGE_DEPTH_MEAN], 300);
	assert_int_equal(figures[GRTRACE_USAGE_BASIS_POINTS], 0);
	/* (2^64 + 2^32) / 2^32 */
	between(NULL,
		"ring_id=1 latency_count=4294967296 latency_sum_ns=4294967296 latency_wraps=1" REST);
	assert_int_equal(figures[GRTRACE_USAGE_MEAN_NS], 4294967297);
	between("ring_id=1" REST, "ring_id=1 time_ns=2000000000 busy_ns=1010000000" REST);
	assert_int_equal(figures[GRTRACE_USAGE_BASIS_POINTS], 10000);
	between("ring_id=1" REST, "ring_id=1 jobs=1" REST);
	assert_int_equal(figures[GRTRACE_USAGE_JOBS_PER_S], GRTRACE_UNKNOWN);
}

static void a_new_maximum_and_a_lone_job_are_exact(void **state)
{
	const char *earlier = "ring_id=1 latency_count=1 latency_sum_ns=5000 latency_max_ns=5000 "
			      "latency_buckets=4096-5120:1" REST;

	assert_false(between(earlier, "ring_id=1 latency_count=3 latency_max_ns=8200 "
				      "latency_buckets=4096-5120:1,8192-10240:2" REST));
	assert_int_equal(figures[GRTRACE_USAGE_MAX_NS], 8200);
	assert_in_range(figures[GRTRACE_USAGE_P99_NS], 8192, 8200);
	assert_false(between(earlier, "ring_id=1 latency_count=2 latency_sum_ns=9100 "
				      "latency_max_ns=5000 latency_buckets=4096-5120:2" REST));
	assert_int_equal(figures[GRTRACE_USAGE_P50_NS], 4100);
	assert_int_equal(figures[GRTRACE_USAGE_MAX_NS], 4100);
}

static void a_percentile_is_within_an_eighth(void **state)
{
	for (long long quarter = 4; quarter < 1LL << 40; quarter *= 2) {
		for (long long low = 4 * quarter; low < 8 * quarter; low += quarter) {
			char line[512];

			snprintf(
				line, sizeof(line),
				"ring_id=1 latency_count=2 latency_max_ns=%lld latency_buckets=%lld-%lld:2" REST,
				1LL << 50, low, low + quarter);
			between(NULL, line);
			assert_true(8 * figures[GRTRACE_USAGE_P50_NS] <= 9 * low);
			assert_true(8 * figures[GRTRACE_USAGE_P50_NS] >= 7 * (low + quarter - 1));
		}
	}
	between(NULL, "ring_id=1 latency_count=2 latency_max_ns=900000000000 "
		      "latency_buckets=137438953472-9223372036854775807:2" REST);
	assert_int_equal(figures[GRTRACE_USAGE_P50_NS], GRTRACE_UNKNOWN);
	assert_int_equal(figures[GRTRACE_USAGE_MAX_NS], 900000000000);
}

static void an_interval_is_marked_only_for_the_bounds_that_it_gained(void **state)
{
	struct grtrace_snapshot before =
		snapshot_of(AT_1S, "ring_id=1 busy_bound_ns=5 latency_bound_ns=5" REST, "");
	struct grtrace_snapshot after =
		snapshot_of(AT_3S, "ring_id=1 busy_bound_ns=5 latency_bound_ns=9" REST, "");
	struct grtrace_usage interval, all;

	assert_int_equal(grtrace_usage_init(&interval, &before, &after), 0);
	assert_false(interval.rings.rows->busy_at_most);
	assert_true(interval.rings.rows->latency_at_most);
	assert_int_equal(grtrace_usage_init(&all, NULL, &after), 0);
	assert_true(all.rings.rows->busy_at_most);
	grtrace_usage_free(&all);
	grtrace_usage_free(&interval);
	grtrace_snapshot_free(&before);
	grtrace_snapshot_free(&after);
}

static void rows_sort_by_each_figure_with_the_idle_last(void **state)
{
	static const char *const orders[] = { "2341", "3421", "4231", "4321", "2341" };
	struct grtrace_snapshot snapshot = snapshot_of(
		AT_3S, "ring_id=9 ring=a\\040b" REST,
		"ring_id=9 pid=4 jobs=2 busy_ns=1 depth_ns=900000000 latency_count=1 latency_sum_ns=9" REST
		"ring_id=9 pid=1" REST
		"ring_id=9 pid=3 jobs=3 busy_ns=2 latency_count=1 latency_sum_ns=5" REST
		"ring_id=8 pid=2 jobs=1 busy_ns=3 depth_ns=100000000" REST);
	struct grtrace_usage usage;

	assert_int_equal(grtrace_usage_init(&usage, NULL, &snapshot), 0);
	assert_int_equal(usage.processes.nr_idle, 1);
	assert_null(usage.processes.rows[0].ring);
	assert_string_equal(usage.processes.rows[1].ring->ring, "a b");
	for (size_t order = 0; order < ARRAY_SIZE(orders); order++) {
		grtrace_usage_sort(&usage, order);
		for (int i = 0; i < 4; i++)
			assert_int_equal(usage.processes.rows[i].counters->pid,
					 orders[order][i] - '0');
	}
	grtrace_usage_free(&usage);
	grtrace_snapshot_free(&snapshot);
}

static void text_that_is_not_understood_is_refused(void **state)
{
	static const char *const bad[] = {
		"jobs=1" REST,
		"ring_id=1 jobs=1\n",
		"ring_id=1 jobs=-1" REST,
		"ring_id=1 jobs=1x" REST,
		"ring_id=1 jobs" REST,
		"ring_id=1 jobs=18446744073709551616" REST,
		"ring_id=1 latency_buckets=1-2" REST,
		"ring_id=1 latency_buckets=2-2:1" REST,
		"ring_id=1 latency_buckets=4-5:1,1-2:1" REST,
	};
	struct grtrace_snapshot snapshot;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		files = (struct files){ AT_1S, bad[i], "ring_id=1 pid=1 later_key=1" REST };
		assert_int_equal(grtrace_snapshot_read(&snapshot, read_test_file), -EPROTO);
	}
	files = (struct files){ "time_ns=1\n", "", "" };
	assert_int_equal(grtrace_snapshot_read(&snapshot, read_test_file), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interval_holds_only_what_was_added_in_it),
		cmocka_unit_test(counts_that_began_again_are_not_taken_from_the_old),
		cmocka_unit_test(a_sum_may_wrap_or_step_back),
		cmocka_unit_test(a_new_maximum_and_a_lone_job_are_exact),
		cmocka_unit_test(a_percentile_is_within_an_eighth),
		cmocka_unit_test(an_interval_is_marked_only_for_the_bounds_that_it_gained),
		cmocka_unit_test(rows_sort_by_each_figure_with_the_idle_last),
		cmocka_unit_test(text_that_is_not_understood_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
