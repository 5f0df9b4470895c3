// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/format.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"

#define NAME_LABEL "name: "
#define MAX_FIELDS 1024

struct tep_handle *grtrace_dat_tep_new(const struct grtrace_dat_index *index)
{
	struct tep_handle *tep = tep_alloc();

	if (!tep)
		return NULL;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_file_bigendian(tep, index->file.big_endian);
	tep_set_local_bigendian(tep, tep_is_bigendian());
	tep_set_long_size(tep, index->kernel_long_size);
	if (index->comms)
		tep_parse_saved_cmdlines(tep, index->comms);
	return tep;
}

/* Passes over @text, if that is what comes. */
static bool skip(const char **at, const char *text)
{
	if (!grtrace_starts(*at, text))
		return false;
	*at += strlen(text);
	return true;
}

/* @label, a number of 16 bits, and @end. Returns the number, or -1. */
static int take_number(const char **at, const char *label, const char *end)
{
	unsigned long value;
	char *after;

	if (!skip(at, label) || !isdigit((unsigned char)**at))
		return -1;
	value = strtoul(*at, &after, 10);
	*at = after;
	return skip(at, end) && value <= UINT16_MAX ? (int)value : -1;
}

static int take_head(const char **at)
{
	if (!skip(at, NAME_LABEL))
		return -1;
	*at += strcspn(*at, "\n");
	return take_number(at, "\nID: ", "\nformat:\n");
}

int grtrace_dat_format_id(const struct grtrace_dat_format *format)
{
	const char *at = format->text;

	return take_head(&at);
}

/*
 * Such as "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;". Returns the length of the name,
 * to which the field then points, or 0.
 */
static size_t take_field(const char **at, struct tep_format_field *field)
{
	const char *type, *name, *end;
	int is_signed;

	if (!skip(at, "\tfield:") && !skip(at, "\tfield special:"))
		return 0;
	type = *at;
	end = *at += strcspn(type, ";\n");
	if (memchr(type, '[', end - type))
		field->flags |= TEP_FIELD_IS_ARRAY;
	if (grtrace_starts(type, "__data_loc"))
		field->flags |= TEP_FIELD_IS_DYNAMIC;
	if (end > type && end[-1] == ']')
		end = memchr(type, '[', end - type) ?: type;
	for (name = end; name > type && (isalnum((unsigned char)name[-1]) || name[-1] == '_');)
		name--;
	field->name = (char *)name;
	field->offset = take_number(at, ";\toffset:", ";");
	field->size = take_number(at, "\tsize:", ";");
	is_signed = **at == '\n' ? 0 : take_number(at, "\tsigned:", ";");
	if (is_signed)
		field->flags |= TEP_FIELD_IS_SIGNED;
	return field->offset < 0 || field->size < 0 || is_signed < 0 || **at != '\n' ? 0 :
										       end - name;
}

int grtrace_dat_format_parse(struct tep_event *event, const struct grtrace_dat_format *format,
			     struct tep_handle *tep)
{
	const char *at = format->text, *name = at + strlen(NAME_LABEL);
	struct tep_format_field **last = &event->format.fields;
	int end = 0;

	*event = (struct tep_event){ .tep = tep,
				     .name = strndup(name, strcspn(name, "\n")),
				     .id = take_head(&at),
				     .system = (char *)format->system };
	if (!event->name)
		return -ENOMEM;
	for (at += strspn(at, "\n"); !skip(&at, "print fmt:"); at += strspn(at, "\n")) {
		struct tep_format_field field = { .event = event };
		size_t len = take_field(&at, &field);

		/* They are the members of a structure, in order. */
		if (!len || field.offset < end || event->format.nr_fields == MAX_FIELDS) {
			event->flags |= TEP_EVENT_FL_FAILED;
			break;
		}
		end = field.offset + field.size;
		*last = calloc(1, sizeof(field) + len + 1);
		if (!*last)
			return -ENOMEM;
		field.name = memcpy(*last + 1, field.name, len);
		**last = field;
		last = &(*last)->next;
		event->format.nr_fields++;
	}
	return 0;
}

void grtrace_dat_format_free(struct tep_event *event)
{
	for (struct tep_format_field *field = event->format.fields, *next; field; field = next) {
		next = field->next;
		free(field);
	}
	free(event->name);
}
