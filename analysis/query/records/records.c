// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/records/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/query/records/kfd_text.h"
#include "analysis/query/records/tsg_text.h"
#include "common/mark.h"

void grtrace_event_describe(const struct grtrace_event *event, char *buf, size_t size)
{
	char text[MAX(GRTRACE_KFD_TEXT_MAX, GRTRACE_TSG_TEXT_MAX)];

	if (event->type == GRTRACE_EVENT_KFD) {
		grtrace_kfd_describe(text, event->kfd_event, event->kfd);
		snprintf(buf, size, "%s%s", event->existing ? "existing " : "", text);
	} else if (event->type == GRTRACE_EVENT_TSG) {
		grtrace_tsg_describe(text, event->tsg_event, event->tsg);
		snprintf(buf, size, "%s", text);
	} else if (event->type == GRTRACE_EVENT_MARK) {
		snprintf(buf, size, GRTRACE_MARK_PREFIX "%.*s", (int)strcspn(event->mark, "\n"),
			 event->mark);
	} else if (event->function && *event->function) {
		snprintf(buf, size, "%s%s%s", event->function, *event->caller ? " <- " : "",
			 event->caller);
	} else {
		event->print(event, buf, size);
	}
}

void grtrace_ioctl_describe(const struct grtrace_ioctl_record *record,
			    const struct grtrace_ioctl *call, char *buf, size_t size)
{
	if (record->is_exit)
		snprintf(buf, size,
			 "tid=%" PRId64 "%s%s ret=%" PRId64 " duration_ns=%" PRId64 " comm=%s",
			 record->tid, call ? " cmd=" : "", call ? call->entry.request : "",
			 record->ret, record->duration_ns, record->comm);
	else
		snprintf(buf, size, "tid=%" PRId64 " cmd=%s arg=0x%" PRIx64 " comm=%s", record->tid,
			 record->request, record->arg, record->comm);
}
