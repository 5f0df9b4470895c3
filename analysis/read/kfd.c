// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/kfd.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/read/record.h"
#include "analysis/read/schema.h"
#include "common/names.h"

#define BLANKS " \t"

/* clang-format off */
#define AS_FIELD(...) GRTRACE_LISTED_FIELD(struct grtrace_kfd_record, __VA_ARGS__)
#define AS_SCHEMA(name, symbol, level)							\
	[symbol] = { GRTRACE_KFD_PREFIX #name, level,					\
		     { AS_FIELD(LONG, time_ns) GRTRACE_KFD_FIELDS_##name(AS_FIELD) } },
/* clang-format on */

const struct grtrace_kfd_schema grtrace_kfd_events[] = { GRTRACE_KFD_EVENTS(AS_SCHEMA) };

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

bool grtrace_kfd_store(void *record, const struct grtrace_kfd_field *field, long long value)
{
	*(long long *)((char *)record + field->offset) = value;
	switch (field->kind) {
	case GRTRACE_KFD_INT:
		return value >= INT32_MIN && value <= INT32_MAX;
	case GRTRACE_KFD_UINT:
	case GRTRACE_KFD_REGISTER:
		return value >= 0 && value <= UINT32_MAX;
	case GRTRACE_KFD_FLAG:
	case GRTRACE_KFD_NAMED:
		return value >= 0 && value <= UINT8_MAX;
	default:
		return true;
	}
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

void grtrace_listed_layout_find(struct grtrace_kfd_layout *layout,
				const struct grtrace_kfd_field *fields, struct tep_event *format)
{
	for (int i = 0; fields[i].name; i++)
		layout->fields[i] = tep_find_field(format, fields[i].name);
}

void grtrace_kfd_layout_find(struct grtrace_kfd_layout *layout, enum grtrace_kfd_event event,
			     struct tep_event *format)
{
	grtrace_listed_layout_find(layout, grtrace_kfd_events[event].fields, format);
}

bool grtrace_listed_decode(void *record, const struct grtrace_kfd_field *fields,
			   const struct grtrace_kfd_layout *layout, const struct tep_record *raw)
{
	for (int i = 0; fields[i].name; i++) {
		int64_t value;

		if (fields[i].kind == GRTRACE_KFD_TEXT) {
			if (!grtrace_record_text(raw, layout->fields[i],
						 (char *)record + fields[i].offset, fields[i].size))
				return false;
		} else if (!grtrace_record_number(raw, layout->fields[i], &value) ||
			   !grtrace_kfd_store(record, &fields[i], value)) {
			return false;
		}
	}
	return true;
}

bool grtrace_kfd_decode(struct grtrace_kfd_record *record, enum grtrace_kfd_event event,
			const struct grtrace_kfd_layout *layout, const struct tep_record *raw)
{
	grtrace_kfd_record_init(record);
	return grtrace_listed_decode(record, grtrace_kfd_events[event].fields, layout, raw) &&
	       valid(record);
}

/* Takes the texts from @field on, which end the line, and cuts them off @text. */
static bool take_texts(void *record, const struct grtrace_kfd_field *field, char *text)
{
	char key[32], *at;

	if (!field->name)
		return true;
	snprintf(key, sizeof(key), " %s=", field->name);
	at = strstr(text, key);
	if (!at || !take_texts(record, field + 1, at + 1))
		return false;
	snprintf((char *)record + field->offset, field->size, "%s", at + strlen(key));
	*at = '\0';
	return true;
}

static bool parse_value(void *record, const struct grtrace_kfd_field *field, const char *text)
{
	long long value;
	char *end;

	if (field->value_names && isalpha((unsigned char)*text)) {
		value = grtrace_value_of(field->value_names, text);
		/* A name from a later release. */
		return grtrace_kfd_store(record, field, value < 0 ? 0 : value);
	}
	errno = 0;
	value = *text == '-' ? strtoll(text, &end, 10) :
			       (long long)strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return end != text && !*end && !errno && grtrace_kfd_store(record, field, value);
}

bool grtrace_listed_parse(void *record, const struct grtrace_kfd_field *fields, char *text)
{
	unsigned int count = 0, missing;
	char *word, *rest;

	while (fields[count].name && fields[count].kind != GRTRACE_KFD_TEXT)
		count++;
	if (!take_texts(record, &fields[count], text))
		return false;
	missing = (1U << count) - 1;
	for (word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
		const char *name = strsep(&word, "=");

		for (unsigned int i = 0; word && i < count; i++) {
			if (!strcmp(name, fields[i].name) && parse_value(record, &fields[i], word))
				missing &= ~(1U << i);
		}
	}
	return !missing;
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
	const struct grtrace_kfd_field *fields = grtrace_kfd_events[event].fields;
	FILE *out = fmemopen(buf, GRTRACE_KFD_TEXT_MAX, "w");

	*buf = '\0';
	if (!out)
		return;
	for (const struct grtrace_kfd_field *field = fields; field->name; field++) {
		fprintf(out, "%s%s=", field == fields ? "" : " ", field->name);
		if (field->kind == GRTRACE_KFD_TEXT)
			fputs((const char *)record + field->offset, out);
		else if (field->value_names)
			fputs(grtrace_name_of(field->value_names,
					      grtrace_kfd_number(record, field)),
			      out);
		else if (field->kind == GRTRACE_KFD_ADDRESS || field->kind == GRTRACE_KFD_REGISTER)
			fprintf(out, "0x%llx", grtrace_kfd_number(record, field));
		else
			fprintf(out, "%lld", grtrace_kfd_number(record, field));
	}
	fclose(out);
}
