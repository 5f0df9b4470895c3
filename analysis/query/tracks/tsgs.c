// SPDX-License-Identifier: GPL-2.0
/* A track for each GPU's Xid errors, and one for each NVIDIA TSG with its states and events. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/model/queues/select.h"
#include "analysis/query/queues/queues.h"
#include "analysis/query/records/tsg_text.h"
#include "analysis/query/tracks/family.h"
#include "common/names.h"

/* A TSG from one of its events on. There is no moment before its first event. */
struct state {
	const struct grtrace_tsg_record *is;
	const struct grtrace_tsg_moment *moment;
};

static void caption_state(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_tsg_record *is = ((const struct state *)subject)->is;
	const struct grtrace_tsg_moment *moment = ((const struct state *)subject)->moment;

	grtrace_caption_add(caption, "%s", is->comm);
	grtrace_caption_add(caption, "%s", grtrace_tsg_engine_label(is->engine_type).text);
	if (moment && !moment->scheduled)
		grtrace_caption_add(caption, "not scheduled");
	if (moment && moment->op == GRTRACE_TSG_OP_PREEMPT && !moment->failed)
		grtrace_caption_add(caption, "after preempt");
	if (moment && moment->token != GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "token 0x%" PRIx64, moment->token);
	if (moment && moment->timeslice_us != GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "timeslice %" PRId64 "us", moment->timeslice_us);
	if (is->runlist != GRTRACE_UNKNOWN)
		grtrace_caption_add(caption, "runlist %lld", is->runlist);
}

static void caption_failure(struct grtrace_caption *caption, const void *subject)
{
	const struct grtrace_tsg_moment *moment = subject;

	grtrace_caption_add(caption, "%s", moment->denied ? "denied" : "failed");
}

static const char *name_event(const struct grtrace_tsg_moment *moment)
{
	if (moment->event == GRTRACE_TSG_WORK_SUBMIT)
		return "token request";
	if (moment->denied || moment->failed)
		return moment->denied ? "schedule: denied" : "schedule: failed";
	return moment->op ? grtrace_name_of(grtrace_tsg_op_names, moment->op) : "schedule";
}

static void put_event(struct grtrace_track_sink *sink, const struct grtrace_track *track,
		      const struct grtrace_tsg_moment *moment)
{
	bool failed = moment->denied || moment->failed;

	grtrace_put_instant(
		sink, &(struct grtrace_slice){ track, "tsg", name_event(moment), moment->time_ns,
					       moment->time_ns, GRTRACE_STYLE_PRESENT, failed,
					       .caption = failed ? caption_failure : NULL,
					       .subject = moment });
}

static void put_state(struct grtrace_track_sink *sink, const struct grtrace_track *track,
		      struct state state, int64_t to_ns)
{
	int scheduled = state.moment->scheduled;
	struct grtrace_slice slice = { track,
				       "tsg_state",
				       scheduled > 0 ? "scheduled" : "may be scheduled",
				       state.moment->time_ns,
				       to_ns,
				       GRTRACE_STYLE_PRESENT,
				       .is_part = true,
				       .caption = caption_state,
				       .subject = &state };

	if (!scheduled) {
		slice.name = "not scheduled";
		slice.style = GRTRACE_STYLE_UNSURE;
	}
	if (slice.from_ns < slice.to_ns)
		grtrace_put_slice(sink, &slice);
}

static void put_tsg(const struct grtrace_session *session, struct grtrace_track_sink *sink,
		    size_t row)
{
	const struct grtrace_tsg *tsg = &session->queues.nvidia.tsgs[row];
	const struct grtrace_tsg_moment *last = tsg->moments + tsg->nr_moments - 1;
	const struct grtrace_tsg_record *is = &tsg->is;
	const struct grtrace_interval time = grtrace_tsg_lifetime(&session->queues, tsg);
	const struct grtrace_label engine = grtrace_tsg_engine_label(is->engine_type);
	const struct grtrace_table table =
		grtrace_table_row(grtrace_queues_table(&session->queues, GRTRACE_PART_TSGS), row);
	char title[GRTRACE_NAME_SIZE], gpu[32] = "", name[GRTRACE_NAME_SIZE];
	const struct grtrace_track track = { { is->pid, is->comm[0] ? is->comm : "NVIDIA driver" },
					     title + strlen("NVIDIA "),
					     .title = title,
					     .subtitle = gpu,
					     .minor = grtrace_tsg_failed(tsg) };
	struct grtrace_slice slice = { &track,
				       "tsg",
				       name,
				       time.from_ns,
				       time.to_ns,
				       GRTRACE_STYLE_PRESENT,
				       .args = grtrace_args_of_row(&table),
				       .caption = caption_state,
				       .subject = &(struct state){ is, NULL } };

	if (tsg->created_ns == GRTRACE_UNKNOWN && !grtrace_tsg_failed(tsg))
		slice.from_ns = grtrace_existed_since_ns(session, slice.from_ns);
	snprintf(title, sizeof(title), "NVIDIA TSG %" PRId64, tsg->number);
	if (is->gpu != GRTRACE_UNKNOWN)
		snprintf(gpu, sizeof(gpu), "GPU %lld", is->gpu);
	snprintf(name, sizeof(name), "%s%sTSG%s", engine.text, engine.text[0] ? " " : "",
		 grtrace_tsg_failed(tsg) ? ": failed" : "");
	grtrace_put_slice(sink, &slice);
	for (const struct grtrace_tsg_moment *moment = tsg->moments; moment <= last; moment++) {
		put_state(sink, &track, (struct state){ is, moment },
			  moment < last ? MIN(moment[1].time_ns, slice.to_ns) : slice.to_ns);
		if (moment->event != GRTRACE_TSG_INIT && moment->event != GRTRACE_TSG_DESTROY)
			put_event(sink, &track, moment);
	}
}

static void put_xid(const struct grtrace_session *session, struct grtrace_track_sink *sink,
		    size_t row)
{
	const struct grtrace_tsg_record *xid = &session->queues.nvidia.xids[row];
	const struct grtrace_table table =
		grtrace_table_row(grtrace_queues_table(&session->queues, GRTRACE_PART_XIDS), row);
	const struct grtrace_track track = { { GRTRACE_UNKNOWN, "Xid errors" },
					     xid->device,
					     .title = "Xid errors",
					     .subtitle = xid->device };
	char name[GRTRACE_NAME_SIZE];

	snprintf(name, sizeof(name), "Xid %lld", xid->xid);
	grtrace_put_instant(sink, &(struct grtrace_slice){ &track, "xid", name, xid->time_ns,
							   xid->time_ns, .failed = true,
							   .args = grtrace_args_of_row(&table) });
}

static int put_tsgs(struct grtrace_session *session, struct grtrace_track_sink *sink)
{
	for (size_t i = 0; i < session->queues.nvidia.nr_xids; i++)
		put_xid(session, sink, i);
	for (size_t i = 0; i < session->queues.nvidia.nr_tsgs; i++)
		put_tsg(session, sink, i);
	return 0;
}

/* An event carries a time that is a little before its record's. */
static int64_t first_tsg_ns(const struct grtrace_session *session)
{
	int64_t first_ns = INT64_MAX;

	for (size_t i = 0; i < session->queues.nvidia.times.nr_earlier; i++)
		first_ns = MIN(first_ns, session->queues.nvidia.times.earlier[i].from_ns);
	return first_ns;
}

const struct grtrace_track_family grtrace_tsg_tracks = { GRTRACE_LOAD_QUEUES, put_tsgs,
							 first_tsg_ns };
