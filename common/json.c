// SPDX-License-Identifier: GPL-2.0
#include "common/json.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>
#include <yajl/yajl_gen.h>

#include "common/digits.h"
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

static void flush(struct grtrace_json *json)
{
	fwrite(json->pending, 1, json->nr_pending, json->out);
	json->nr_pending = 0;
}

static inline void put_byte(struct grtrace_json *json, char byte)
{
	json->pending[json->nr_pending++] = byte;
	if (json->nr_pending == sizeof(json->pending))
		flush(json);
}

/* yajl's own indenting would give every cell of a table a line, so we add the white space. */
static size_t print_gap(struct grtrace_json *json, const char *token)
{
	bool separator = *token == ',' || *token == ':';

	if (separator)
		put_byte(json, *token);
	if (json->gap == '\n' || (separator && !json->compact))
		put_byte(json, json->gap);
	for (int i = 0; json->gap == '\n' && !json->compact && i < 2 * json->depth; i++)
		put_byte(json, ' ');
	json->gap = 0;
	return separator;
}

/* yajl escapes only the controls below 0x20, and passes invalid UTF-8 through. */
static size_t print_character(struct grtrace_json *json, const char *text)
{
	uint32_t code;
	size_t len = grtrace_text_decode(text, &code);

	if (code == GRTRACE_NOT_UTF8 || grtrace_text_is_control(code)) {
		flush(json);
		fprintf(json->out, "\\u%04x", code == GRTRACE_NOT_UTF8 ? 0xfffd : code);
		return len;
	}
	for (size_t i = 0; i < len; i++)
		put_byte(json, text[i]);
	return len;
}

static __attribute__((noinline)) void print_slowly(struct grtrace_json *json, const char *text,
						   size_t len)
{
	for (size_t at = json->gap ? print_gap(json, text) : 0; at < len;) {
		if ((unsigned char)text[at] < 0x7f)
			put_byte(json, text[at++]);
		else
			at += print_character(json, text + at);
	}
}

/* yajl calls this for every quote, comma and colon. */
static void print(void *data, const char *text, size_t len)
{
	struct grtrace_json *json = data;
	size_t used = json->nr_pending;

	if (json->gap || json->is_unusual || len >= sizeof(json->pending) - used) {
		print_slowly(json, text, len);
		return;
	}
	json->nr_pending = used + len;
	if (len == 1)
		json->pending[used] = *text;
	else
		memcpy(json->pending + used, text, len);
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
	flush(json);
	fputc('\n', json->out);
}

static inline void put_string(struct grtrace_json *json, const char *text)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t len = 0;

	while (bytes[len] && bytes[len] < 0x7f)
		len++;
	json->is_unusual = bytes[len];
	yajl_gen_string(json->generator, bytes, bytes[len] ? strlen(text) : len);
	json->is_unusual = false;
}

/* Writes @key, if any, and returns the generator that takes the value. */
static yajl_gen begin_value(struct grtrace_json *json, const char *key)
{
	struct grtrace_json_level *level = &json->levels[json->depth];
	char space = json->compact ? 0 : ' ';

	assert(!key == (!json->depth || level->is_array));
	level->has_items = true;
	json->gap = (char)(level->on_lines ? '\n' : space);
	if (key) {
		put_string(json, key);
		json->gap = space;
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
	yajl_gen generator = begin_value(json, key);

	if (text)
		put_string(json, text);
	else
		yajl_gen_null(generator);
}

/* yajl cannot leave a string open, but it passes a number on unchecked. */
void grtrace_json_open_text(struct grtrace_json *json, const char *key)
{
	grtrace_json_number(json, key, "\"");
	flush(json);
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
static void put_digits(struct grtrace_json *json, const char *key, const char *digits,
		       const char *end)
{
	yajl_gen_number(begin_value(json, key), digits, end - digits);
}

void grtrace_json_fixed(struct grtrace_json *json, const char *key, int64_t value, int decimals)
{
	char digits[GRTRACE_DIGITS_MAX + 1];

	assert(decimals >= 0 && decimals < 19);
	put_digits(json, key, digits,
		   decimals ? grtrace_digits_fixed(digits, value, decimals) :
			      grtrace_digits_signed(digits, value));
}

void grtrace_json_int(struct grtrace_json *json, const char *key, int64_t value)
{
	grtrace_json_fixed(json, key, value, 0);
}

void grtrace_json_uint(struct grtrace_json *json, const char *key, uint64_t value)
{
	char digits[GRTRACE_DIGITS_MAX];

	put_digits(json, key, digits, grtrace_digits_unsigned(digits, value));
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
