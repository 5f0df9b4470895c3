/* SPDX-License-Identifier: GPL-2.0 */
/* The words for what a thread was doing, on its own track and on that of a GPU's idle time. */
#ifndef GRTRACE_QUERY_TRACKS_STATES_H
#define GRTRACE_QUERY_TRACKS_STATES_H

#include "analysis/query/tracks/family.h"

/* @by preempted the thread or woke it. Perfetto shows only names, so the name has the former. */
void grtrace_state_name(char name[GRTRACE_NAME_SIZE], enum grtrace_tint state,
			const struct grtrace_task *by);
void grtrace_state_caption(struct grtrace_caption *caption, enum grtrace_tint state,
			   const struct grtrace_task *by, struct grtrace_interval time);

#endif
