/* SPDX-License-Identifier: GPL-2.0 */
/*
 * printf is too slow here, and not safe in a signal handler. Each of these returns the end of
 * what it wrote, with no NUL: it needs 32 bytes for a number, and 260 for a string.
 */
#ifndef GRTRACE_ROCM_FORMAT_H
#define GRTRACE_ROCM_FORMAT_H

#include <emmintrin.h>
#include <stdint.h>

#define GRTRACE_PUT(at, literal) ((char *)__builtin_mempcpy(at, literal, sizeof(literal) - 1))

/* For 10 and more. */
char *grtrace_put_digits(char *at, uint64_t value);

/* All sixteen digits at once: most arguments are pointers. */
static __always_inline char *grtrace_put_hex(char *at, uint64_t value)
{
	int zeros = __builtin_clzll(value | 1) / 4;
	__m128i bytes = _mm_cvtsi64_si128((long long)__builtin_bswap64(value << 4 * zeros));
	__m128i digits = _mm_and_si128(_mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes),
				       _mm_set1_epi8(15));
	__m128i letters = _mm_and_si128(_mm_cmpgt_epi8(digits, _mm_set1_epi8(9)),
					_mm_set1_epi8('a' - '9' - 1));

	at = GRTRACE_PUT(at, "0x");
	_mm_storeu_si128((void *)at,
			 _mm_add_epi8(_mm_add_epi8(digits, _mm_set1_epi8('0')), letters));
	return at + 16 - zeros;
}

static __always_inline char *grtrace_put_unsigned(char *at, uint64_t value)
{
	if (value > 9)
		return grtrace_put_digits(at, value);
	*at = (char)('0' + value);
	return at + 1;
}

static __always_inline char *grtrace_put_signed(char *at, int64_t value)
{
	if (value < 0)
		*at++ = '-';
	return grtrace_put_unsigned(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *grtrace_put_real(char *at, double value);
/* In quotes, and followed by "..." if it is cut. */
char *grtrace_put_string(char *at, const char *text);

#endif
