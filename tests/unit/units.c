// SPDX-License-Identifier: GPL-2.0
#include "common/units.h"

#include <stdio.h>

#include "tests/unit/unit.h"

static void durations_show_three_digits_across_units(void **state)
{
	static const struct {
		int64_t ns;
		const char *text;
	} cases[] = {
		{ -1, "-" },
		{ 0, "0ns" },
		{ 999, "999ns" },
		{ 1000, "1.00us" },
		{ 9996, "10.0us" },
		{ 99960, "100us" },
		{ 999499, "999us" },
		{ 999600, "1.00ms" },
		{ 1500000000, "1.50s" },
		{ 7200000000000, "7200s" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct grtrace_label label = grtrace_duration_label(cases[i].ns);

		assert_string_equal(label.text, cases[i].text);
	}
}

static void quantities_take_units_and_fractions(void **state)
{
	int64_t value;

	assert_int_equal(grtrace_duration_parse("2.5", GRTRACE_NS_PER_S, &value), 0);
	assert_int_equal(value, 2500000000);
	assert_int_equal(grtrace_duration_parse("0.3ms", 1, &value), 0);
	assert_int_equal(value, 300000);
	assert_int_equal(grtrace_size_parse("20 MiB", &value), 0);
	assert_int_equal(value, 20480);
	assert_int_equal(grtrace_size_parse("4096", &value), 0);
	assert_int_equal(value, 4096);
}

static void a_time_keeps_its_last_digit(void **state)
{
	char text[32];
	int64_t ns;

	for (int fraction = 123456700; fraction < 123456800; fraction++) {
		snprintf(text, sizeof(text), "12345.%d", fraction);
		assert_int_equal(grtrace_time_parse(text, &ns), 0);
		assert_int_equal(ns, 12345 * GRTRACE_NS_PER_S + fraction);
	}
}

static void what_is_no_quantity_is_refused(void **state)
{
	static const char *const bad[] = { "",	"0",   "-1", "1,5",   "1e3",
					   "M", "nan", "4X", "1.2.3", "99999999999999999999" };
	int64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_not_equal(grtrace_size_parse(bad[i], &value), 0);
		assert_int_not_equal(grtrace_duration_parse(bad[i], 1, &value), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_show_three_digits_across_units),
		cmocka_unit_test(quantities_take_units_and_fractions),
		cmocka_unit_test(a_time_keeps_its_last_digit),
		cmocka_unit_test(what_is_no_quantity_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
