/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the records of trace text into time order, in a fixed amount of memory. */
#ifndef GRTRACE_READ_TEXT_SORTER_H
#define GRTRACE_READ_TEXT_SORTER_H

#include "analysis/read/text/record.h"
#include "common/spill.h"

/* All zeros is a valid start. The caller frees the spill. */
struct grtrace_text_sorter {
	struct grtrace_spill *spill;
	int64_t count;
	int64_t last_ns;
	/* Steps forwards in time, less steps backwards. It must not change once sorting begins. */
	int64_t direction;
	size_t bytes;
	/* A loss or a damaged line has no time, and waits here for that of the next record. */
	struct grtrace_text_record waiting;
	bool is_waiting;
};

/* Takes the records in the file's order. */
int grtrace_text_sorter_add(struct grtrace_text_sorter *sorter,
			    const struct grtrace_text_record *record, const char *body);
int grtrace_text_sorter_decode(struct grtrace_text_sorter *sorter,
			       struct grtrace_text_decoder *decoder);

#endif
