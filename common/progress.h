/* SPDX-License-Identifier: GPL-2.0 */
/* A line on standard error while a long read lasts, only if that is a terminal. */
#ifndef GRTRACE_COMMON_PROGRESS_H
#define GRTRACE_COMMON_PROGRESS_H

#include <stdint.h>

/* How many records or lines a reader lets pass between updates. A power of two. */
#define GRTRACE_PROGRESS_STEP 4096

/* Until the end, the caller writes nothing else to the terminal, unless it fails. */
void grtrace_progress_begin(void);
/* @size is the input's, in the same unit as @done. It is not shown if it is less than that. */
void grtrace_progress_update(int64_t records, int64_t done, int64_t size);
void grtrace_progress_end(void);

#endif
