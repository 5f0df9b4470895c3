// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/kfd.h"

#include <stdio.h>
#include <string.h>

#include "analysis/read/schema.h"
#include "common/names.h"

/* clang-format off */
#define AS_FIELD(...) GRTRACE_LISTED_FIELD(struct grtrace_kfd_record, __VA_ARGS__)
#define AS_SCHEMA(name, symbol, level)							\
	[symbol] = { GRTRACE_KFD_PREFIX #name, level,					\
		     { AS_FIELD(LONG, time_ns) GRTRACE_KFD_FIELDS_##name(AS_FIELD) } },
/* clang-format on */

const struct grtrace_listed_schema grtrace_kfd_events[] = { GRTRACE_KFD_EVENTS(AS_SCHEMA) };

int grtrace_kfd_find(const char *name)
{
	if (!grtrace_starts(name, GRTRACE_KFD_PREFIX))
		return -1;
	for (int event = 0; event < GRTRACE_KFD_NR_EVENTS; event++) {
		if (!strcmp(name, grtrace_kfd_events[event].name))
			return event;
	}
	return -1;
}

static bool is_duration(long long ns)
{
	return ns >= GRTRACE_UNKNOWN && ns <= GRTRACE_TIME_MAX;
}

static bool valid(const struct grtrace_kfd_record *record)
{
	return record->time_ns >= 0 && is_duration(record->time_ns) &&
	       is_duration(record->duration_ns) && is_duration(record->evicted_ns) &&
	       record->pid >= GRTRACE_UNKNOWN && record->ns_pid >= GRTRACE_UNKNOWN;
}

bool grtrace_kfd_decode(struct grtrace_kfd_record *record, enum grtrace_kfd_event event,
			const struct grtrace_listed_layout *layout, const struct tep_record *raw)
{
	grtrace_kfd_record_init(record);
	return grtrace_listed_decode(record, grtrace_kfd_events[event].fields, layout, raw) &&
	       valid(record);
}

bool grtrace_kfd_parse(struct grtrace_kfd_record *record, enum grtrace_kfd_event event, char *text)
{
	grtrace_kfd_record_init(record);
	return grtrace_listed_parse(record, grtrace_kfd_events[event].fields, text) &&
	       valid(record);
}

void grtrace_kfd_print(char *buf, enum grtrace_kfd_event event,
		       const struct grtrace_kfd_record *record)
{
	const struct grtrace_listed_field *fields = grtrace_kfd_events[event].fields;
	FILE *out = fmemopen(buf, GRTRACE_KFD_TEXT_MAX, "w");

	*buf = '\0';
	if (!out)
		return;
	for (const struct grtrace_listed_field *field = fields; field->name; field++) {
		fprintf(out, "%s%s=", field == fields ? "" : " ", field->name);
		if (field->kind == GRTRACE_LISTED_TEXT)
			fputs((const char *)record + field->offset, out);
		else if (field->value_names)
			fputs(grtrace_name_of(field->value_names,
					      grtrace_listed_number(record, field)),
			      out);
		else if (field->kind == GRTRACE_LISTED_ADDRESS ||
			 field->kind == GRTRACE_LISTED_REGISTER)
			fprintf(out, "0x%llx", grtrace_listed_number(record, field));
		else
			fprintf(out, "%lld", grtrace_listed_number(record, field));
	}
	fclose(out);
}
