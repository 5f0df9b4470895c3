/* SPDX-License-Identifier: GPL-2.0 */
/* Events whose fields come from a list that the kernel shares with us: KFD's and NVIDIA's. */
#ifndef GRTRACE_READ_LISTED_H
#define GRTRACE_READ_LISTED_H

#include <stdbool.h>
#include <stddef.h>

#include "grtrace_abi.h"

#define GRTRACE_LISTED_MAX_FIELDS 24

struct tep_event;
struct tep_format_field;
struct tep_record;

struct grtrace_listed_field {
	const char *name;
	enum {
		GRTRACE_LISTED_LONG,
		GRTRACE_LISTED_INT,
		GRTRACE_LISTED_UINT,
		GRTRACE_LISTED_FLAG,
		GRTRACE_LISTED_ADDRESS,
		GRTRACE_LISTED_REGISTER,
		GRTRACE_LISTED_NAMED,
		GRTRACE_LISTED_TEXT,
	} kind;
	/* In its event's record. */
	size_t offset;
	size_t size;
	const char *const *value_names;
};

/* clang-format off */
/* Makes one from an entry of a list, for a record of @type. */
#define GRTRACE_LISTED_FIELD(type, kind, name, ...)					\
	{ #name, GRTRACE_LISTED_##kind, offsetof(type, name), sizeof(((type *)0)->name),	\
	  GRTRACE_NAMES_##kind(__VA_ARGS__) },
#define GRTRACE_NAMES_NAMED(LIST) (const char *const[]){ LIST(GRTRACE_AS_NAME) NULL }
#define GRTRACE_NAMES_LONG() NULL
#define GRTRACE_NAMES_INT GRTRACE_NAMES_LONG
#define GRTRACE_NAMES_UINT GRTRACE_NAMES_LONG
#define GRTRACE_NAMES_FLAG GRTRACE_NAMES_LONG
#define GRTRACE_NAMES_ADDRESS GRTRACE_NAMES_LONG
#define GRTRACE_NAMES_REGISTER GRTRACE_NAMES_LONG
#define GRTRACE_NAMES_TEXT GRTRACE_NAMES_LONG
/* clang-format on */

struct grtrace_listed_schema {
	const char *name;
	enum grtrace_level level;
	/* Ended by one with no name. */
	struct grtrace_listed_field fields[GRTRACE_LISTED_MAX_FIELDS];
};

static inline long long grtrace_listed_number(const void *record,
					      const struct grtrace_listed_field *field)
{
	return *(const long long *)((const char *)record + field->offset);
}

/* Returns whether the field could have held @value. Not for a text. */
bool grtrace_listed_store(void *record, const struct grtrace_listed_field *field, long long value);

/* Where one event's fields are in one trace.dat. */
struct grtrace_listed_layout {
	struct tep_format_field *fields[GRTRACE_LISTED_MAX_FIELDS];
};

void grtrace_listed_layout_find(struct grtrace_listed_layout *layout,
				const struct grtrace_listed_field *fields,
				struct tep_event *format);
/* Both fail if a field is missing or out of range. The caller clears @record; @text is cut up. */
bool grtrace_listed_decode(void *record, const struct grtrace_listed_field *fields,
			   const struct grtrace_listed_layout *layout,
			   const struct tep_record *raw);
bool grtrace_listed_parse(void *record, const struct grtrace_listed_field *fields, char *text);

#endif
