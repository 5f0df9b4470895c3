// SPDX-License-Identifier: GPL-2.0
#include "common/json.h"

#include "tests/unit/unit.h"

static char written[512];

static void start(struct grtrace_json *json, enum grtrace_json_layout layout)
{
	grtrace_json_start(json, fmemopen(written, sizeof(written), "w"));
	grtrace_json_array(json, NULL, layout);
}

static const char *finish(struct grtrace_json *json)
{
	grtrace_json_finish(json);
	fclose(json->out);
	return written;
}

static void numbers_are_exact(void **state)
{
	struct grtrace_json json;

	start(&json, GRTRACE_JSON_ONE_LINE);
	grtrace_json_int(&json, NULL, INT64_MIN);
	grtrace_json_uint(&json, NULL, UINT64_MAX);
	grtrace_json_fixed(&json, NULL, -5, 3);
	grtrace_json_fixed(&json, NULL, INT64_MAX, 3);
	grtrace_json_count(&json, NULL, 0);
	grtrace_json_count(&json, NULL, -1);
	assert_string_equal(
		finish(&json),
		"[-9223372036854775808, 18446744073709551615, -0.005, 9223372036854775.807, 0, null]\n");
}

static void any_bytes_give_utf8_with_no_control_character(void **state)
{
	struct grtrace_json json;

	start(&json, GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(&json, NULL, "\"\\\n\x1b\x7f\xc2\x9b\xe2\x80\xa8");
	grtrace_json_text(&json, NULL, "\xc3\xa9\xff\xe2\x82\"\xed\xa0\x80");
	grtrace_json_text(&json, NULL, ",");
	assert_string_equal(finish(&json),
			    "[\"\\\"\\\\\\n\\u001B\\u007f\\u009b\\u2028\", "
			    "\"\xc3\xa9\\ufffd\\ufffd\\ufffd\\\"\\ufffd\\ufffd\\ufffd\", \",\"]\n");
}

static void a_row_stays_on_its_line(void **state)
{
	struct grtrace_json json;

	start(&json, GRTRACE_JSON_LINES);
	grtrace_json_array(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_json_close(&json);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_ONE_LINE);
	grtrace_json_bool(&json, "a", true);
	grtrace_json_array(&json, "b", GRTRACE_JSON_LINES);
	grtrace_json_null(&json, NULL);
	assert_string_equal(finish(&json), "[\n  [],\n  {\"a\": true, \"b\": [null]}\n]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_exact),
		cmocka_unit_test(any_bytes_give_utf8_with_no_control_character),
		cmocka_unit_test(a_row_stays_on_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
