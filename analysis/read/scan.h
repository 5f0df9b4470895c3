/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps over terminated text, for a log too large for sscanf(). Each returns what follows the
 * thing that it matched, or NULL, and passes NULL on, so that a chain needs one test.
 */
#ifndef GRTRACE_READ_SCAN_H
#define GRTRACE_READ_SCAN_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline bool scan_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool scan_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline const char *scan_blanks(const char *p)
{
	while (p && scan_is_blank(*p))
		p++;
	return p;
}

/* Most that follow skip leading blanks, since pasting adds and removes them. */
static inline const char *scan_word(const char *p, const char *word)
{
	p = scan_blanks(p);
	if (!p)
		return NULL;
	for (; *word; word++, p++) {
		if (*p != *word)
			return NULL;
	}
	return p;
}

static inline const char *scan_optional(const char *p, const char *word)
{
	const char *after = scan_word(p, word);

	return after ? after : p;
}

static inline const char *scan_decimal(const char *p, int64_t *value)
{
	int64_t sum = 0;
	int digits = 0;

	p = scan_blanks(p);
	if (!p || !scan_is_digit(*p))
		return NULL;
	for (; scan_is_digit(*p); p++) {
		if (++digits > 18)
			return NULL;
		sum = sum * 10 + (*p - '0');
	}
	*value = sum;
	return p;
}

/* Unlike scan_decimal(), this takes all 64 bits, and gives a negative number's bit pattern. */
static inline const char *scan_integer(const char *p, uint64_t *value)
{
	const char *digits = p + (*p == '-'), *end = digits;
	uint64_t sum = 0;

	for (; scan_is_digit(*end); end++) {
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, *end - '0', &sum))
			return NULL;
	}
	*value = *p == '-' ? -sum : sum;
	return end == digits ? NULL : end;
}

/* Reads "12.345" as a number of units of @unit_ns. */
static inline const char *scan_time(const char *p, int64_t unit_ns, int64_t *ns)
{
	int64_t fraction = 0, scale = 1;

	p = scan_decimal(p, ns);
	if (!p || *ns >= INT64_MAX / unit_ns)
		return NULL;
	*ns *= unit_ns;
	if (*p != '.')
		return p;
	for (p++; scan_is_digit(*p) && scale < unit_ns; p++, scale *= 10)
		fraction = fraction * 10 + (*p - '0');
	*ns += fraction * (unit_ns / scale);
	while (scan_is_digit(*p))
		p++;
	return p;
}

/* Windows and some releases write no 0x. */
static inline const char *scan_hex(const char *p, uint64_t *value)
{
	uint64_t sum = 0;
	int digits = 0;

	p = scan_blanks(scan_optional(p, "0x"));
	for (; p; p++, digits++) {
		int lower = *p | 0x20;

		if (scan_is_digit(*p))
			sum = sum << 4 | (*p - '0');
		else if (lower >= 'a' && lower <= 'f')
			sum = sum << 4 | (lower - 'a' + 10);
		else
			break;
	}
	if (!digits || digits > 16)
		return NULL;
	*value = sum;
	return p;
}

/* What follows the next @key. */
static inline const char *scan_past(const char *p, const char *key)
{
	p = p ? strstr(p, key) : NULL;
	return p ? p + strlen(key) : NULL;
}

/* Reads one character, which may be written as \xNN. */
static inline const char *scan_escaped(const char *p, char *c)
{
	bool escaped = p[0] == '\\' && p[1] == 'x' && isxdigit((unsigned char)p[2]) &&
		       isxdigit((unsigned char)p[3]);

	*c = (char)(escaped ? strtol((char[]){ p[2], p[3], '\0' }, NULL, 16) : *p);
	return p + (escaped ? 4 : 1);
}

/* The last @key in @text. A name that comes before a key may itself hold that key. */
static inline char *scan_find_last(const char *text, const char *key)
{
	char *last = NULL;

	for (char *at = strstr(text, key); at; at = strstr(at + 1, key))
		last = at;
	return last;
}

/* These two look back from the end of the @len bytes at @text. This one leaves out final blanks. */
static inline size_t scan_trimmed_len(const char *text, size_t len)
{
	while (len && scan_is_blank(text[len - 1]))
		len--;
	return len;
}

/* The length of the one of @endings that the text ends with, or 0. NULL ends the list. */
static inline size_t scan_ending_len(const char *text, size_t len, const char *const *endings)
{
	for (; *endings; endings++) {
		size_t size = strlen(*endings);

		if (len >= size && !memcmp(text + len - size, *endings, size))
			return size;
	}
	return 0;
}

#endif
