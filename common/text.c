// SPDX-License-Identifier: GPL-2.0
#include "common/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

size_t grtrace_text_decode(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7f >> len);

	*code = bytes[0] < 0x80 ? bytes[0] : GRTRACE_NOT_UTF8;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[len] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return len;
}

bool grtrace_text_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0x200e || code == 0x200f ||
	       code == 0x61c;
}

char *grtrace_text_escape(char *buf, size_t size, const char *text)
{
	size_t used = grtrace_text_plain_len(text, strnlen(text, size - 1), '\0');

	memcpy(buf, text, used);
	for (text += used; *text;) {
		uint32_t code;
		size_t len = grtrace_text_decode(text, &code);
		bool plain = code != GRTRACE_NOT_UTF8 && !grtrace_text_is_control(code);

		if (used + (plain ? len : 4) >= size)
			break;
		if (plain) {
			memcpy(buf + used, text, len);
			used += len;
			text += len;
		} else {
			used += sprintf(buf + used, "\\x%02x", (unsigned char)*text++);
		}
	}
	buf[used] = '\0';
	return buf;
}

static bool is_plain_in_quotes(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '\'' && byte != '\\';
}

char *grtrace_text_quote(char *buf, size_t size, const char *text)
{
	static const char bare[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+,./:@-";
	const char *odd = text;
	size_t used;

	if (*text && !text[strspn(text, bare)]) {
		snprintf(buf, size, "%s", text);
		return buf;
	}
	while (is_plain_in_quotes(*odd))
		odd++;
	used = sprintf(buf, *odd ? "$'" : "'");
	for (; *text && used + sizeof("\\000'") <= size; text++)
		used += sprintf(buf + used, is_plain_in_quotes(*text) ? "%c" : "\\%03o",
				(unsigned char)*text);
	memcpy(buf + used, "'", 2);
	return buf;
}

/* With @quote, each of those is doubled. */
static void put_escaped(FILE *out, const char *text, char quote)
{
	for (const char *end = text + strlen(text); text < end;) {
		size_t len = grtrace_text_plain_len(text, end - text, quote);
		uint32_t code;

		if (!len) {
			len = grtrace_text_decode(text, &code);
			if (code == GRTRACE_NOT_UTF8 || grtrace_text_is_control(code)) {
				fprintf(out, "\\x%02x", (unsigned char)*text++);
				continue;
			}
			if (*text == quote)
				fputc(quote, out);
		}
		fwrite(text, 1, len, out);
		text += len;
	}
}

void grtrace_text_put(FILE *out, const char *text)
{
	put_escaped(out, text, '\0');
}

void grtrace_text_printf(FILE *out, const char *fmt, ...)
{
	bool ends_line = fmt[strlen(fmt) - 1] == '\n';
	char text[2 * PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	text[strlen(text) - ends_line] = '\0';
	grtrace_text_put(out, text);
	if (ends_line)
		fputc('\n', out);
}

void grtrace_text_put_csv(FILE *out, const char *text)
{
	bool quoted = strpbrk(text, ",\";");
	char first = text[strspn(text, " ")];

	if (quoted)
		fputc('"', out);
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	put_escaped(out, text, '"');
	if (quoted)
		fputc('"', out);
}
