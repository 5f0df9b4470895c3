// SPDX-License-Identifier: GPL-2.0
#include "plugins/rocm/format.h"

#include <string.h>

#define STRING_BYTES 255

char *grtrace_put_digits(char *at, uint64_t value)
{
	char *end = at + 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > at; value /= 10)
		*--digit = (char)('0' + value % 10);
	return end;
}

/* As "%a" does: that is exact, and needs no arithmetic that could raise the program's flags. */
char *grtrace_put_real(char *at, double value)
{
	uint64_t bits, fraction;
	int exponent;

	memcpy(&bits, &value, sizeof(bits));
	exponent = (int)(bits >> 52 & 0x7ff);
	fraction = bits << 12;
	if (bits >> 63)
		*at++ = '-';
	if (exponent == 0x7ff)
		return fraction ? GRTRACE_PUT(at, "nan") : GRTRACE_PUT(at, "inf");
	at = grtrace_put_hex(at, exponent != 0);
	if (fraction)
		*at++ = '.';
	exponent = exponent ? exponent - 1023 : fraction ? -1022 : 0;
	for (; fraction; fraction <<= 4)
		*at++ = "0123456789abcdef"[fraction >> 60];
	*at++ = 'p';
	if (exponent >= 0)
		*at++ = '+';
	return grtrace_put_signed(at, exponent);
}

char *grtrace_put_string(char *at, const char *text)
{
	size_t length = strnlen(text, STRING_BYTES);

	*at++ = '"';
	at = mempcpy(at, text, length);
	*at++ = '"';
	return text[length] ? GRTRACE_PUT(at, "...") : at;
}
