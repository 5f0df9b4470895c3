// SPDX-License-Identifier: GPL-2.0
/* A track for each thread of the ROCm log: HIP's calls, and marks for kernels and their packets. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/runtime/message.h"
#include "analysis/output/perfetto/perfetto.h"
#include "common/log.h"
#include "common/text.h"

/* Opens the event and its arguments, if it is selected. With no end it is a mark. */
static bool open_event(struct grtrace_perfetto_rocm *rocm, const struct grtrace_log_thread *thread,
		       const char *category, const char *name, int64_t from_ns, int64_t to_ns)
{
	const char *base = strrchr(rocm->path, '/'), *track = thread->name;
	int64_t pid = grtrace_owners_host_pid(rocm->owners, thread->pid);
	const char *comm = grtrace_owners_comm(rocm->owners, pid);
	struct grtrace_json_trace *json = rocm->json;
	struct grtrace_json_place place;
	char title[128] = "ROCm process";

	if (!grtrace_perfetto_wants(rocm, pid, thread->pid, comm, from_ns, MAX(from_ns, to_ns)))
		return false;
	if (pid < 0)
		snprintf(title, sizeof(title), "ROCm log %s", base ? base + 1 : rocm->path);
	place = grtrace_json_process(json, pid, *comm ? comm : title);
	if (to_ns == GRTRACE_UNKNOWN)
		grtrace_json_open_instant(json, category, name,
					  grtrace_json_first_row(json, place, track), from_ns);
	else
		grtrace_json_open_slice(json, category, name,
					grtrace_json_row(json, place, track, from_ns, to_ns),
					from_ns, to_ns);
	fputs(",\"args\":{", json->out);
	return true;
}

static void put_call(void *data, const struct grtrace_log_call *call)
{
	struct grtrace_perfetto_rocm *rocm = data;
	FILE *out = rocm->json->out;

	if (!open_event(rocm, call->thread, "hip", call->name, call->from_ns, call->to_ns))
		return;
	if (call->arguments) {
		fputs("\"arguments\":", out);
		grtrace_text_put_json(out, call->arguments);
	}
	if (call->result) {
		fputs(call->arguments ? ",\"result\":" : "\"result\":", out);
		grtrace_text_put_json(out, call->result);
	}
	fputs("}}", out);
}

static void put_sizes(FILE *out, const char *name, const uint32_t size[3])
{
	if (size[0])
		fprintf(out, ",\"%s\":\"%" PRIu32 "x%" PRIu32 "x%" PRIu32 "\"", name, size[0],
			size[1], size[2]);
}

/* No id ties a kernel's name to its packet, so each is a mark of its own. */
static int add_launch(struct grtrace_perfetto_rocm *rocm, const struct grtrace_log_thread *thread,
		      const struct grtrace_message *message, int64_t time_ns)
{
	FILE *out = rocm->json->out;
	char *name;

	if (message->type == GRTRACE_MESSAGE_DISPATCH) {
		if (!open_event(rocm, thread, "dispatch", "dispatch", time_ns, GRTRACE_UNKNOWN))
			return 0;
		fprintf(out, "\"queue\":\"0x%" PRIx64 "\"", message->address);
		put_sizes(out, "grid", message->sizes.grid);
		put_sizes(out, "workgroup", message->sizes.workgroup);
		fputs("}}", out);
		return 0;
	}
	if (thread->builds_graph)
		return 0;
	name = strndup(message->name, message->name_len);
	if (!name)
		return grtrace_fail_memory();
	if (open_event(rocm, thread, "kernel", name, time_ns, GRTRACE_UNKNOWN))
		fputs("}}", out);
	free(name);
	return 0;
}

int grtrace_perfetto_put_record(void *data, const struct grtrace_log_record *record)
{
	struct grtrace_perfetto_rocm *rocm = data;
	struct grtrace_log_thread *thread;
	struct grtrace_message message;

	grtrace_message_parse(&message, record);
	if (message.type != GRTRACE_MESSAGE_API && message.type != GRTRACE_MESSAGE_DISPATCH &&
	    message.type != GRTRACE_MESSAGE_KERNEL_NAME)
		return 0;
	if (record->time_ns == GRTRACE_UNKNOWN) {
		rocm->timeless++;
		return 0;
	}
	rocm->calls.fn = put_call;
	rocm->calls.data = rocm;
	thread = grtrace_log_calls_thread(&rocm->calls, record);
	if (!thread)
		return -ENOMEM;
	if (message.type != GRTRACE_MESSAGE_API)
		return add_launch(rocm, thread, &message, record->time_ns);
	thread->builds_graph = message.builds_graph;
	return grtrace_log_calls_add(&rocm->calls, thread, record);
}
