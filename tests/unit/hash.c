// SPDX-License-Identifier: GPL-2.0
#include "common/hash.h"

#include <stdio.h>

#include "tests/unit/unit.h"

struct name {
	UT_hash_handle hh;
	char text[];
};

static void names_that_differ_in_their_last_bytes_need_few_buckets(void **state)
{
	for (int width = 1; width <= 24; width++) {
		struct name *names = NULL;
		char text[32];

		for (int i = 0; i < 4000; i++) {
			size_t len = snprintf(text, sizeof(text), "%*d", width, i);

			assert_non_null(grtrace_hash_get(names, text, text, len));
		}
		assert_in_range(names->hh.tbl->num_buckets, 500, 16384);
		GRTRACE_HASH_FREE(names);
	}
}
int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_that_differ_in_their_last_bytes_need_few_buckets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
