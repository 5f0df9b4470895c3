// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/caveats/flight.h"

#include <sys/param.h>

#include "common/sentence.h"
#include "common/units.h"

#define NO_DISK "for lack of disk space; free some"
#define NO_ROOM "for lack of room; use a larger --buffer, or fewer events"

static const char *why_begun_late(const struct grtrace_flight *flight)
{
	if (flight->disk_cut_from)
		return NO_DISK;
	return flight->wrapped ?
		       NO_ROOM :
		       "because the recorder had not begun, or had already discarded that time; use a longer --keep";
}

/* Both are empty if the recording reaches far enough. */
static struct grtrace_sentence late_beginning(const struct grtrace_flight *flight,
					      const struct grtrace_trigger *trigger)
{
	bool misses_trigger = trigger->time_ns < flight->from_ns;
	int64_t missed_ns = flight->from_ns -
			    (misses_trigger ? trigger->time_ns : grtrace_trigger_from_ns(trigger));
	struct grtrace_sentence sentence = { "" };

	if (missed_ns <= 0)
		return sentence;
	grtrace_sentence_add(&sentence, "the recording begins after ");
	if (trigger->kind == GRTRACE_TRIGGER_FRAME)
		grtrace_sentence_add(&sentence, "the %slate frame",
				     misses_trigger ? "" : "start of the ");
	else if (trigger == flight->triggers)
		grtrace_sentence_add(&sentence, "%s",
				     misses_trigger ? "its trigger" :
						      "the triggering job's submit");
	else
		grtrace_sentence_add(&sentence, "%sits '%s' trigger",
				     misses_trigger ? "" : "the submit of the job of ",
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
	if (trigger->kind == GRTRACE_TRIGGER_FRAME)
		grtrace_sentence_add(&sentence, "the late frame was presented");
	else if (trigger == flight->triggers)
		grtrace_sentence_add(&sentence, "the triggering job was last seen");
	else
		grtrace_sentence_add(&sentence, "its '%s' trigger",
				     grtrace_trigger_kind_names[trigger->kind]);
	grtrace_sentence_add(&sentence, ", by %s, %s",
			     grtrace_duration_label(trigger->time_ns - flight->to_ns).text,
			     flight->disk_cut_to ? NO_DISK : NO_ROOM);
	return sentence;
}

static bool lacks_sched_at_trigger(const struct grtrace_flight *flight)
{
	const struct grtrace_trigger *first = flight->triggers;

	return flight->nr_triggers && grtrace_flight_lacks_some_sched(flight) &&
	       (flight->sched_from_ns > MAX(grtrace_trigger_from_ns(first), flight->from_ns) ||
		flight->sched_to_ns < MIN(first->time_ns, flight->to_ns));
}

void grtrace_flight_caveats(const struct grtrace_flight *flight,
			    void (*fn)(void *data, const char *sentence), void *data)
{
	if (grtrace_flight_is_shortened(flight))
		fn(data, "the recording was cut down to the time around its trigger, " NO_DISK);
	if (lacks_sched_at_trigger(flight))
		fn(data,
		   "the scheduler's events do not cover the trigger's time, so threads' states are unknown for some of it; this does not affect jobs or frames; use a larger --buffer");
	for (size_t i = 0; i < flight->nr_triggers; i++) {
		struct grtrace_sentence late = late_beginning(flight, &flight->triggers[i]);
		struct grtrace_sentence early = early_end(flight, &flight->triggers[i]);

		if (*late.text)
			fn(data, late.text);
		if (*early.text)
			fn(data, early.text);
	}
}
