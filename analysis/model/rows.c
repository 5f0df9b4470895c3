// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/rows.h"

#include <string.h>

#include "analysis/model/runtime/message.h"
#include "analysis/read/amdkfd.h"
#include "common/kprobes.h"
#include "common/names.h"

#define OUR_PREFIX "grtrace_"

const char *const grtrace_row_source_names[] = { "gpu", "kfd",	   "nvidia", "rocm",	"ftrace",
						 "cpu", "rocprof", "cuda",   "pytorch", NULL };

enum grtrace_row_source grtrace_event_source(const struct grtrace_event *event)
{
	if (event->type == GRTRACE_EVENT_TSG ||
	    (event->type == GRTRACE_EVENT_ERROR &&
	     event->field[GRTRACE_FIELD_KIND] == GRTRACE_ERROR_XID))
		return GRTRACE_SOURCE_NVIDIA;
	if (event->type < GRTRACE_EVENT_KFD || event->stock)
		return GRTRACE_SOURCE_GPU;
	if (event->type == GRTRACE_EVENT_KFD || grtrace_event_is_amdkfd(event) ||
	    (event->name && grtrace_starts(event->name, GRTRACE_KPROBE_PREFIX)))
		return GRTRACE_SOURCE_KFD;
	return GRTRACE_SOURCE_FTRACE;
}

struct grtrace_row grtrace_event_row(const struct grtrace_event *event)
{
	size_t prefix_len = grtrace_starts(event->name, OUR_PREFIX) ? strlen(OUR_PREFIX) : 0;

	return (struct grtrace_row){ GRTRACE_UNKNOWN, grtrace_event_source(event),
				     event->name + prefix_len, GRTRACE_UNKNOWN, "" };
}

struct grtrace_row grtrace_log_row(const struct grtrace_log_record *record)
{
	static const char *const names[] = {
		[GRTRACE_MESSAGE_OTHER] = "log",
		[GRTRACE_MESSAGE_REQUESTED] = "queue_request",
		[GRTRACE_MESSAGE_CREATED] = "queue_create",
		[GRTRACE_MESSAGE_ACQUIRED] = "queue_acquire",
		[GRTRACE_MESSAGE_REUSED] = "queue_reuse",
		[GRTRACE_MESSAGE_RELEASED] = "queue_release",
		[GRTRACE_MESSAGE_DELETED] = "queue_delete",
		[GRTRACE_MESSAGE_DISPATCH] = "dispatch",
		[GRTRACE_MESSAGE_BARRIER] = "barrier",
		[GRTRACE_MESSAGE_MARKER_NEXT] = "log",
		[GRTRACE_MESSAGE_ENQUEUED] = "command_enqueue",
		[GRTRACE_MESSAGE_SUBMITTED] = "command_submit",
		[GRTRACE_MESSAGE_COMPLETED] = "command_complete",
		[GRTRACE_MESSAGE_KERNEL_NAME] = "kernel_name",
		[GRTRACE_MESSAGE_API] = "api",
	};
	struct grtrace_message message;

	grtrace_message_parse(&message, record);
	return (struct grtrace_row){ record->time_ns, GRTRACE_SOURCE_ROCM, names[message.type],
				     GRTRACE_UNKNOWN, record->message };
}
