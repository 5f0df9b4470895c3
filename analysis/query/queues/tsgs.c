// SPDX-License-Identifier: GPL-2.0
/* The columns of NVIDIA's TSGs and Xid errors. */
#include "analysis/model/queues/tsgs.h"
#include "analysis/query/queues/columns.h"
#include "analysis/query/records/tsg_text.h"
#include "common/names.h"
#include "common/sentence.h"

/* A token has 12 bits for a channel's id. */
#define NR_CHANNEL_IDS 4096

enum { ENGINE, LEVEL, TOKEN, MADE_BY, VIA, STATE, CAUSE, EXISTING, CHANNEL_IDS, SETUP, LIFETIME };

static const char *state_of(const struct grtrace_tsg *tsg)
{
	if (grtrace_tsg_failed(tsg))
		return "failed";
	if (tsg->destroyed_ns != GRTRACE_UNKNOWN)
		return "destroyed";
	return tsg->maybe_gone ? "unknown" : "open";
}

/* The channels whose tokens were requested, as in "10-17 22". */
static struct grtrace_cell channel_ids_of(const struct grtrace_tsg *tsg)
{
	static char text[NR_CHANNEL_IDS * sizeof(" 4095")];
	struct grtrace_appender out = { text, text + sizeof(text) };
	bool seen[NR_CHANNEL_IDS + 1] = { false };

	for (size_t i = 0; i < tsg->nr_moments; i++) {
		int64_t id = tsg->moments[i].channel_id;

		if (tsg->moments[i].event != GRTRACE_TSG_WORK_SUBMIT)
			continue;
		if (id < 0 || id >= NR_CHANNEL_IDS)
			return GRTRACE_NO_CELL;
		seen[id] = true;
	}
	for (int id = 0; id < NR_CHANNEL_IDS; id++) {
		if (seen[id] && (!id || !seen[id - 1]))
			grtrace_append(&out, " %d", id);
		else if (seen[id] && !seen[id + 1])
			grtrace_append(&out, "-%d", id);
	}
	return out.at == text ? GRTRACE_NO_CELL : grtrace_cell_text(text + 1);
}

static struct grtrace_cell since_creation(const struct grtrace_tsg *tsg, int64_t time_ns)
{
	if (tsg->created_ns == GRTRACE_UNKNOWN || time_ns == GRTRACE_UNKNOWN)
		return GRTRACE_NO_CELL;
	return grtrace_cell_duration(time_ns - tsg->created_ns);
}

static struct grtrace_cell derived(const void *row, int which)
{
	/* A cell's text is used before the next cell is asked for. */
	static struct grtrace_label label;
	const struct grtrace_tsg *tsg = row;

	switch (which) {
	case ENGINE:
		label = grtrace_tsg_engine_label(tsg->is.engine_type);
		return grtrace_cell_text(label.text);
	case LEVEL:
		if (tsg->is.interleave < 0 || tsg->is.interleave > GRTRACE_TSG_INTERLEAVE_HIGH)
			return grtrace_cell_count(tsg->is.interleave);
		return grtrace_cell_text(grtrace_tsg_interleave_names[tsg->is.interleave]);
	case TOKEN:
		/* Unlike an address, it may well be 0. */
		return tsg->is.token < 0 ? GRTRACE_NO_CELL : GRTRACE_CELL(ADDRESS, tsg->is.token);
	case MADE_BY:
		return grtrace_cell_name(grtrace_tsg_maker_names, tsg->is.made_by);
	case VIA:
		return grtrace_cell_name(grtrace_tsg_route_names, tsg->is.via);
	case STATE:
		return grtrace_cell_text(state_of(tsg));
	case CAUSE:
		return grtrace_cell_name(grtrace_tsg_cause_names, tsg->is.cause);
	case EXISTING:
		return grtrace_cell_count(tsg->created_ns == GRTRACE_UNKNOWN);
	case CHANNEL_IDS:
		return channel_ids_of(tsg);
	case SETUP:
		return since_creation(tsg, tsg->scheduled_ns);
	default:
		return since_creation(tsg, tsg->destroyed_ns);
	}
}

static struct grtrace_cell of_all(const void *row, int event)
{
	int64_t strays;

	return grtrace_cell_count(grtrace_tsgs_count(row, event, &strays));
}

/* clang-format off */
#define TSG(name, how, member) GRTRACE_MEMBER(name, how, struct grtrace_tsg, member)
#define OWN(how, member) TSG(#member, how, member)
#define IS(how, member) TSG(#member, how, is.member)

const struct grtrace_column grtrace_tsg_columns[] = {
	{ "level", derived, LEVEL },
	OWN(COUNT, number), IS(COUNT, pid), IS(COUNT, ns_pid), OWN(COUNT, tid), IS(TEXT, comm),
	IS(COUNT, gpu), IS(ADDRESS, client), IS(ADDRESS, handle), IS(COUNT, tsg_id),
	{ "engine", derived, ENGINE }, IS(COUNT, engine_type), IS(COUNT, runlist),
	IS(COUNT, channels), IS(COUNT, timeslice_us), IS(COUNT, interleave), { "token", derived, TOKEN },
	{ "made_by", derived, MADE_BY }, { "via", derived, VIA }, { "existing", derived, EXISTING },
	{ "state", derived, STATE }, IS(COUNT, status), { "cause", derived, CAUSE },
	IS(COUNT, by_pid), OWN(COUNT, by_tid),
	OWN(TIME, created_ns), TSG("create_ns", DURATION, is.duration_ns),
	OWN(TIME, scheduled_ns), OWN(TIME, destroyed_ns), { "life_ns", derived, LIFETIME },
	TSG("schedules", COUNT, counts[GRTRACE_TSG_SCHEDULE]), OWN(COUNT, denials),
	TSG("token_requests", COUNT, counts[GRTRACE_TSG_WORK_SUBMIT]),
	{ "channel_ids", derived, CHANNEL_IDS }, { "setup_ns", derived, SETUP },
	{ 0 },
};

#define XID(how, member) GRTRACE_MEMBER(#member, how, struct grtrace_tsg_record, member)

const struct grtrace_column grtrace_xid_columns[] = {
	XID(TIME, time_ns), XID(TEXT, device), XID(COUNT, xid), XID(TEXT, message), { 0 },
};

#define AS_COLUMN(name, symbol) { #name, of_all, symbol },

const struct grtrace_column grtrace_tsg_count_columns[] = { GRTRACE_TSG_EVENTS(AS_COLUMN) { 0 } };
/* clang-format on */
