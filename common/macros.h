/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_COMMON_MACROS_H
#define GRTRACE_COMMON_MACROS_H

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
/* For qsort(). */
#define GRTRACE_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
