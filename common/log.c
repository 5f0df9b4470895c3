// SPDX-License-Identifier: GPL-2.0
#include "common/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"

#define MESSAGE_MAX 4096

const char *grtrace_log_program = "grtrace";

/* Messages quote file names and other text that is not ours. */
static GRTRACE_PRINTF(2, 0) void say(const char *prefix, const char *fmt, va_list args)
{
	char raw[MESSAGE_MAX], shown[GRTRACE_ESCAPED(MESSAGE_MAX)];
	int saved = errno;

	vsnprintf(raw, sizeof(raw), fmt, args);
	fprintf(stderr, "%s: %s%s\n", grtrace_log_program, prefix,
		grtrace_text_escape(shown, sizeof(shown), raw));
	errno = saved;
}

void grtrace_info(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("", fmt, args);
	va_end(args);
}

void grtrace_warn(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("warning: ", fmt, args);
	va_end(args);
}

void grtrace_warn_all(const char *const *sentences)
{
	for (; *sentences; sentences++)
		grtrace_warn("%s", *sentences);
}

int grtrace_fail(int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("error: ", fmt, args);
	va_end(args);
	return err > 0 ? -err : -EIO;
}

int grtrace_fail_memory(void)
{
	return grtrace_fail(ENOMEM, "out of memory");
}
