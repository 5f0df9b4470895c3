// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "common/text.h"

#define MASK "[address]"
#define CUT "..."
#define TEXT_MAX 4096

/*
 * The length of the kernel address at @text, or 0. On 64-bit machines these begin with the byte
 * 0xff. A marker may print one in decimal, and a shortened name may have only its first part.
 */
static size_t address_length(const char *text)
{
	size_t prefix = strncasecmp(text, "0x", 2) ? 0 : 2;
	size_t hex = strspn(text + prefix, "0123456789abcdefABCDEF");
	size_t decimal = strspn(text + (*text == '-'), "0123456789");

	if ((hex == 16 && !strncasecmp(text + prefix, "ff", 2)) ||
	    (hex >= 10 && hex <= 32 && !strncasecmp(text + prefix, "ffff", 4)))
		return prefix + hex;
	if (*text == '-')
		return decimal >= 14 && decimal <= 17 ? decimal + 1 : 0;
	return decimal == 20 && strncmp(text, "18374", 5) >= 0 ? decimal : 0;
}

char *grtrace_html_clean(char *buf, size_t size, const char *text)
{
	char masked[TEXT_MAX + sizeof(MASK)], *end = masked;
	bool in_number = false;

	while (*text && end < masked + TEXT_MAX && end < masked + size) {
		bool is_digit = isxdigit((unsigned char)*text);
		size_t length = (is_digit && !in_number) || *text == '-' ? address_length(text) : 0;

		if (length)
			end = stpcpy(end, MASK);
		else
			*end++ = *text;
		text += length ?: 1;
		in_number = is_digit;
	}
	*end = '\0';
	grtrace_text_escape(buf, size - strlen(CUT), masked);
	if (*text || strlen(buf) + GRTRACE_ESCAPED(1) >= size - strlen(CUT))
		memcpy(buf + strlen(buf), CUT, sizeof(CUT));
	return buf;
}

void grtrace_html_put(FILE *out, const char *text)
{
	char cleaned[TEXT_MAX];

	for (text = grtrace_html_clean(cleaned, sizeof(cleaned), text); *text; text++) {
		if (strchr("<>&\"", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
	}
}

void grtrace_html_printf(FILE *out, const char *fmt, ...)
{
	char text[2 * TEXT_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	grtrace_html_put(out, text);
}

static const char *string_escape(char byte)
{
	switch (byte) {
	case '<':
		return "\\u003c";
	case '"':
		return "\\\"";
	case '\\':
		return "\\\\";
	case '\t':
		return "\\t";
	default:
		return NULL;
	}
}

void grtrace_html_put_string(FILE *out, const char *cleaned)
{
	fputc('"', out);
	for (; *cleaned; cleaned++) {
		if (string_escape(*cleaned))
			fputs(string_escape(*cleaned), out);
		else
			fputc(*cleaned, out);
	}
	fputc('"', out);
}

size_t grtrace_html_string_size(const char *cleaned)
{
	size_t size = 2;

	for (; *cleaned; cleaned++)
		size += strlen(string_escape(*cleaned) ?: " ");
	return size;
}
