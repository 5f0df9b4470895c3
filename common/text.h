/* SPDX-License-Identifier: GPL-2.0 */
/* Any process may name itself with any bytes. These keep such names harmless. */
#ifndef GRTRACE_COMMON_TEXT_H
#define GRTRACE_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Room for the escaped form of a string that fits in @size bytes. */
#define GRTRACE_ESCAPED(size) ((size)*4)

#define GRTRACE_NOT_UTF8 UINT32_MAX

/* How many of the first @len bytes are printable ASCII other than @except. */
static inline size_t grtrace_text_plain_len(const char *text, size_t len, char except)
{
	typedef signed char bytes __attribute__((vector_size(16)));
	size_t at = 0;

	for (; at + sizeof(bytes) <= len; at += sizeof(bytes)) {
		uint64_t halves[2];
		bytes some;

		memcpy(&some, text + at, sizeof(some));
		some = (some < ' ') | (some > '~') | (some == (signed char)except);
		memcpy(halves, &some, sizeof(halves));
		if (halves[0] | halves[1])
			break;
	}
	while (at < len && text[at] >= ' ' && text[at] <= '~' && text[at] != except)
		at++;
	return at;
}

/* Returns the length of the character at @text. An invalid byte gives 1 and GRTRACE_NOT_UTF8. */
size_t grtrace_text_decode(const char *text, uint32_t *code);
/* C0 and C1 controls, line separators, and the characters that change the direction of text. */
bool grtrace_text_is_control(uint32_t code);

/* Writes control characters and bytes that are not UTF-8 as \xNN. Returns @buf. */
char *grtrace_text_escape(char *buf, size_t size, const char *text);
/* The same, of any length. */
void grtrace_text_put(FILE *out, const char *text);
/* printf() for a line or less. All is escaped, except a newline at the end of @fmt. */
void grtrace_text_printf(FILE *out, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* One word of a command that the user may paste into a shell. Returns @buf. */
char *grtrace_text_quote(char *buf, size_t size, const char *text);
/* A field that a spreadsheet takes for neither a formula nor several fields. */
void grtrace_text_put_csv(FILE *out, const char *text);

#endif
