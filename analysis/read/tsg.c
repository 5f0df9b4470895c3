// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/tsg.h"

#include <string.h>

#include "analysis/read/schema.h"

#define AS_FIELD(...) GRTRACE_LISTED_FIELD(struct grtrace_tsg_record, __VA_ARGS__)
#define AS_SCHEMA(name, symbol)             \
	[symbol] = { "grtrace_" #name,      \
		     GRTRACE_LEVEL_SUMMARY, \
		     { AS_FIELD(LONG, time_ns) GRTRACE_TSG_FIELDS_##name(AS_FIELD) } },

const struct grtrace_listed_schema grtrace_tsg_events[] = { GRTRACE_TSG_EVENTS(AS_SCHEMA) };

int grtrace_tsg_find(const char *name)
{
	for (int event = 0; event < GRTRACE_TSG_NR_EVENTS; event++) {
		if (!strcmp(name, grtrace_tsg_events[event].name))
			return event;
	}
	return -1;
}

static bool valid(const struct grtrace_tsg_record *record)
{
	return record->time_ns >= 0 && record->time_ns <= GRTRACE_TIME_MAX &&
	       record->duration_ns >= GRTRACE_UNKNOWN && record->duration_ns <= GRTRACE_TIME_MAX &&
	       record->pid >= GRTRACE_UNKNOWN && record->ns_pid >= GRTRACE_UNKNOWN;
}

bool grtrace_tsg_decode(struct grtrace_tsg_record *record, enum grtrace_tsg_event event,
			const struct grtrace_listed_layout *layout, const struct tep_record *raw)
{
	grtrace_tsg_record_init(record);
	return grtrace_listed_decode(record, grtrace_tsg_events[event].fields, layout, raw) &&
	       valid(record);
}

bool grtrace_tsg_parse(struct grtrace_tsg_record *record, enum grtrace_tsg_event event, char *text)
{
	grtrace_tsg_record_init(record);
	return grtrace_listed_parse(record, grtrace_tsg_events[event].fields, text) &&
	       valid(record);
}
