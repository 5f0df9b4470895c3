// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/amd_log/wrap.h"

#include <stdbool.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* Docker splits a longer line into pieces of this size. */
#define DOCKER_PIECE 16384

struct unwrapping {
	/* The text is written over the start of the line, which the parser has already passed. */
	char *out;
	bool has_key;
	bool is_complete;
};

static void put(struct unwrapping *unwrapping, const void *text, size_t len)
{
	char *start = memmove(unwrapping->out, text, len), *end = start + len;

	*end = '\0';
	/* A CR ends a record as a newline or a NUL does, and keeps the text on one line. */
	while ((start = strchrnul(start, '\n')) < end)
		*start++ = '\r';
	unwrapping->out = end;
}

/* Each callback returns whether the parser should go on. */
static int on_key(void *data, const unsigned char *key, size_t len)
{
	struct unwrapping *unwrapping = data;

	if (unwrapping->has_key)
		return false;
	unwrapping->has_key = (len == strlen("log") && !memcmp(key, "log", len)) ||
			      (len == strlen("MESSAGE") && !memcmp(key, "MESSAGE", len));
	return true;
}

static int on_end(void *data)
{
	struct unwrapping *unwrapping = data;

	unwrapping->is_complete = unwrapping->has_key;
	return !unwrapping->has_key;
}

static int on_string(void *data, const unsigned char *text, size_t len)
{
	struct unwrapping *unwrapping = data;

	if (unwrapping->has_key)
		put(unwrapping, text, len);
	return on_end(data);
}

/* journalctl writes a message that has colour codes as an array of bytes. */
static int on_integer(void *data, long long byte)
{
	struct unwrapping *unwrapping = data;

	if (unwrapping->has_key)
		put(unwrapping, &(char){ (char)byte }, 1);
	return true;
}

size_t grtrace_log_unwrap_json(char *line, size_t len)
{
	static const yajl_callbacks callbacks = { .yajl_integer = on_integer,
						  .yajl_string = on_string,
						  .yajl_map_key = on_key,
						  .yajl_end_array = on_end };
	struct unwrapping unwrapping = { .out = line };
	yajl_handle parser = *line == '{' ? yajl_alloc(&callbacks, NULL, &unwrapping) : NULL;

	if (!parser)
		return len;
	yajl_config(parser, yajl_dont_validate_strings, 1);
	yajl_parse(parser, (unsigned char *)line, len);
	yajl_free(parser);
	if (!unwrapping.has_key)
		return len;
	if (!unwrapping.is_complete || unwrapping.out - line == DOCKER_PIECE) {
		while (unwrapping.out > line && unwrapping.out[-1] != '\r')
			unwrapping.out--;
	}
	*unwrapping.out = '\0';
	return unwrapping.out - line;
}
