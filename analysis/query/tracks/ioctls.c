// SPDX-License-Identifier: GPL-2.0
/* A track for each thread whose ioctls the annotator saw. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/query/tracks/family.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
};

static int put_call(const struct producer *producer, const struct grtrace_ioctl *call)
{
	const struct grtrace_ioctl_record *entry = &call->entry;
	const struct grtrace_interval time = { MAX(entry->time_ns, 0), MAX(call->exit.time_ns, 0) };
	const struct grtrace_subject subject = { entry->pid, GRTRACE_UNKNOWN, .comm = entry->comm,
						 .time = time };
	const char *comm = grtrace_owners_comm(&producer->session->owners, entry->pid);
	const struct grtrace_arg args[] = {
		{ "arg", grtrace_cell_number(GRTRACE_CELL_ADDRESS, (int64_t)entry->arg), NULL },
		{ "ret", grtrace_cell_signed(call->exit.ret), NULL },
		{ 0 },
	};
	char name[GRTRACE_NAME_SIZE];
	const struct grtrace_track track = { { entry->pid, *comm ? comm : entry->comm },
					     .name = name };

	if (!grtrace_selection_takes(&producer->session->selection, &subject))
		return 0;
	snprintf(name, sizeof(name), "ioctls thread %" PRId64, entry->tid);
	/* A thread mostly waits in an ioctl, so the call does not count as work. */
	grtrace_put_slice(producer->sink,
			  &(struct grtrace_slice){ &track, "ioctl", entry->request, time.from_ns,
						   MAX(time.to_ns, time.from_ns),
						   GRTRACE_STYLE_PRESENT,
						   .args = grtrace_args_of_list(args) });
	return producer->sink->err;
}

static int on_record(void *producer, const struct grtrace_ioctl_record *record,
		     const struct grtrace_ioctl *call)
{
	return call ? put_call(producer, call) : 0;
}

static int put_ioctls(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	struct producer producer = { session, sink };
	int err = 0;

	grtrace_inputs_for_each(input, &session->inputs, GRTRACE_CONTENT_IOCTLS)
		err = err ? err :
			    grtrace_inputs_read_ioctls(&session->inputs, input, on_record,
						       &producer);
	return err;
}

const struct grtrace_track_family grtrace_ioctl_tracks = { GRTRACE_LOAD_IOCTLS, .put = put_ioctls };
