/* SPDX-License-Identifier: GPL-2.0 */
/*
 * printf is too slow here, and not safe in a signal handler. Each of these returns the end of
 * what it wrote, with no NUL: at most 32 bytes for a number, and 260 for a string.
 */
#ifndef GRTRACE_ROCM_FORMAT_H
#define GRTRACE_ROCM_FORMAT_H

#include <stdint.h>

#define GRTRACE_PUT(at, literal) ((char *)__builtin_mempcpy(at, literal, sizeof(literal) - 1))

char *grtrace_put_hex(char *at, uint64_t value);
char *grtrace_put_unsigned(char *at, uint64_t value);
char *grtrace_put_signed(char *at, int64_t value);
char *grtrace_put_real(char *at, double value);
/* In quotes, and followed by "..." if it is cut. */
char *grtrace_put_string(char *at, const char *text);

#endif
