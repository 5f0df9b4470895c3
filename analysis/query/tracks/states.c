// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/tracks/states.h"

#include <stdio.h>

void grtrace_state_name(char name[GRTRACE_NAME_SIZE], enum grtrace_tint state,
			const struct grtrace_task *by)
{
	bool has_culprit = state == GRTRACE_TINT_PREEMPTED && by->tid && *by->comm;

	snprintf(name, GRTRACE_NAME_SIZE, "%s%s%s", grtrace_tints[state].name,
		 has_culprit ? " by " : "", has_culprit ? by->comm : "");
}

void grtrace_state_caption(struct grtrace_caption *caption, enum grtrace_tint state,
			   const struct grtrace_task *by, struct grtrace_interval time)
{
	bool was_woken = state == GRTRACE_TINT_SLEEPING || state == GRTRACE_TINT_IO ||
			 state == GRTRACE_TINT_SYNC;

	grtrace_caption_add(caption, "%s", grtrace_tints[state].name);
	if (by->tid && *by->comm)
		grtrace_caption_add(caption, "%s %s", was_woken ? "until woken by" : "by",
				    by->comm);
	grtrace_caption_add(caption, "%s", grtrace_duration_label(time.to_ns - time.from_ns).text);
}
