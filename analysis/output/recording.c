// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/recording.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/output/table.h"
#include "analysis/session/caveats/thinning.h"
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

void grtrace_flight_put_heading(FILE *out, const struct grtrace_quality *quality)
{
	const struct grtrace_flight *flight = &quality->flight;

	if (!flight->count)
		return;
	for (size_t i = 0; i < flight->nr_triggers; i++) {
		const struct grtrace_trigger *trigger = &flight->triggers[i];

		grtrace_text_printf(
			out, "%s: %s, at %.6f (%s).\n", i ? "Also" : "Trigger",
			grtrace_trigger_describe(trigger).text, grtrace_seconds(trigger->time_ns),
			grtrace_flight_date(trigger->time_ns, flight->wall_offset_ns).text);
	}
	fprintf(out, "%s flight recording has %" PRId64 " trigger%s, and holds %s from %.6f%s.\n",
		quality->flights > 1 ? "The first" : "This", flight->count,
		grtrace_plural(flight->count),
		grtrace_duration_label(flight->to_ns - flight->from_ns).text,
		grtrace_seconds(flight->from_ns),
		grtrace_flight_is_shortened(flight) ? "; the disk had room for no more" :
		flight->wrapped			    ? "; the buffer held no more" :
						      "");
	if (grtrace_flight_lacks_some_sched(flight))
		fprintf(out, "It has the scheduler's events for %s of that, from %.6f.\n",
			grtrace_duration_label(flight->sched_to_ns - flight->sched_from_ns).text,
			grtrace_seconds(flight->sched_from_ns));
}

enum { KIND, CTX, SEQNO, LATENCY, AGE, STATUS, FRAME };

static struct grtrace_cell of_trigger(const void *row, int which)
{
	const struct grtrace_trigger *trigger = row;

	if (trigger->kind == GRTRACE_TRIGGER_FRAME && which != KIND)
		return which == FRAME ? grtrace_cell_duration(trigger->age_ns) : GRTRACE_NO_CELL;
	switch (which) {
	case KIND:
		return grtrace_cell_text(grtrace_trigger_kind_names[trigger->kind]);
	case CTX:
	case SEQNO:
		if (!grtrace_trigger_has_job(trigger))
			return GRTRACE_NO_CELL;
		return grtrace_cell_unsigned(which == CTX ? trigger->ctx : trigger->seqno);
	case LATENCY:
		return trigger->at_least ? GRTRACE_NO_CELL : grtrace_cell_duration(trigger->age_ns);
	case AGE:
		return trigger->at_least ? grtrace_cell_duration(trigger->age_ns) : GRTRACE_NO_CELL;
	case FRAME:
		return GRTRACE_NO_CELL;
	default:
		if (!trigger->status && (trigger->at_least || trigger->age_ns < 0))
			return GRTRACE_NO_CELL;
		return grtrace_cell_status(trigger->status);
	}
}

#define TRIGGER(name, how, member) GRTRACE_MEMBER(name, how, struct grtrace_trigger, member)

/* Scripts rely on these: add to them, change none. */
static const struct grtrace_column columns[] = {
	{ "kind", of_trigger, KIND },
	TRIGGER("time_ns", TIME, time_ns),
	{ "ctx", of_trigger, CTX },
	{ "seqno", of_trigger, SEQNO },
	{ "latency_ns", of_trigger, LATENCY },
	{ "age_ns", of_trigger, AGE },
	{ "status", of_trigger, STATUS },
	TRIGGER("pid", COUNT, pid),
	TRIGGER("comm", TEXT, names.comm),
	TRIGGER("device", TEXT, names.device),
	TRIGGER("ring", TEXT, names.ring),
	TRIGGER("detail", TEXT, detail),
	TRIGGER("gpu_id", COUNT, gpu_id),
	TRIGGER("by_pid", COUNT, by_pid),
	TRIGGER("by_comm", TEXT, by_comm),
	TRIGGER("crtc", COUNT, frame.crtc),
	{ "frame_ns", of_trigger, FRAME },
	TRIGGER("missed_vblanks", COUNT, frame.missed_vblanks),
	TRIGGER("period_ns", DURATION, frame.period_ns),
	{ 0 },
};

void grtrace_flight_put_json(struct grtrace_json *json, const struct grtrace_quality *quality)
{
	const struct grtrace_flight *flight = &quality->flight;

	if (!flight->count) {
		grtrace_json_null(json, "flight");
		return;
	}
	grtrace_json_object(json, "flight", GRTRACE_JSON_LINES);
	grtrace_json_int(json, "from_ns", flight->from_ns);
	grtrace_json_int(json, "to_ns", flight->to_ns);
	grtrace_json_count(json, "sched_from_ns", flight->sched_from_ns);
	grtrace_json_count(json, "sched_to_ns", flight->sched_to_ns);
	grtrace_json_bool(json, "wrapped", flight->wrapped);
	grtrace_json_bool(json, "shortened", grtrace_flight_is_shortened(flight));
	grtrace_json_int(json, "count", flight->count);
	grtrace_table_put_json(json, "triggers",
			       GRTRACE_TABLE(columns, &flight->triggers[0], flight->nr_triggers));
	grtrace_json_close(json);
}

void grtrace_thinning_put_heading(FILE *out, const struct grtrace_thinning *thinning)
{
	char words[GRTRACE_THINNING_WORDS_MAX];

	if (thinning->ways & GRTRACE_THIN_JOBS)
		grtrace_text_printf(out, "THINNED %s.\n",
				    grtrace_thinning_describe(thinning, words));
}

void grtrace_thinning_put_json(struct grtrace_json *json, const struct grtrace_thinning *thinning)
{
	char ways[GRTRACE_WAYS_MAX], *rest = grtrace_thinning_name_ways(thinning->ways, ways);
	bool counted = grtrace_thinning_left_out(thinning) || !(thinning->ways & GRTRACE_THIN_JOBS);

	if (!thinning->possible) {
		grtrace_json_null(json, "thinning");
		return;
	}
	grtrace_json_object(json, "thinning", GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(json, "settings", thinning->settings[0] ? thinning->settings : NULL);
	grtrace_json_array(json, "thinned_by", GRTRACE_JSON_ONE_LINE);
	while (rest && *rest)
		grtrace_json_text(json, NULL, strsep(&rest, ","));
	grtrace_json_close(json);
	grtrace_json_bool(json, "changed", thinning->changed);
	grtrace_json_bool(json, "approximate", thinning->approximate);
	grtrace_json_count(json, "written", counted ? thinning->written : GRTRACE_UNKNOWN);
	grtrace_json_count(json, "filtered", counted ? thinning->filtered : GRTRACE_UNKNOWN);
	grtrace_json_count(json, "sampled_out", counted ? thinning->sampled_out : GRTRACE_UNKNOWN);
	grtrace_json_count(json, "rate_limited",
			   counted ? thinning->rate_limited : GRTRACE_UNKNOWN);
	grtrace_json_close(json);
}
