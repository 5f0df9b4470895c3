// SPDX-License-Identifier: GPL-2.0
#include "plugins/rocm/format.h"

#include <string.h>

#define STRING_BYTES 255

#define TENS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

/* Two digits at a time. */
char *grtrace_put_digits(char *at, uint64_t value)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
		TENS("6") TENS("7") TENS("8") TENS("9");
	char *end = at + 2;

	for (uint64_t next = 100; value >= next && end < at + 20; next *= 10)
		end++;
	for (at = end; value > 9; value /= 100)
		memcpy(at -= 2, pairs + 2 * (value % 100), 2);
	if (value)
		at[-1] = (char)('0' + value);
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
