// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/sched.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/read/scan.h"
#include "common/names.h"
#include "grtrace_abi.h"

int64_t grtrace_sched_target(const struct grtrace_event *event)
{
	bool is_switch = !strcmp(event->name, "sched_switch");
	const char *at;
	char text[256];

	if (!is_switch && !grtrace_starts(event->name, "sched_wak") &&
	    strcmp(event->name, "sched_migrate_task") != 0)
		return GRTRACE_UNKNOWN;
	event->print(event, text, sizeof(text));
	at = scan_find_last(text, is_switch ? " next_pid=" : " pid=");
	if (at)
		return strtoll(strchr(at, '=') + 1, NULL, 10);
	/* trace-cmd's plugin prints the thread as "NAME:PID [PRIORITY]". */
	at = scan_find_last(text, " [");
	at = at ? memrchr(text, ':', at - text) : NULL;
	return at ? strtoll(at + 1, NULL, 10) : GRTRACE_UNKNOWN;
}
