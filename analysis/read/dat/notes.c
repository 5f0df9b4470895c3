// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/notes.h"

#include <stdio.h>

#include "analysis/read/schema.h"
#include "analysis/read/stock/stock.h"

/*
 * 'trace-cmd record' saves the formats of the events that it enabled. 'trace-cmd extract' saves
 * all the kernel's, over a thousand, and may run any time after tracing stopped.
 */
#define MAX_ENABLED_EVENTS 512

static void note_format(struct grtrace_file_notes *notes, const struct grtrace_dat_format *format)
{
	const struct grtrace_stock_schema *stock;
	enum grtrace_event_type type;
	char name[64];

	if (!format->text || sscanf(format->text, "name: %63s", name) != 1)
		return;
	stock = grtrace_stock_find(name);
	type = grtrace_schema_find(name);
	if (type <= GRTRACE_EVENT_COMPLETE)
		notes->enabled_steps |= 1U << type;
	notes->completions_enabled |= stock ? stock->completes : type == GRTRACE_EVENT_COMPLETE;
}

struct grtrace_file_notes grtrace_dat_notes(const struct grtrace_dat_index *index)
{
	struct grtrace_file_notes notes = { .lists_events = index->nr_formats <=
							    MAX_ENABLED_EVENTS };
	const struct grtrace_dat_clock *clock = &index->clock;
	uint64_t read_ns;

	if (!notes.lists_events)
		return notes;
	for (size_t i = 0; i < index->nr_formats; i++)
		note_format(&notes, &index->formats[i]);
	/* In a guest's file each CPU has a correction of its own. */
	if (!index->read_ns || clock->counts_ticks || clock->nr_cpus)
		return notes;
	read_ns = grtrace_dat_clock_convert(clock, -1, index->read_ns);
	notes.read_stamp_ns = read_ns <= INT64_MAX ? (int64_t)read_ns : 0;
	return notes;
}
