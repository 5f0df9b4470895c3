// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/text/fields.h"

#include <ctype.h>

#include "analysis/read/scan.h"
#include "analysis/read/schema.h"
#include "common/names.h"

static void unescape(char *text)
{
	for (const char *at = text; *at;)
		at = scan_escaped(at, text++);
	*text = '\0';
}

char *grtrace_fields_find_exact(char *text)
{
	char *bar = strrchr(text, '|');

	/* A thread's name is too short to hold both the mark and a time. */
	if (!bar || bar == text || !grtrace_starts(bar - 1, GRTRACE_PLUGIN_MARK) ||
	    !strstr(bar, " time_ns="))
		return text;
	text = bar - 1 + strlen(GRTRACE_PLUGIN_MARK);
	unescape(text);
	return text;
}

/* Returns the end of the number or name at @text, or NULL. */
static char *parse_value(const struct grtrace_field_schema *field, char *text, int64_t *value)
{
	uint64_t bits = 0;
	char *end;

	if (field->value_names && isalpha((unsigned char)*text)) {
		char after;

		end = text + strcspn(text, " \t");
		after = *end;
		*end = '\0';
		*value = grtrace_value_of(field->value_names, text);
		*end = after;
		/* The name is from a later release. */
		if (*value < 0)
			*value = field->max;
		return end;
	}
	end = (char *)scan_integer(text, &bits);
	*value = (int64_t)bits;
	if (!end || (*text == '-' && *value > 0))
		return NULL;
	return !*end || scan_is_blank(*end) ? end : NULL;
}

/* Copies what follows @key into @buf, and ends the text at the key. */
static void take_name(char *at, const char *key, char *buf, size_t size)
{
	strncpy(buf, at + strlen(key), size - 1);
	*at = '\0';
}

/* Names and settings come last, and may hold blanks. This takes them off the end of @text. */
static bool take_texts(char *text, struct grtrace_event *event)
{
	struct grtrace_names *names = &event->names;
	char *first =
		strstr(text, event->type == GRTRACE_EVENT_THINNING ? " settings=" : " device=");

	if (grtrace_events[event->type].has_names) {
		char *ring = first ? strstr(first, " ring=") : NULL;
		char *comm = ring ? strstr(ring, " comm=") : NULL;

		if (!comm)
			return false;
		take_name(comm, " comm=", names->comm, sizeof(names->comm));
		take_name(ring, " ring=", names->ring, sizeof(names->ring));
		take_name(first, " device=", names->device, sizeof(names->device));
	}
	if (!first)
		return event->type != GRTRACE_EVENT_WINDOW && event->type != GRTRACE_EVENT_THINNING;
	if (event->type == GRTRACE_EVENT_THINNING)
		event->settings = first + strlen(" settings=");
	*first = '\0';
	return true;
}

/* Returns which of the @wanted fields is called @key, or -1. */
static int find_field(const char *key, uint32_t wanted)
{
	for (; wanted; wanted &= wanted - 1) {
		const char *name = grtrace_fields[__builtin_ctz(wanted)].name;

		if (*name == *key && !strcmp(name, key))
			return __builtin_ctz(wanted);
	}
	return -1;
}

bool grtrace_fields_parse(char *text, struct grtrace_event *event)
{
	uint32_t missing = grtrace_events[event->type].fields;

	if (!take_texts(text, event))
		return false;
	while (*(text = (char *)scan_blanks(text))) {
		char *value = text + strcspn(text, "= \t");
		int i;

		if (*value != '=')
			return false;
		*value++ = '\0';
		i = find_field(text, missing);
		text = i < 0 ? value + strcspn(value, " \t") :
			       parse_value(&grtrace_fields[i], value, &event->field[i]);
		if (!text)
			return false;
		if (i >= 0)
			missing &= ~(1U << i);
	}
	for (uint32_t left = missing; left; left &= left - 1)
		event->field[__builtin_ctz(left)] = GRTRACE_UNKNOWN;
	return !(missing & ~GRTRACE_OPTIONAL_FIELDS) && grtrace_schema_valid(event);
}
