// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/flight.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/output/table.h"
#include "common/log.h"
#include "common/names.h"
#include "common/text.h"

static void append_process(struct grtrace_sentence *sentence, const char *comm, int64_t pid)
{
	if (pid == GRTRACE_UNKNOWN)
		grtrace_sentence_add(sentence, "an unknown process");
	else if (*comm)
		grtrace_sentence_add(sentence, "%s (%" PRId64 ")", comm, pid);
	else
		grtrace_sentence_add(sentence, "process %" PRId64, pid);
}

static void append_eviction(struct grtrace_sentence *sentence,
			    const struct grtrace_trigger *trigger)
{
	grtrace_sentence_add(sentence, " were evicted (%s)", trigger->detail);
	if (trigger->gpu_id != GRTRACE_UNKNOWN)
		grtrace_sentence_add(sentence, " from GPU %" PRId64, trigger->gpu_id);
	if (trigger->by_pid == GRTRACE_UNKNOWN)
		return;
	grtrace_sentence_add(sentence, " by ");
	append_process(sentence, trigger->by_comm, trigger->by_pid);
}

struct grtrace_sentence grtrace_trigger_name(const struct grtrace_trigger *trigger)
{
	struct grtrace_sentence sentence = { "" };

	if (trigger->kind == GRTRACE_TRIGGER_EVICT)
		grtrace_sentence_add(&sentence, "the queues of ");
	if (grtrace_trigger_has_job(trigger))
		grtrace_sentence_add(&sentence, "job %" PRIu64 ":%" PRIu64 " of ", trigger->ctx,
				     trigger->seqno);
	if (*sentence.text || trigger->pid != GRTRACE_UNKNOWN)
		append_process(&sentence, trigger->names.comm, trigger->pid);
	else
		grtrace_sentence_add(&sentence, "the GPU");
	if (trigger->names.ring[0])
		grtrace_sentence_add(&sentence, " on %s", trigger->names.ring);
	if (trigger->names.device[0])
		grtrace_sentence_add(&sentence, " of %s", trigger->names.device);
	return sentence;
}

struct grtrace_sentence grtrace_trigger_describe(const struct grtrace_trigger *trigger)
{
	struct grtrace_label age = grtrace_duration_label(trigger->age_ns);
	struct grtrace_sentence sentence = grtrace_trigger_name(trigger);

	if (trigger->kind == GRTRACE_TRIGGER_SIGNAL)
		return (struct grtrace_sentence){ "the recorder got SIGUSR1" };
	if (trigger->kind == GRTRACE_TRIGGER_EVICT) {
		append_eviction(&sentence, trigger);
		return sentence;
	}
	/* Its status is no errno. */
	if (!strcmp(trigger->detail, grtrace_error_names[GRTRACE_ERROR_XID])) {
		grtrace_sentence_add(&sentence, " had Xid error %" PRId64, trigger->status);
		return sentence;
	}
	if (trigger->kind == GRTRACE_TRIGGER_SLOW)
		grtrace_sentence_add(&sentence, " took %s%s", trigger->at_least ? "at least " : "",
				     age.text);
	else if (trigger->kind == GRTRACE_TRIGGER_HANG)
		grtrace_sentence_add(&sentence, " hung: it was still %s after %s", trigger->detail,
				     age.text);
	else if (!strcmp(trigger->detail, grtrace_error_names[GRTRACE_ERROR_FAILED]))
		grtrace_sentence_add(&sentence, " failed");
	else
		grtrace_sentence_add(&sentence, " had a %s", trigger->detail);
	if (trigger->status)
		grtrace_sentence_add(&sentence, ", with %s",
				     grtrace_status_label(trigger->status).text);
	return sentence;
}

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

static bool is_shortened(const struct grtrace_flight *flight)
{
	return flight->disk_cut_from || flight->disk_cut_to;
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
		is_shortened(flight) ? "; the disk had room for no more" :
		flight->wrapped	     ? "; the buffer held no more" :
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
	grtrace_json_bool(json, "shortened", is_shortened(flight));
	grtrace_json_int(json, "count", flight->count);
	grtrace_table_put_json(json, "triggers", table);
	grtrace_json_close(json);
}

#define NO_DISK "for lack of disk space; free some"
#define NO_ROOM "for lack of room; use a larger --buffer, or fewer events"

static const char *why_begun_late(const struct grtrace_flight *flight)
{
	if (flight->disk_cut_from)
		return NO_DISK;
	return flight->wrapped ?
		       NO_ROOM :
		       "as the recorder had not begun then, or had let that time go; a longer --keep holds it longer";
}

/* Both are empty if the recording reaches far enough. */
static struct grtrace_sentence late_beginning(const struct grtrace_flight *flight,
					      const struct grtrace_trigger *trigger)
{
	bool whole = trigger->time_ns < flight->from_ns;
	int64_t missed_ns =
		flight->from_ns - (whole ? trigger->time_ns : grtrace_trigger_from_ns(trigger));
	struct grtrace_sentence sentence = { "" };

	if (missed_ns <= 0)
		return sentence;
	grtrace_sentence_add(&sentence, "the recording begins after ");
	if (trigger == flight->triggers)
		grtrace_sentence_add(&sentence, "%s",
				     whole ? "its trigger" : "the triggering job's submit");
	else
		grtrace_sentence_add(&sentence, "%sits '%s' trigger",
				     whole ? "" : "the submit of the job of ",
				     grtrace_trigger_kind_names[trigger->kind]);
	grtrace_sentence_add(&sentence, ", by %s, %s", grtrace_duration_label(missed_ns).text,
			     why_begun_late(flight));
	return sentence;
}

static struct grtrace_sentence early_end(const struct grtrace_flight *flight,
					 const struct grtrace_trigger *trigger)
{
	struct grtrace_sentence sentence = { "" };

	if (trigger->time_ns <= flight->to_ns)
		return sentence;
	grtrace_sentence_add(&sentence, "the recording ends before ");
	if (trigger == flight->triggers)
		grtrace_sentence_add(&sentence, "the triggering job was last seen");
	else
		grtrace_sentence_add(&sentence, "its '%s' trigger",
				     grtrace_trigger_kind_names[trigger->kind]);
	grtrace_sentence_add(&sentence, ", by %s, %s",
			     grtrace_duration_label(trigger->time_ns - flight->to_ns).text,
			     flight->disk_cut_to ? NO_DISK : NO_ROOM);
	return sentence;
}

void grtrace_flight_caveats(const struct grtrace_flight *flight,
			    void (*fn)(void *data, const char *sentence), void *data)
{
	if (is_shortened(flight))
		fn(data, "the recording was cut down to the time around its trigger, " NO_DISK);
	for (size_t i = 0; i < flight->nr_triggers; i++) {
		struct grtrace_sentence late = late_beginning(flight, &flight->triggers[i]);
		struct grtrace_sentence early = early_end(flight, &flight->triggers[i]);

		if (*late.text)
			fn(data, late.text);
		if (*early.text)
			fn(data, early.text);
	}
}
