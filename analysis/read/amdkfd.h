/* SPDX-License-Identifier: GPL-2.0 */
/* The stock events of AMD's DKMS driver. The kernel's own amdgpu has none for KFD. */
#ifndef GRTRACE_READ_AMDKFD_H
#define GRTRACE_READ_AMDKFD_H

#include "analysis/read/event.h"

#define GRTRACE_AMDKFD_SYSTEM "amdkfd"
/* The events of the two workers that evict a process for TTM and restore it. */
#define GRTRACE_AMDKFD_WORKERS "kfd_*_process_worker_*"

enum grtrace_amdkfd_step {
	GRTRACE_AMDKFD_OTHER,
	GRTRACE_AMDKFD_EVICT_END,
	GRTRACE_AMDKFD_RESTORE_START,
	GRTRACE_AMDKFD_RESTORE_END,
};

struct grtrace_amdkfd_record {
	enum grtrace_amdkfd_step step;
	/* Newer drivers give the pid, and older ones the PASID. The other is GRTRACE_UNKNOWN. */
	int64_t pid;
	int64_t pasid;
	bool succeeded;
};

bool grtrace_amdkfd_is_name(const char *name);

/* This runs for every record. */
static inline bool grtrace_event_is_amdkfd(const struct grtrace_event *event)
{
	return event->type == GRTRACE_EVENT_OTHER && event->name && event->name[0] == 'k' &&
	       grtrace_amdkfd_is_name(event->name);
}

/* For an event that passes the test above. Fails if its text is damaged. */
bool grtrace_amdkfd_read(struct grtrace_amdkfd_record *record, const struct grtrace_event *event);

#endif
