/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages for the user, on standard error. A function that fails says why, where the cause is
 * known, and returns a negative errno; its callers pass that on without a word.
 */
#ifndef GRTRACE_COMMON_LOG_H
#define GRTRACE_COMMON_LOG_H

#define GRTRACE_PRINTF(fmt, args) __attribute__((format(printf, fmt, args)))

/* The name that begins each message. */
extern const char *grtrace_log_program;

void grtrace_info(const char *fmt, ...) GRTRACE_PRINTF(1, 2);
void grtrace_warn(const char *fmt, ...) GRTRACE_PRINTF(1, 2);
/* @sentences is ended by NULL. */
void grtrace_warn_all(const char *const *sentences);
/* Returns -@err. */
int grtrace_fail(int err, const char *fmt, ...) GRTRACE_PRINTF(2, 3);
int grtrace_fail_memory(void);

#endif
