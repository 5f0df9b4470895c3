/* SPDX-License-Identifier: GPL-2.0 */
/* Fields of a binary record. Unlike libtraceevent's, these check its length and keep signs. */
#ifndef GRTRACE_READ_RECORD_H
#define GRTRACE_READ_RECORD_H

#include <event-parse.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Both return false if @field is NULL or lies outside the record. */
bool grtrace_record_number(const struct tep_record *record, const struct tep_format_field *field,
			   int64_t *value);
bool grtrace_record_text(const struct tep_record *record, const struct tep_format_field *field,
			 char *buf, size_t size);

/* A field that is read millions of times. The caller checks each record's size once. */
struct grtrace_place {
	const struct tep_format_field *field;
	int offset;
	/* 0 if it is in the other byte order. */
	int size;
	/* Its sign bit, or 0. */
	uint64_t sign;
};

/* Returns false if there is no such field. Otherwise raises @min_size to hold it. */
bool grtrace_place_find(struct grtrace_place *place, struct tep_event *event, const char *name,
			int *min_size);

static inline int64_t grtrace_place_number(const struct grtrace_place *place, const char *data)
{
	uint64_t raw;
	uint32_t four;
	uint16_t two;

	data += place->offset;
	if (place->size == sizeof(raw)) {
		memcpy(&raw, data, sizeof(raw));
	} else if (place->size == sizeof(four)) {
		memcpy(&four, data, sizeof(four));
		raw = four;
	} else if (place->size == sizeof(two)) {
		memcpy(&two, data, sizeof(two));
		raw = two;
	} else {
		raw = place->size == 1 ?
			      (unsigned char)*data :
			      tep_read_number(place->field->event->tep, data, place->field->size);
	}
	return (int64_t)((raw ^ place->sign) - place->sign);
}

#endif
