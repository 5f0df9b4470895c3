// SPDX-License-Identifier: GPL-2.0
#include "common/json.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>
#include <yajl/yajl_gen.h>

#include "common/macros.h"
#include "common/text.h"

/* yajl allocates its state once, and does not check for failure. So the state lives in @data. */
static void *allocate(void *data, size_t size)
{
	struct grtrace_json *json = data;
	void *block = &json->memory[json->memory_used];

	json->memory_used += howmany(size, sizeof(*json->memory));
	assert(json->memory_used <= ARRAY_SIZE(json->memory));
	return block;
}

/* yajl only grows its own output buffer, which print() replaces. */
static void *reallocate(void *data, void *block, size_t size)
{
	return NULL;
}

static void release(void *data, void *block)
{
}

/* yajl's own indenting would give every cell of a table a line, so we add the white space. */
static size_t print_gap(struct grtrace_json *json, const char *token)
{
	bool separator = *token == ',' || *token == ':';

	if (separator)
		putc_unlocked(*token, json->out);
	if (json->gap == '\n' || (separator && !json->compact))
		putc_unlocked(json->gap, json->out);
	for (int i = 0; json->gap == '\n' && !json->compact && i < 2 * json->depth; i++)
		putc_unlocked(' ', json->out);
	json->gap = 0;
	return separator;
}

/* yajl escapes only the controls below 0x20, and passes invalid UTF-8 through. */
static size_t print_character(FILE *out, const char *text)
{
	uint32_t code;
	size_t len = grtrace_text_decode(text, &code);

	if (code == GRTRACE_NOT_UTF8 || grtrace_text_is_control(code))
		fprintf(out, "\\u%04x", code == GRTRACE_NOT_UTF8 ? 0xfffd : code);
	else
		fwrite(text, 1, len, out);
	return len;
}

static void print(void *data, const char *text, size_t len)
{
	struct grtrace_json *json = data;
	const char *end = text + len;
	FILE *out = json->out;

	if (json->gap)
		text += print_gap(json, text);
	while (text < end) {
		if ((unsigned char)*text < 0x7f)
			putc_unlocked(*text++, out);
		else
			text += print_character(out, text);
	}
}

void grtrace_json_start(struct grtrace_json *json, FILE *out)
{
	const yajl_alloc_funcs allocator = { allocate, reallocate, release, json };

	*json = (struct grtrace_json){ .out = out };
	json->generator = yajl_gen_alloc(&allocator);
	yajl_gen_config(json->generator, yajl_gen_print_callback, print, json);
}

void grtrace_json_finish(struct grtrace_json *json)
{
	while (json->depth)
		grtrace_json_close(json);
	fputc('\n', json->out);
}

static void put_string(yajl_gen generator, const char *text)
{
	yajl_gen_string(generator, (const unsigned char *)text, strlen(text));
}

/* Writes @key, if any, and returns the generator that takes the value. */
static yajl_gen begin_value(struct grtrace_json *json, const char *key)
{
	struct grtrace_json_level *level = &json->levels[json->depth];

	assert(!key == (!json->depth || level->is_array));
	level->has_items = true;
	json->gap = level->on_lines ? '\n' : ' ';
	if (key) {
		put_string(json->generator, key);
		json->gap = ' ';
	}
	return json->generator;
}

static void open_level(struct grtrace_json *json, bool is_array, enum grtrace_json_layout layout)
{
	bool on_lines = layout == GRTRACE_JSON_LINES &&
			(!json->depth || json->levels[json->depth].on_lines);

	assert(json->depth + 1 < GRTRACE_JSON_MAX_DEPTH);
	json->levels[++json->depth] = (struct grtrace_json_level){ is_array, on_lines, false };
}

void grtrace_json_object(struct grtrace_json *json, const char *key,
			 enum grtrace_json_layout layout)
{
	yajl_gen_map_open(begin_value(json, key));
	open_level(json, false, layout);
}

void grtrace_json_array(struct grtrace_json *json, const char *key, enum grtrace_json_layout layout)
{
	yajl_gen_array_open(begin_value(json, key));
	open_level(json, true, layout);
}

void grtrace_json_close(struct grtrace_json *json)
{
	const struct grtrace_json_level *level = &json->levels[json->depth--];

	json->gap = level->on_lines && level->has_items ? '\n' : 0;
	if (level->is_array)
		yajl_gen_array_close(json->generator);
	else
		yajl_gen_map_close(json->generator);
}

void grtrace_json_text(struct grtrace_json *json, const char *key, const char *text)
{
	if (text)
		put_string(begin_value(json, key), text);
	else
		grtrace_json_null(json, key);
}

/* yajl cannot leave a string open, but it passes a number on unchecked. */
void grtrace_json_open_text(struct grtrace_json *json, const char *key)
{
	grtrace_json_number(json, key, "\"");
}

void grtrace_json_close_text(struct grtrace_json *json)
{
	fputc('"', json->out);
}

void grtrace_json_texts(struct grtrace_json *json, const char *key, const char *const *texts)
{
	grtrace_json_array(json, key, GRTRACE_JSON_ONE_LINE);
	for (; *texts; texts++)
		grtrace_json_text(json, NULL, *texts);
	grtrace_json_close(json);
}

/* yajl_gen_integer() has no unsigned or fixed-point form, and its sprintf() is slow. */
static void put_digits(struct grtrace_json *json, const char *key, bool negative,
		       uint64_t magnitude, int decimals)
{
	char digits[32], *end = digits + sizeof(digits), *first = end;

	assert(decimals >= 0 && decimals < 20);
	for (int place = 0; magnitude || place <= decimals; place++, magnitude /= 10) {
		if (place && place == decimals)
			*--first = '.';
		*--first = (char)('0' + magnitude % 10);
	}
	if (negative)
		*--first = '-';
	yajl_gen_number(begin_value(json, key), first, end - first);
}

void grtrace_json_fixed(struct grtrace_json *json, const char *key, int64_t value, int decimals)
{
	put_digits(json, key, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, decimals);
}

void grtrace_json_int(struct grtrace_json *json, const char *key, int64_t value)
{
	grtrace_json_fixed(json, key, value, 0);
}

void grtrace_json_uint(struct grtrace_json *json, const char *key, uint64_t value)
{
	put_digits(json, key, false, value, 0);
}

void grtrace_json_count(struct grtrace_json *json, const char *key, int64_t value)
{
	if (value >= 0)
		grtrace_json_int(json, key, value);
	else
		grtrace_json_null(json, key);
}

void grtrace_json_number(struct grtrace_json *json, const char *key, const char *digits)
{
	yajl_gen_number(begin_value(json, key), digits, strlen(digits));
}

void grtrace_json_bool(struct grtrace_json *json, const char *key, bool value)
{
	yajl_gen_bool(begin_value(json, key), value);
}

void grtrace_json_null(struct grtrace_json *json, const char *key)
{
	yajl_gen_null(begin_value(json, key));
}
