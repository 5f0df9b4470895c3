/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes JSON to a FILE as it is made, through yajl. The caller checks the FILE for errors.
 *
 * Each value takes a @key: its name in the open object, or NULL in an array or at the top.
 */
#ifndef GRTRACE_COMMON_JSON_H
#define GRTRACE_COMMON_JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* How an object or array is laid out. Everything inside a ONE_LINE one is on that line too. */
enum grtrace_json_layout { GRTRACE_JSON_ONE_LINE, GRTRACE_JSON_LINES };

#define GRTRACE_JSON_MAX_DEPTH 16

/* Holds no resource, so it can be dropped unfinished. Must not be copied once started. */
struct grtrace_json {
	FILE *out;
	/* Leaves out the space after commas and colons. May be set after grtrace_json_start(). */
	bool compact;

	struct yajl_gen_t *generator;
	struct grtrace_json_level {
		bool is_array, on_lines, has_items;
	} levels[GRTRACE_JSON_MAX_DEPTH];
	int depth;
	/* The white space that is due before the next token: a space, a new line, or 0. */
	char gap;
	/* The string in hand is not all ASCII. */
	bool is_unusual;
	/* Tokens gather here, which is far quicker than giving each to stdio. */
	size_t nr_pending;
	char pending[4096];
	size_t memory_used;
	max_align_t memory[64];
};

void grtrace_json_start(struct grtrace_json *json, FILE *out);
/* Closes whatever is still open, and ends the line. */
void grtrace_json_finish(struct grtrace_json *json);

void grtrace_json_object(struct grtrace_json *json, const char *key,
			 enum grtrace_json_layout layout);
void grtrace_json_array(struct grtrace_json *json, const char *key,
			enum grtrace_json_layout layout);
/* Closes the innermost object or array. */
void grtrace_json_close(struct grtrace_json *json);

/*
 * Takes any bytes, as @key does. A byte that is not UTF-8 becomes U+FFFD, and control characters
 * are escaped. A NULL @text gives null.
 */
void grtrace_json_text(struct grtrace_json *json, const char *key, const char *text);
/* Between these two, the caller writes a long string to @json->out, already escaped. */
void grtrace_json_open_text(struct grtrace_json *json, const char *key);
void grtrace_json_close_text(struct grtrace_json *json);
/* An array of strings. @texts ends with NULL. */
void grtrace_json_texts(struct grtrace_json *json, const char *key, const char *const *texts);
void grtrace_json_int(struct grtrace_json *json, const char *key, int64_t value);
void grtrace_json_uint(struct grtrace_json *json, const char *key, uint64_t value);
/* A count or a duration, which is null if negative, as GRTRACE_UNKNOWN is. */
void grtrace_json_count(struct grtrace_json *json, const char *key, int64_t value);
/* Exactly @value / 10^@decimals: nanoseconds with 3 decimals give microseconds. */
void grtrace_json_fixed(struct grtrace_json *json, const char *key, int64_t value, int decimals);
/* A number that the caller has formatted. */
void grtrace_json_number(struct grtrace_json *json, const char *key, const char *digits);
void grtrace_json_bool(struct grtrace_json *json, const char *key, bool value);
void grtrace_json_null(struct grtrace_json *json, const char *key);

#endif
