/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each thread's process, and its id in a container: from a recording's "threads" marks, the kernel's
 * task_newtask, and the column of tgids in trace text. An id that has had two meanings is unknown.
 */
#ifndef GRTRACE_MODEL_THREAD_IDS_H
#define GRTRACE_MODEL_THREAD_IDS_H

#include "analysis/read/event.h"

/* All zeros is a valid start. */
struct grtrace_thread_ids {
	struct grtrace_thread_id *processes;
	struct grtrace_thread_id *host_tids;
	struct grtrace_id *in_containers;
};

int grtrace_thread_ids_study(struct grtrace_thread_ids *ids, const struct grtrace_event *event);

/* This runs for every record, and makes no call for most. */
static inline int grtrace_thread_ids_add(struct grtrace_thread_ids *ids,
					 const struct grtrace_event *event)
{
	if (event->type == GRTRACE_EVENT_MARK || event->tgid > 0 ||
	    (event->name && *event->name == 't'))
		return grtrace_thread_ids_study(ids, event);
	return 0;
}

/* These two return GRTRACE_UNKNOWN if the traces do not tell. */
int64_t grtrace_thread_ids_process(const struct grtrace_thread_ids *ids, int64_t tid);
int64_t grtrace_thread_ids_host_tid(const struct grtrace_thread_ids *ids, int64_t pid,
				    int64_t inner_tid);
bool grtrace_thread_ids_in_container(const struct grtrace_thread_ids *ids, int64_t pid);
void grtrace_thread_ids_free(struct grtrace_thread_ids *ids);

#endif
