// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/blame.h"

#include "common/units.h"
#include "tests/unit/unit.h"

#define S GRTRACE_NS_PER_S

/* The trace has 9 seconds of the job: it ran for 7, and nothing accounts for 2. */
static struct grtrace_sentence blame(int64_t age_ns)
{
	const struct grtrace_job_phases phases = { .from_ns = 100 * S, .to_ns = 109 * S };
	const struct grtrace_path path = { .phases = &phases,
					   .sums_ns[GRTRACE_REASON_EXEC] = 7 * S };
	struct grtrace_delay delay = { .cause = GRTRACE_CAUSE_UNKNOWN, .delay_ns = 2 * S };

	return grtrace_blame_describe(&path, &(struct grtrace_delays){ &delay, 1, 0 }, age_ns);
}

static void a_job_that_is_all_there_is_judged_by_the_trace(void **state)
{
	assert_string_equal(
		blame(8 * S).text,
		"its own execution, for 7.00s of 9.00s; next, something that the file does not show, for 2.00s");
}

static void the_time_that_the_file_lacks_is_put_down_to_nobody(void **state)
{
	assert_string_equal(
		blame(15 * S).text,
		"something that the file does not show, for 8.00s of 15.0s; next, its own execution, for 7.00s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_that_is_all_there_is_judged_by_the_trace),
		cmocka_unit_test(the_time_that_the_file_lacks_is_put_down_to_nobody),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
