// SPDX-License-Identifier: GPL-2.0
/* A track for each thread of the ROCm log: HIP's calls, and instants for kernels and packets. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/model/runtime/log_calls.h"
#include "analysis/model/runtime/message.h"
#include "analysis/query/tracks/family.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
	/* It stands for the process of a log that has no pids. */
	char log_name[GRTRACE_NAME_SIZE];
	struct grtrace_log_calls calls;
	/* How many calls and launches are left out for having no time. */
	int64_t timeless;
};

/* @slice lacks only its track. If its end is unknown, it is an instant. */
static void put(const struct producer *producer, const struct grtrace_log_thread *thread,
		struct grtrace_slice slice)
{
	const struct grtrace_session *session = producer->session;
	int64_t pid = grtrace_owners_host_pid(&session->owners, thread->pid);
	const char *comm = grtrace_owners_comm(&session->owners, pid);
	const char *nameless = pid < 0 ? producer->log_name : "ROCm process";
	const struct grtrace_track track = { { pid, *comm ? comm : nameless },
					     .name = thread->name };
	const struct grtrace_subject subject = {
		pid, thread->pid, .time = { slice.from_ns, MAX(slice.from_ns, slice.to_ns) }
	};

	if (!grtrace_selection_takes(&session->selection, &subject))
		return;
	slice.track = &track;
	if (slice.to_ns != GRTRACE_UNKNOWN) {
		grtrace_put_slice(producer->sink, &slice);
		return;
	}
	slice.to_ns = slice.from_ns;
	grtrace_put_instant(producer->sink, &slice);
}

static void walk_call(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_log_call *call = subject;

	if (call->arguments)
		fn(data,
		   &(struct grtrace_arg){ "arguments", grtrace_cell_text(call->arguments), NULL });
	if (call->result)
		fn(data, &(struct grtrace_arg){ "result", grtrace_cell_text(call->result), NULL });
}

static void put_call(void *producer, const struct grtrace_log_call *call)
{
	put(producer, call->thread,
	    (struct grtrace_slice){ NULL, "hip", call->name, call->from_ns, call->to_ns,
				    .args = { walk_call, call } });
}

static void walk_sizes(const char *name, const uint32_t size[3], grtrace_arg_fn fn, void *data)
{
	if (size[0])
		fn(data, &(struct grtrace_arg){ name, grtrace_cell_sizes(size), NULL });
}

static void walk_dispatch(const void *subject, grtrace_arg_fn fn, void *data)
{
	const struct grtrace_message *message = subject;

	fn(data, &(struct grtrace_arg){ "queue", GRTRACE_CELL(ADDRESS, message->address), NULL });
	walk_sizes("grid", message->sizes.grid, fn, data);
	walk_sizes("workgroup", message->sizes.workgroup, fn, data);
}

/* No id ties a kernel's name to its packet, so each is an instant of its own. */
static int put_launch(const struct producer *producer, const struct grtrace_log_thread *thread,
		      const struct grtrace_message *message, int64_t time_ns)
{
	char *name;

	if (message->type == GRTRACE_MESSAGE_DISPATCH) {
		put(producer, thread,
		    (struct grtrace_slice){ NULL, "dispatch", "dispatch", time_ns, GRTRACE_UNKNOWN,
					    .args = { walk_dispatch, message } });
		return 0;
	}
	if (thread->builds_graph)
		return 0;
	name = strndup(message->name, message->name_len);
	if (!name)
		return grtrace_fail_memory();
	put(producer, thread,
	    (struct grtrace_slice){ NULL, "kernel", name, time_ns, .to_ns = GRTRACE_UNKNOWN });
	free(name);
	return 0;
}

static int on_record(void *data, const struct grtrace_log_record *record)
{
	struct producer *producer = data;
	struct grtrace_log_thread *thread;
	struct grtrace_message message;

	grtrace_message_parse(&message, record);
	if (message.type != GRTRACE_MESSAGE_API && message.type != GRTRACE_MESSAGE_DISPATCH &&
	    message.type != GRTRACE_MESSAGE_KERNEL_NAME)
		return 0;
	if (record->time_ns == GRTRACE_UNKNOWN) {
		producer->timeless++;
		return 0;
	}
	thread = grtrace_log_calls_thread(&producer->calls, record);
	if (!thread)
		return -ENOMEM;
	if (message.type != GRTRACE_MESSAGE_API)
		return put_launch(producer, thread, &message, record->time_ns);
	thread->builds_graph = message.builds_graph;
	return grtrace_log_calls_add(&producer->calls, thread, record);
}

static int put_logs(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	struct producer producer = { session, sink,
				     .calls = { .fn = put_call, .data = &producer } };
	int err = 0;

	grtrace_inputs_for_each(log, &session->inputs, GRTRACE_CONTENT_LOG) {
		snprintf(producer.log_name, sizeof(producer.log_name), "ROCm log %s",
			 basename(log->file->path));
		err = err ? err :
			    grtrace_inputs_read_log(&session->inputs, log, on_record, &producer);
		grtrace_log_calls_end(&producer.calls);
	}
	if (producer.timeless)
		grtrace_session_warn(
			session,
			"%" PRId64 " calls and launches of the log have no time, and are left out",
			producer.timeless);
	return err;
}

const struct grtrace_track_family grtrace_log_tracks = { GRTRACE_LOAD_LOGS_AGAIN, .put = put_logs };
