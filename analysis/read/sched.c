// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/sched.h"

#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "grtrace_abi.h"

/* A thread's name comes first and may hold anything, so the search is for the last @key. */
static const char *after_last(const char *text, const char *key)
{
	const char *last = NULL;

	for (const char *at = text; (at = strstr(at, key)); at++)
		last = at + strlen(key);
	return last;
}

int64_t grtrace_sched_target(const struct grtrace_event *event)
{
	bool is_switch = !strcmp(event->name, "sched_switch");
	const char *digits;
	char text[256];

	if (!is_switch && !grtrace_starts(event->name, "sched_wak") &&
	    strcmp(event->name, "sched_migrate_task") != 0)
		return GRTRACE_UNKNOWN;
	event->print(event, text, sizeof(text));
	digits = after_last(text, is_switch ? " next_pid=" : " pid=");
	if (digits)
		return strtoll(digits, NULL, 10);
	/* trace-cmd's plugin prints the thread as "NAME:PID [PRIORITY]". */
	digits = after_last(text, " [");
	digits = digits ? memrchr(text, ':', digits - text) : NULL;
	return digits ? strtoll(digits + 1, NULL, 10) : GRTRACE_UNKNOWN;
}
