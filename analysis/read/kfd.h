/* SPDX-License-Identifier: GPL-2.0 */
/* The KFD events' fields, and their binary and text forms. NVIDIA's are listed in the same way. */
#ifndef GRTRACE_READ_KFD_H
#define GRTRACE_READ_KFD_H

#include <stdbool.h>
#include <stddef.h>

#include "grtrace_kfd.h"

#define GRTRACE_KFD_PREFIX "grtrace_kfd_"
#define GRTRACE_KFD_MAX_FIELDS 24
/* Room for any event's text. */
#define GRTRACE_KFD_TEXT_MAX 900

struct tep_event;
struct tep_format_field;
struct tep_record;

struct grtrace_kfd_field {
	const char *name;
	enum {
		GRTRACE_KFD_LONG,
		GRTRACE_KFD_INT,
		GRTRACE_KFD_UINT,
		GRTRACE_KFD_FLAG,
		GRTRACE_KFD_ADDRESS,
		GRTRACE_KFD_REGISTER,
		GRTRACE_KFD_NAMED,
		GRTRACE_KFD_TEXT,
	} kind;
	/* In its event's record. */
	size_t offset;
	size_t size;
	const char *const *value_names;
};

/* clang-format off */
/* Makes one from an entry of a list, for a record of @type. */
#define GRTRACE_LISTED_FIELD(type, kind, name, ...)					\
	{ #name, GRTRACE_KFD_##kind, offsetof(type, name), sizeof(((type *)0)->name),	\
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

struct grtrace_kfd_schema {
	const char *name;
	enum grtrace_level level;
	/* Ended by one with no name. */
	struct grtrace_kfd_field fields[GRTRACE_KFD_MAX_FIELDS];
};

extern const struct grtrace_kfd_schema grtrace_kfd_events[GRTRACE_KFD_NR_EVENTS];

static inline long long grtrace_kfd_number(const void *record,
					   const struct grtrace_kfd_field *field)
{
	return *(const long long *)((const char *)record + field->offset);
}

/* Returns whether the field could have held @value. Not for a text. */
bool grtrace_kfd_store(void *record, const struct grtrace_kfd_field *field, long long value);

/* Returns -1 if @name is no KFD event's. */
int grtrace_kfd_find(const char *name);

/* Where one event's fields are in one trace.dat. */
struct grtrace_kfd_layout {
	struct tep_format_field *fields[GRTRACE_KFD_MAX_FIELDS];
};

/* As the three below, for any list of @fields. They leave it to the caller to clear @record. */
void grtrace_listed_layout_find(struct grtrace_kfd_layout *layout,
				const struct grtrace_kfd_field *fields, struct tep_event *format);
bool grtrace_listed_decode(void *record, const struct grtrace_kfd_field *fields,
			   const struct grtrace_kfd_layout *layout, const struct tep_record *raw);
bool grtrace_listed_parse(void *record, const struct grtrace_kfd_field *fields, char *text);

void grtrace_kfd_layout_find(struct grtrace_kfd_layout *layout, enum grtrace_kfd_event event,
			     struct tep_event *format);

/* Both fail if a field is missing, or holds what the kernel never writes. */
bool grtrace_kfd_decode(struct grtrace_kfd_record *record, enum grtrace_kfd_event event,
			const struct grtrace_kfd_layout *layout, const struct tep_record *raw);
/* It cuts up @text. */
bool grtrace_kfd_parse(struct grtrace_kfd_record *record, enum grtrace_kfd_event event, char *text);

/* As the kernel prints it, into GRTRACE_KFD_TEXT_MAX bytes. */
void grtrace_kfd_print(char *buf, enum grtrace_kfd_event event,
		       const struct grtrace_kfd_record *record);

#endif
