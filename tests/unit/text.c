// SPDX-License-Identifier: GPL-2.0
#include "common/text.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

static void only_whole_harmless_characters_pass(void **state)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80" },
		{ "\xc2\x9b", "\\xc2\\x9b" }, /* CSI */
		{ "\xc0\x9b", "\\xc0\\x9b" }, /* an overlong ESC */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* a line separator */
		{ "\xe2\x80\x8f", "\\xe2\\x80\\x8f" }, /* a right-to-left mark */
		{ "a\xe6\x97", "a\\xe6\\x97" }, /* cut at the length of a comm */
	};
	char buf[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(grtrace_text_escape(buf, sizeof(buf), cases[i][0]),
				    cases[i][1]);
}

static void a_small_buffer_gets_no_half_escape(void **state)
{
	char buf[6];

	assert_string_equal(grtrace_text_escape(buf, sizeof(buf), "ab\x1b"), "ab");
	assert_string_equal(grtrace_text_escape(buf, sizeof(buf), "a\x1bz"), "a\\x1b");
}

static void bash_takes_a_quoted_name_for_that_one_word(void **state)
{
	static const char *const names[] = {
		"",	"my run/a.dat", "$(echo x)`echo y`", "a;echo b",     "*",   "~",
		"it's", "a\\x41",	"a\necho b",	     "\033[2J\3771", "a\\", "!!",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char word[128], shown[128], command[256], expected[64], said[64] = "";
		FILE *shell;

		grtrace_text_quote(word, sizeof(word), names[i]);
		/* A message is escaped as a whole, which must leave the word as it is. */
		assert_string_equal(grtrace_text_escape(shown, sizeof(shown), word), word);
		snprintf(command, sizeof(command), "printf '<%%s>' %s", word);
		setenv("COMMAND", command, 1);
		shell = popen("bash -c \"$COMMAND\"", "r"); /* NOLINT(cert-env33-c) */
		assert_true(fread(said, 1, sizeof(said) - 1, shell) > 0);
		assert_int_equal(pclose(shell), 0);
		snprintf(expected, sizeof(expected), "<%s>", names[i]);
		assert_string_equal(said, expected);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_whole_harmless_characters_pass),
		cmocka_unit_test(a_small_buffer_gets_no_half_escape),
		cmocka_unit_test(bash_takes_a_quoted_name_for_that_one_word),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
