// SPDX-License-Identifier: GPL-2.0
/* Writes the KFD events. They are the core's so that their adapter can unload at any time. */
#include <linux/module.h>

#include "core.h"
#include "events.h"
#include "kfd_stats.h"

#define AS_CASE(name, symbol, level)                             \
	case symbol:                                             \
		if (trace_grtrace_kfd_##name##_enabled() &&      \
		    grtrace_keeps_event(GRTRACE_BIT_KFD, level)) \
			grtrace_emit(kfd_##name, record);        \
		break;

void grtrace_kfd_emit(enum grtrace_kfd_event event, const struct grtrace_kfd_record *record)
{
	if (event == GRTRACE_KFD_CREATE && !record->status)
		grtrace_count(GRTRACE_COUNT_KFD_QUEUES);
	if (event == GRTRACE_KFD_FAULT)
		grtrace_kfd_count_fault(record->pid);
	switch (event) {
		GRTRACE_KFD_EVENTS(AS_CASE)
	default:
		break;
	}
}
EXPORT_SYMBOL_GPL(grtrace_kfd_emit);
