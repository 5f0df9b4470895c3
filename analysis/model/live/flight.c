// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/live/flight.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/read/schema.h"
#include "common/names.h"
#include "common/words.h"

#define FLIGHT "flight "
#define TRIGGER "trigger "

const char *const grtrace_trigger_kind_names[] = { "slow",   "hang",  "error", "evict",
						   "signal", "frame", NULL };

struct grtrace_trigger grtrace_trigger_make(enum grtrace_trigger_kind kind, int64_t time_ns)
{
	return (struct grtrace_trigger){ .kind = kind,
					 .time_ns = time_ns,
					 .age_ns = GRTRACE_UNKNOWN,
					 .pid = GRTRACE_UNKNOWN,
					 .gpu_id = GRTRACE_UNKNOWN,
					 .by_pid = GRTRACE_UNKNOWN,
					 .frame = { GRTRACE_UNKNOWN, GRTRACE_UNKNOWN,
						    GRTRACE_UNKNOWN } };
}

/* The trigger instance and the file's buffer each stamp a flip, at slightly different times. */
bool grtrace_trigger_is_frame(const struct grtrace_trigger *trigger, int crtc, int64_t present_ns,
			      int64_t frame_ns)
{
	int64_t slack_ns = trigger->age_ns / 4;

	return trigger->kind == GRTRACE_TRIGGER_FRAME && trigger->frame.crtc == crtc &&
	       present_ns >= trigger->time_ns - slack_ns &&
	       present_ns <= trigger->time_ns + slack_ns &&
	       (frame_ns == GRTRACE_UNKNOWN || llabs(frame_ns - trigger->age_ns) <= slack_ns);
}

const struct grtrace_trigger *grtrace_flight_frame(const struct grtrace_flight *flight)
{
	for (size_t i = 0; i < flight->nr_triggers; i++) {
		if (flight->triggers[i].kind == GRTRACE_TRIGGER_FRAME)
			return &flight->triggers[i];
	}
	return NULL;
}

void grtrace_flight_print(char mark[GRTRACE_MARK_MAX], const struct grtrace_flight *flight)
{
	snprintf(mark, GRTRACE_MARK_MAX,
		 FLIGHT "from_ns=%" PRId64 " to_ns=%" PRId64 " wrapped=%d triggers=%" PRId64
			" wall_offset_ns=%" PRId64 " disk_cut_from=%d disk_cut_to=%d"
			" sched_from_ns=%" PRId64 " sched_to_ns=%" PRId64,
		 flight->from_ns, flight->to_ns, flight->wrapped, flight->count,
		 flight->wall_offset_ns, flight->disk_cut_from, flight->disk_cut_to,
		 flight->sched_from_ns, flight->sched_to_ns);
}

/* With the escapes that grtrace_words_split() undoes. All names together fit in a mark. */
static void append_name(char *mark, const char *key, const char *name)
{
	mark += strlen(mark);
	mark += sprintf(mark, " %s=", key);
	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		mark += sprintf(mark, *at <= ' ' || *at == '\\' || *at > '~' ? "\\%03o" : "%c",
				*at);
}

void grtrace_trigger_print(char mark[GRTRACE_MARK_MAX], const struct grtrace_trigger *trigger,
			   bool first)
{
	snprintf(mark, GRTRACE_MARK_MAX,
		 TRIGGER "kind=%s first=%d time_ns=%" PRId64 " ctx=%" PRIu64 " seqno=%" PRIu64
			 " age_ns=%" PRId64 " at_least=%d status=%" PRId64 " pid=%" PRId64
			 " gpu_id=%" PRId64 " by_pid=%" PRId64,
		 grtrace_trigger_kind_names[trigger->kind], first, trigger->time_ns, trigger->ctx,
		 trigger->seqno, trigger->age_ns, trigger->at_least, trigger->status, trigger->pid,
		 trigger->gpu_id, trigger->by_pid);
	if (trigger->kind == GRTRACE_TRIGGER_FRAME)
		sprintf(mark + strlen(mark),
			" crtc=%" PRId64 " missed_vblanks=%" PRId64 " period_ns=%" PRId64,
			trigger->frame.crtc, trigger->frame.missed_vblanks,
			trigger->frame.period_ns);
	append_name(mark, "detail", trigger->detail);
	append_name(mark, "device", trigger->names.device);
	append_name(mark, "ring", trigger->names.ring);
	append_name(mark, "comm", trigger->names.comm);
	append_name(mark, "by_comm", trigger->by_comm);
}

static const char *text_of(const struct grtrace_words *words, const char *key)
{
	return grtrace_words_text(words, key) ?: "";
}

/* Within bounds in which a few can be added. */
static int64_t number_of(const struct grtrace_words *words, const char *key)
{
	int64_t number = grtrace_words_number(words, key);

	return number >= 0 && number <= GRTRACE_TIME_MAX ? number : GRTRACE_UNKNOWN;
}

#define take_name(to, words, key) snprintf(to, sizeof(to), "%s", text_of(words, key))

void grtrace_trigger_take_job(struct grtrace_trigger *trigger, const struct grtrace_words *words)
{
	trigger->time_ns = number_of(words, "time_ns");
	trigger->ctx = strtoull(text_of(words, "ctx"), NULL, 10);
	trigger->seqno = strtoull(text_of(words, "seqno"), NULL, 10);
	trigger->age_ns = number_of(words, "age_ns");
	trigger->pid = number_of(words, "pid");
	take_name(trigger->names.device, words, "device");
	take_name(trigger->names.ring, words, "ring");
	take_name(trigger->names.comm, words, "comm");
}

/* One of a kind from a later release is only counted. */
static void add_trigger(struct grtrace_flight *flight, const struct grtrace_words *words)
{
	int kind = grtrace_value_of(grtrace_trigger_kind_names, text_of(words, "kind"));
	struct grtrace_trigger trigger = grtrace_trigger_make(kind, 0);
	size_t at = flight->nr_triggers;

	grtrace_trigger_take_job(&trigger, words);
	if (kind < 0 || trigger.time_ns < 0 || at == GRTRACE_NR_TRIGGER_KINDS)
		return;
	trigger.at_least = number_of(words, "at_least") == 1;
	trigger.status = (int32_t)strtol(text_of(words, "status"), NULL, 10);
	trigger.gpu_id = number_of(words, "gpu_id");
	trigger.by_pid = number_of(words, "by_pid");
	trigger.frame.crtc = number_of(words, "crtc");
	trigger.frame.missed_vblanks = number_of(words, "missed_vblanks");
	trigger.frame.period_ns = number_of(words, "period_ns");
	take_name(trigger.detail, words, "detail");
	take_name(trigger.by_comm, words, "by_comm");
	/* The marks are in the order of time, and a slow job's is at its end. */
	if (number_of(words, "first") == 1) {
		memmove(flight->triggers + 1, flight->triggers, at * sizeof(trigger));
		at = 0;
	}
	flight->triggers[at] = trigger;
	flight->nr_triggers++;
}

static void add_window(struct grtrace_flight *flight, const struct grtrace_words *words)
{
	int64_t from_ns = number_of(words, "from_ns"), to_ns = number_of(words, "to_ns");
	int64_t count = number_of(words, "triggers");

	if (from_ns < 0 || to_ns < from_ns || count < 1)
		return;
	flight->from_ns = from_ns;
	flight->to_ns = to_ns;
	flight->count = count;
	flight->wrapped = number_of(words, "wrapped") == 1;
	flight->disk_cut_from = number_of(words, "disk_cut_from") == 1;
	flight->disk_cut_to = number_of(words, "disk_cut_to") == 1;
	flight->wall_offset_ns = grtrace_words_number(words, "wall_offset_ns");
	flight->sched_from_ns = number_of(words, "sched_from_ns");
	flight->sched_to_ns = number_of(words, "sched_to_ns");
	if (flight->sched_from_ns < 0 || flight->sched_to_ns < flight->sched_from_ns)
		flight->sched_from_ns = flight->sched_to_ns = GRTRACE_UNKNOWN;
}

void grtrace_flight_add_mark(struct grtrace_flight *flight, const char *mark)
{
	bool is_trigger = grtrace_starts(mark, TRIGGER);
	char text[GRTRACE_MARK_MAX];
	struct grtrace_words words;

	if (is_trigger ? !flight->count : !grtrace_starts(mark, FLIGHT))
		return;
	snprintf(text, sizeof(text), "%s", mark);
	grtrace_words_split(&words, text);
	if (is_trigger)
		add_trigger(flight, &words);
	else
		add_window(flight, &words);
}
