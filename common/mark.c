// SPDX-License-Identifier: GPL-2.0
#include "common/mark.h"

#include <string.h>

#include "common/names.h"

int grtrace_mark_sched_gap(const char *mark)
{
	if (grtrace_starts(mark, GRTRACE_MARK_BEGIN) || grtrace_starts(mark, GRTRACE_MARK_LIVE))
		return !!strstr(mark, " sched=" GRTRACE_MARK_SCHED_FILTERED);
	return grtrace_starts(mark, GRTRACE_MARK_SCHED_STOP) -
	       grtrace_starts(mark, GRTRACE_MARK_SCHED_RESUME);
}
