/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a stock event, from a binary record. */
#ifndef GRTRACE_READ_STOCK_DAT_H
#define GRTRACE_READ_STOCK_DAT_H

#include "analysis/read/record.h"
#include "analysis/read/stock/stock.h"

/* Where an event's fields are in one trace.dat. */
struct grtrace_stock_layout {
	const struct grtrace_stock_schema *schema;
	uint32_t slots;
	/* INT_MAX if a field is missing. */
	int min_size;
	struct grtrace_place places[GRTRACE_NR_SLOTS];
};

void grtrace_stock_layout_find(struct grtrace_stock_layout *layout,
			       const struct grtrace_stock_schema *schema, struct tep_event *event);
/* The record's kind is DAMAGED if a field is missing. Texts may point into @raw. */
void grtrace_stock_decode(struct grtrace_stock_record *record,
			  const struct grtrace_stock_layout *layout, const struct tep_record *raw);

#endif
