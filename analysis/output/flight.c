// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/flight.h"

#include <inttypes.h>

#include "analysis/output/table.h"
#include "common/text.h"
#include "common/units.h"

struct grtrace_sentence grtrace_flight_date(int64_t time_ns, int64_t wall_offset_ns)
{
	time_t seconds = (time_t)(((__int128)time_ns + wall_offset_ns) / GRTRACE_NS_PER_S);
	struct grtrace_sentence date = { "an unknown date" };
	struct tm local;

	if (wall_offset_ns != GRTRACE_UNKNOWN && localtime_r(&seconds, &local))
		strftime(date.text, sizeof(date.text), "%F %T %z", &local);
	return date;
}

static double seconds_of(int64_t ns)
{
	return (double)ns / GRTRACE_NS_PER_S;
}

void grtrace_flight_put_heading(FILE *out, const struct grtrace_quality *quality)
{
	const struct grtrace_flight *flight = &quality->flight;

	if (!flight->count)
		return;
	for (size_t i = 0; i < flight->nr_triggers; i++) {
		const struct grtrace_trigger *trigger = &flight->triggers[i];

		fputs(i ? "Also: " : "Trigger: ", out);
		grtrace_text_put(out, grtrace_trigger_describe(trigger).text);
		fprintf(out, ", at %.6f (%s).\n", seconds_of(trigger->time_ns),
			grtrace_flight_date(trigger->time_ns, flight->wall_offset_ns).text);
	}
	fprintf(out, "%s flight recording has %" PRId64 " trigger%s, and holds %s from %.6f%s.\n",
		quality->flights > 1 ? "The first" : "This", flight->count,
		flight->count == 1 ? "" : "s",
		grtrace_duration_label(flight->to_ns - flight->from_ns).text,
		seconds_of(flight->from_ns),
		grtrace_flight_is_shortened(flight) ? "; the disk had room for no more" :
		flight->wrapped			    ? "; the buffer held no more" :
						      "");
}

enum {
	KIND,
	TIME,
	CTX,
	SEQNO,
	LATENCY,
	AGE,
	STATUS,
	PID,
	COMM,
	DEVICE,
	RING,
	DETAIL,
	GPU,
	BY,
	BY_COMM
};

static struct grtrace_cell of_job(const struct grtrace_trigger *trigger, int type, uint64_t number)
{
	if (!grtrace_trigger_has_job(trigger))
		return (struct grtrace_cell){ 0 };
	return (struct grtrace_cell){ .type = type, .number = (int64_t)number };
}

static struct grtrace_cell number_cell(const void *row, int which)
{
	const struct grtrace_trigger *trigger = row;

	switch (which) {
	case TIME:
		return grtrace_cell_number(GRTRACE_CELL_TIME, trigger->time_ns);
	case CTX:
		return of_job(trigger, GRTRACE_CELL_COUNT, trigger->ctx);
	case SEQNO:
		return of_job(trigger, GRTRACE_CELL_COUNT, trigger->seqno);
	case LATENCY:
	case AGE:
		return grtrace_cell_number(GRTRACE_CELL_DURATION,
					   trigger->at_least == (which == AGE) ? trigger->age_ns :
										 GRTRACE_UNKNOWN);
	case STATUS:
		if (!trigger->status && (trigger->at_least || trigger->age_ns < 0))
			return (struct grtrace_cell){ 0 };
		return (struct grtrace_cell){ .type = GRTRACE_CELL_STATUS,
					      .number = trigger->status };
	case PID:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, trigger->pid);
	default:
		return grtrace_cell_number(GRTRACE_CELL_COUNT,
					   which == GPU ? trigger->gpu_id : trigger->by_pid);
	}
}

static struct grtrace_cell text_cell(const void *row, int which)
{
	const struct grtrace_trigger *trigger = row;
	const char *const texts[] = {
		[KIND] = grtrace_trigger_kind_names[trigger->kind],
		[COMM] = trigger->names.comm,
		[DEVICE] = trigger->names.device,
		[RING] = trigger->names.ring,
		[DETAIL] = trigger->detail,
		[BY_COMM] = trigger->by_comm,
	};

	return grtrace_cell_text(texts[which]);
}

/* Scripts rely on these: add to them, change none. */
static const struct grtrace_column columns[] = {
	{ "kind", text_cell, KIND },
	{ "time_ns", number_cell, TIME },
	{ "ctx", number_cell, CTX },
	{ "seqno", number_cell, SEQNO },
	{ "latency_ns", number_cell, LATENCY },
	{ "age_ns", number_cell, AGE },
	{ "status", number_cell, STATUS },
	{ "pid", number_cell, PID },
	{ "comm", text_cell, COMM },
	{ "device", text_cell, DEVICE },
	{ "ring", text_cell, RING },
	{ "detail", text_cell, DETAIL },
	{ "gpu_id", number_cell, GPU },
	{ "by_pid", number_cell, BY },
	{ "by_comm", text_cell, BY_COMM },
	{ 0 },
};

void grtrace_flight_put_json(struct grtrace_json *json, const struct grtrace_quality *quality)
{
	const struct grtrace_flight *flight = &quality->flight;
	const struct grtrace_table table = { columns, flight->triggers, sizeof(*flight->triggers),
					     flight->nr_triggers };

	if (!flight->count) {
		grtrace_json_null(json, "flight");
		return;
	}
	grtrace_json_object(json, "flight", GRTRACE_JSON_LINES);
	grtrace_json_int(json, "from_ns", flight->from_ns);
	grtrace_json_int(json, "to_ns", flight->to_ns);
	grtrace_json_bool(json, "wrapped", flight->wrapped);
	grtrace_json_bool(json, "shortened", grtrace_flight_is_shortened(flight));
	grtrace_json_int(json, "count", flight->count);
	grtrace_table_put_json(json, "triggers", table);
	grtrace_json_close(json);
}
