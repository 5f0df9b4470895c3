// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/listed.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/read/record.h"
#include "common/names.h"

#define BLANKS " \t"

bool grtrace_listed_store(void *record, const struct grtrace_listed_field *field, long long value)
{
	*(long long *)((char *)record + field->offset) = value;
	switch (field->kind) {
	case GRTRACE_LISTED_INT:
		return value >= INT32_MIN && value <= INT32_MAX;
	case GRTRACE_LISTED_UINT:
	case GRTRACE_LISTED_REGISTER:
		return value >= 0 && value <= UINT32_MAX;
	case GRTRACE_LISTED_FLAG:
	case GRTRACE_LISTED_NAMED:
		return value >= 0 && value <= UINT8_MAX;
	default:
		return true;
	}
}

void grtrace_listed_layout_find(struct grtrace_listed_layout *layout,
				const struct grtrace_listed_field *fields, struct tep_event *format)
{
	for (int i = 0; fields[i].name; i++)
		layout->fields[i] = tep_find_field(format, fields[i].name);
}

bool grtrace_listed_decode(void *record, const struct grtrace_listed_field *fields,
			   const struct grtrace_listed_layout *layout, const struct tep_record *raw)
{
	for (int i = 0; fields[i].name; i++) {
		int64_t value;

		if (fields[i].kind == GRTRACE_LISTED_TEXT) {
			if (!grtrace_record_text(raw, layout->fields[i],
						 (char *)record + fields[i].offset, fields[i].size))
				return false;
		} else if (!grtrace_record_number(raw, layout->fields[i], &value) ||
			   !grtrace_listed_store(record, &fields[i], value)) {
			return false;
		}
	}
	return true;
}

/* Takes the texts from @field on, which end the line, and cuts them off @text. */
static bool take_texts(void *record, const struct grtrace_listed_field *field, char *text)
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

static bool parse_value(void *record, const struct grtrace_listed_field *field, const char *text)
{
	long long value;
	char *end;

	if (field->value_names && isalpha((unsigned char)*text)) {
		value = grtrace_value_of(field->value_names, text);
		/* A name from a later release. */
		return grtrace_listed_store(record, field, value < 0 ? 0 : value);
	}
	errno = 0;
	value = *text == '-' ? strtoll(text, &end, 10) :
			       (long long)strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return end != text && !*end && !errno && grtrace_listed_store(record, field, value);
}

bool grtrace_listed_parse(void *record, const struct grtrace_listed_field *fields, char *text)
{
	unsigned int count = 0, missing;
	char *word, *rest;

	while (fields[count].name && fields[count].kind != GRTRACE_LISTED_TEXT)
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
