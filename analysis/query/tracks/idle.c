// SPDX-License-Identifier: GPL-2.0
/*
 * A track for each GPU's idle time, by reason. Without the scheduler's events it would only repeat
 * the jobs' waits and the calls, so it is then left out.
 */
#include "analysis/query/idle/idle.h"

#include "analysis/query/tracks/jobs.h"
#include "analysis/query/tracks/states.h"

struct producer {
	const struct grtrace_session *session;
	struct grtrace_track_sink *sink;
};

static const enum grtrace_tint tints[GRTRACE_NR_IDLE_REASONS] = {
	[GRTRACE_IDLE_RUNNING] = GRTRACE_TINT_RUNNING,
	[GRTRACE_IDLE_PREEMPTED] = GRTRACE_TINT_PREEMPTED,
	[GRTRACE_IDLE_SLEEPING] = GRTRACE_TINT_SLEEPING,
	[GRTRACE_IDLE_IO] = GRTRACE_TINT_IO,
	[GRTRACE_IDLE_SYNC] = GRTRACE_TINT_SYNC,
	[GRTRACE_IDLE_HOST] = GRTRACE_TINT_HOST,
	[GRTRACE_IDLE_LAUNCH] = GRTRACE_TINT_LAUNCH,
	[GRTRACE_IDLE_DEPENDENCY] = GRTRACE_TINT_DEPENDENCY,
	[GRTRACE_IDLE_EVICTED] = GRTRACE_TINT_EVICTED,
	[GRTRACE_IDLE_UNKNOWN] = GRTRACE_TINT_UNKNOWN,
};

static void caption_piece(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_idle_piece *piece = subject;

	grtrace_state_caption(caption, tints[piece->reason], &piece->by, piece->time);
	if (*piece->thread.comm)
		grtrace_caption_add(caption, "(%s)", piece->thread.comm);
	if (*piece->marker)
		grtrace_caption_add(caption, "in %s", piece->marker);
}

static int put_piece(void *data, const struct grtrace_idle_piece *piece)
{
	const struct producer *producer = data;
	char gpu[GRTRACE_NAME_SIZE], name[GRTRACE_NAME_SIZE];
	const struct grtrace_track track = { { GRTRACE_UNKNOWN, gpu },
					     "idle",
					     .subtitle = piece->ring ? piece->ring->device : "" };
	const struct grtrace_arg args[] = {
		{ "tid", grtrace_cell_count(piece->thread.tid ?: GRTRACE_UNKNOWN), NULL },
		{ "comm", grtrace_cell_text(piece->thread.comm), NULL },
		{ "by_tid", grtrace_cell_count(piece->by.tid ?: GRTRACE_UNKNOWN), NULL },
		{ "by_comm", grtrace_cell_text(piece->by.comm), NULL },
		{ "marker", grtrace_cell_text(piece->marker), NULL },
		{ 0 },
	};

	grtrace_state_name(name, tints[piece->reason], &piece->by);
	grtrace_gpu_group_name(gpu, producer->session, piece->ring);
	grtrace_put_slice(producer->sink,
			  &(struct grtrace_slice){ &track, "idle", name, piece->time.from_ns,
						   piece->time.to_ns, GRTRACE_STYLE_PRESENT,
						   .args = grtrace_args_of_list(args),
						   .caption = caption_piece, .subject = piece,
						   .tint = tints[piece->reason] });
	return producer->sink->err;
}

static int put_idle(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	if (!session->threads.nr_switches)
		return 0;
	return grtrace_idle_walk(session, put_piece, &(struct producer){ session, sink });
}

const struct grtrace_track_family grtrace_idle_tracks = { GRTRACE_LOAD_FOR_IDLE, .put = put_idle };
