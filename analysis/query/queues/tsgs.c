// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/queues/tsgs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/query/records/tsg_text.h"
#include "common/names.h"

static const struct grtrace_cell empty = { .type = GRTRACE_CELL_EMPTY };

static int64_t at(const void *row, int offset)
{
	int64_t value;

	memcpy(&value, (const char *)row + offset, sizeof(value));
	return value;
}

#define CELL_OF(name, type)                                          \
	static struct grtrace_cell name(const void *row, int offset) \
	{                                                            \
		return grtrace_cell_number(type, at(row, offset));   \
	}

CELL_OF(count, GRTRACE_CELL_COUNT)
CELL_OF(handle, GRTRACE_CELL_ADDRESS)
CELL_OF(instant, GRTRACE_CELL_TIME)
CELL_OF(duration, GRTRACE_CELL_DURATION)

static struct grtrace_cell text(const void *row, int offset)
{
	return grtrace_cell_text((const char *)row + offset);
}

/* In hex, though it may well be 0. */
static struct grtrace_cell hex(const void *row, int offset)
{
	struct grtrace_cell cell = { .type = GRTRACE_CELL_ADDRESS, .number = at(row, offset) };

	return cell.number >= 0 ? cell : empty;
}

enum { ENGINE, LEVEL, MADE_BY, VIA, STATE, CAUSE, EXISTING, LIFE };

static const char *state_of(const struct grtrace_tsg *tsg)
{
	if (grtrace_tsg_failed(tsg))
		return "failed";
	if (tsg->destroyed_ns != GRTRACE_UNKNOWN)
		return "destroyed";
	return tsg->maybe_gone ? "unknown" : "open";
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
			return grtrace_cell_number(GRTRACE_CELL_COUNT, tsg->is.interleave);
		return grtrace_cell_text(grtrace_tsg_interleave_names[tsg->is.interleave]);
	case MADE_BY:
		return grtrace_cell_name(grtrace_tsg_maker_names, tsg->is.made_by);
	case VIA:
		return grtrace_cell_name(grtrace_tsg_route_names, tsg->is.via);
	case STATE:
		return grtrace_cell_text(state_of(tsg));
	case CAUSE:
		return grtrace_cell_name(grtrace_tsg_cause_names, tsg->is.cause);
	case EXISTING:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, tsg->created_ns == GRTRACE_UNKNOWN);
	default:
		if (tsg->created_ns == GRTRACE_UNKNOWN || tsg->destroyed_ns == GRTRACE_UNKNOWN)
			return empty;
		return grtrace_cell_number(GRTRACE_CELL_DURATION,
					   tsg->destroyed_ns - tsg->created_ns);
	}
}

static struct grtrace_cell of_all(const void *row, int event)
{
	int64_t strays;

	return grtrace_cell_number(GRTRACE_CELL_COUNT, grtrace_tsgs_count(row, event, &strays));
}

/* clang-format off */
#define AT(member) offsetof(struct grtrace_tsg, member)
#define OWN(how, member) { #member, how, AT(member) }
#define IS(how, member) { #member, how, AT(is.member) }

static const struct grtrace_column tsg_columns[] = {
	/* Only for text. */
	{ "level", derived, LEVEL },
	OWN(count, number), IS(count, pid), IS(count, ns_pid), OWN(count, tid), IS(text, comm),
	IS(count, gpu), IS(handle, client), IS(handle, handle), IS(count, tsg_id),
	{ "engine", derived, ENGINE }, IS(count, engine_type), IS(count, runlist),
	IS(count, channels), IS(count, timeslice_us), IS(count, interleave), IS(hex, token),
	{ "made_by", derived, MADE_BY }, { "via", derived, VIA }, { "existing", derived, EXISTING },
	{ "state", derived, STATE }, IS(count, status), { "cause", derived, CAUSE },
	IS(count, by_pid), OWN(count, by_tid),
	OWN(instant, created_ns), { "create_ns", duration, AT(is.duration_ns) },
	OWN(instant, scheduled_ns), OWN(instant, destroyed_ns), { "life_ns", derived, LIFE },
	{ "schedules", count, AT(counts[GRTRACE_TSG_SCHEDULE]) }, OWN(count, denials),
	{ "token_requests", count, AT(counts[GRTRACE_TSG_WORK_SUBMIT]) },
	{ 0 },
};

#define XID(how, member) { #member, how, offsetof(struct grtrace_tsg_record, member) }

static const struct grtrace_column xid_columns[] = {
	XID(instant, time_ns), XID(text, device), XID(count, xid), XID(text, message), { 0 },
};

#define AS_COLUMN(name, symbol) { #name, of_all, symbol },

static const struct grtrace_column count_columns[] = { GRTRACE_TSG_EVENTS(AS_COLUMN) { 0 } };
/* clang-format on */

struct grtrace_table grtrace_tsgs_table(const struct grtrace_tsgs *tsgs)
{
	return (struct grtrace_table){ tsg_columns + 1, tsgs->tsgs, sizeof(*tsgs->tsgs),
				       tsgs->nr_tsgs };
}

struct grtrace_table grtrace_tsgs_text_table(const struct grtrace_tsgs *tsgs)
{
	return (struct grtrace_table){ tsg_columns, tsgs->tsgs, sizeof(*tsgs->tsgs),
				       tsgs->nr_tsgs };
}

struct grtrace_table grtrace_xids_table(const struct grtrace_tsgs *tsgs)
{
	return (struct grtrace_table){ xid_columns, tsgs->xids, sizeof(*tsgs->xids),
				       tsgs->nr_xids };
}

struct grtrace_table grtrace_tsg_counts_table(const struct grtrace_tsgs *tsgs)
{
	return (struct grtrace_table){ count_columns, tsgs, sizeof(*tsgs), 1 };
}
