/* SPDX-License-Identifier: GPL-2.0 */
/* The names of our events, and of the fields that analysis uses, for all readers. */
#ifndef GRTRACE_READ_SCHEMA_H
#define GRTRACE_READ_SCHEMA_H

#include "analysis/read/event.h"

/* 36 years of uptime; small enough that a few can be added. */
#define GRTRACE_TIME_MAX (INT64_C(1) << 60)

/* An input may lack these fields, as format 1 does the first four. They then read as unknown. */
#define GRTRACE_OPTIONAL_FIELDS                                          \
	(1U << GRTRACE_FIELD_SHARED | 1U << GRTRACE_FIELD_BATCHED |      \
	 1U << GRTRACE_FIELD_WITH_RUN_JOB | 1U << GRTRACE_FIELD_BEHIND | \
	 1U << GRTRACE_FIELD_SIGNALED | 1U << GRTRACE_FIELD_NS_PID)

struct grtrace_field_schema {
	const char *name;
	/* For a field that is printed by name. */
	const char *const *value_names;
	int64_t min;
	int64_t max;
};

struct grtrace_event_schema {
	const char *name;
	uint32_t fields;
	bool has_names;
};

extern const struct grtrace_field_schema grtrace_fields[GRTRACE_NR_FIELDS];
extern const struct grtrace_event_schema grtrace_events[GRTRACE_NR_JOB_EVENTS];

static inline bool grtrace_schema_has(enum grtrace_event_type type, int field)
{
	return grtrace_events[type].fields & 1U << field;
}

/* GRTRACE_EVENT_OTHER if the name is not one of ours. */
enum grtrace_event_type grtrace_schema_find(const char *name);
/* False if a value is one that the kernel never writes. */
bool grtrace_schema_valid(const struct grtrace_event *event);
/* With no @record it is a damaged one. */
void grtrace_schema_take_kfd(struct grtrace_event *event, int kfd_event,
			     const struct grtrace_kfd_record *record);
void grtrace_schema_take_tsg(struct grtrace_event *event, int tsg_event,
			     const struct grtrace_tsg_record *record);
/*
 * If @text, the body of a trace marker, is one of ours, makes @event a mark, or the KFD event that
 * it holds, in @record. It may cut up @text.
 */
void grtrace_schema_read_mark(struct grtrace_event *event, char *text,
			      struct grtrace_kfd_record *record);

#endif
