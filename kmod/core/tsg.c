// SPDX-License-Identifier: GPL-2.0
/* Writes NVIDIA's events. They are the core's so that their adapter can unload at any time. */
#include <linux/module.h>

#include "core.h"
#include "events.h"

unsigned int grtrace_last_xid;

#define AS_CASE(name, symbol)               \
	case symbol:                        \
		grtrace_emit(name, record); \
		break;

void grtrace_tsg_emit(enum grtrace_tsg_event event, const struct grtrace_tsg_record *record)
{
	if (event == GRTRACE_TSG_XID)
		WRITE_ONCE(grtrace_last_xid, record->xid);
	/* An Xid is an error, and no mask hides those. */
	if (event == GRTRACE_TSG_XID ? !grtrace_level_reaches(GRTRACE_LEVEL_SUMMARY) :
				       !grtrace_keeps_event(GRTRACE_BIT_TSG, GRTRACE_LEVEL_SUMMARY))
		return;
	switch (event) {
		GRTRACE_TSG_EVENTS(AS_CASE)
	default:
		break;
	}
}
EXPORT_SYMBOL_GPL(grtrace_tsg_emit);
