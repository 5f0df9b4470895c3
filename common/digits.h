/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as text, for outputs that have millions of them. printf() takes five times as long. */
#ifndef GRTRACE_COMMON_DIGITS_H
#define GRTRACE_COMMON_DIGITS_H

#include <stdint.h>
#include <string.h>

/* Each function writes at most this many bytes and no NUL, and returns the end. */
#define GRTRACE_DIGITS_MAX 21

/* With leading zeros, up to @width digits. */
static inline char *grtrace_digits_padded(char *to, uint64_t value, int width)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	int count = 1, left;

	for (uint64_t limit = 10; count < 20 && (value >= limit || count < width); limit *= 10)
		count++;
	for (left = count; left >= 2; left -= 2, value /= 100)
		memcpy(to + left - 2, pairs + 2 * (value % 100), 2);
	if (left)
		*to = (char)('0' + value);
	return to + count;
}

static inline char *grtrace_digits_unsigned(char *to, uint64_t value)
{
	return grtrace_digits_padded(to, value, 1);
}

static inline char *grtrace_digits_signed(char *to, int64_t value)
{
	if (value < 0)
		*to++ = '-';
	return grtrace_digits_unsigned(to, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* @value / 10^@decimals, for 1 to 18 decimals. It needs one more byte. */
static inline char *grtrace_digits_fixed(char *to, int64_t value, int decimals)
{
	if (value < 0)
		*to++ = '-';
	to = grtrace_digits_padded(to, value < 0 ? -(uint64_t)value : (uint64_t)value,
				   decimals + 1);
	for (int i = 0; i < decimals; i++)
		to[-i] = to[-i - 1];
	to[-decimals] = '.';
	return to + 1;
}

static inline char *grtrace_digits_hex(char *to, uint64_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[value >> shift & 15];
	return to;
}

#endif
