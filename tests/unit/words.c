// SPDX-License-Identifier: GPL-2.0
#include "common/words.h"

#include "tests/unit/unit.h"

static void escapes_are_undone_after_the_split(void **state)
{
	char text[] = " pid=-1  comm=a\\040pid=7\\134\\303\\251\nring= bare odd=\\08\\400\\000\\";
	struct grtrace_words words;

	grtrace_words_split(&words, text);
	assert_int_equal(words.count, 5);
	assert_string_equal(grtrace_words_text(&words, "pid"), "-1");
	assert_string_equal(grtrace_words_text(&words, "comm"), "a pid=7\\\xc3\xa9");
	assert_string_equal(grtrace_words_text(&words, "ring"), "");
	assert_string_equal(grtrace_words_text(&words, "odd"), "\\08\\400\\000\\");
	assert_null(grtrace_words_text(&words, "bare"));
	assert_null(grtrace_words_text(&words, "device"));
}

static void what_is_no_number_is_unknown(void **state)
{
	char text[] = "jobs=9007199254740993 empty= unit=5ms huge=99999999999999999999";
	struct grtrace_words words;

	grtrace_words_split(&words, text);
	assert_int_equal(grtrace_words_number(&words, "jobs"), INT64_C(9007199254740993));
	assert_int_equal(grtrace_words_number(&words, "empty"), -1);
	assert_int_equal(grtrace_words_number(&words, "unit"), -1);
	assert_int_equal(grtrace_words_number(&words, "huge"), -1);
	assert_int_equal(grtrace_words_number(&words, "absent"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escapes_are_undone_after_the_split),
		cmocka_unit_test(what_is_no_number_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
