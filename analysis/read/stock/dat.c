// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/stock/dat.h"

#include <inttypes.h>
#include <limits.h>

#define TEXT_SLOTS ((1U << GRTRACE_NR_TEXT_SLOTS) - 1)

void grtrace_stock_layout_find(struct grtrace_stock_layout *layout,
			       const struct grtrace_stock_schema *schema, struct tep_event *event)
{
	*layout = (struct grtrace_stock_layout){ .schema = schema };
	for (const struct grtrace_stock_field *field = schema->fields; field && field->name;
	     field++) {
		if (grtrace_place_find(&layout->places[field->slot], event, field->name,
				       &layout->min_size))
			layout->slots |= 1U << field->slot;
		else if (!field->optional)
			layout->min_size = INT_MAX;
	}
}

static const char *copy_text(char *room, size_t size, const struct grtrace_place *place,
			     const struct tep_record *raw)
{
	if (place->field->flags & (TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_ARRAY))
		return grtrace_record_text(raw, place->field, room, size) ? room : NULL;
	/* Older schedulers record only where the name is. trace-cmd prints it like this. */
	snprintf(room, size, "%" PRIx64, (uint64_t)grtrace_place_number(place, raw->data));
	return room;
}

void grtrace_stock_decode(struct grtrace_stock_record *record,
			  const struct grtrace_stock_layout *layout, const struct tep_record *raw)
{
	const char *data = raw->data;

	record->kind = GRTRACE_STOCK_DAMAGED;
	if (raw->size < layout->min_size)
		return;
	record->schema = layout->schema;
	record->slots = layout->slots;
	for (uint32_t left = layout->slots & ~TEXT_SLOTS; left; left &= left - 1) {
		int slot = __builtin_ctz(left);

		record->value[slot] = grtrace_place_number(&layout->places[slot], data);
	}
	for (uint32_t left = layout->slots & TEXT_SLOTS; left; left &= left - 1) {
		int slot = __builtin_ctz(left);
		const struct grtrace_place *place = &layout->places[slot];
		uint32_t location = grtrace_place_number(place, data);
		int offset = (int)(location & 0xffff), end = offset + (int)(location >> 16);

		if (place->field->flags & TEP_FIELD_IS_DYNAMIC && end > offset &&
		    end <= raw->size && !data[end - 1]) {
			record->text[slot] = data + offset;
			continue;
		}
		record->text[slot] =
			copy_text(record->room[slot], sizeof(record->room[0]), place, raw);
		if (!record->text[slot])
			return;
	}
	record->kind = layout->schema->kind;
}
