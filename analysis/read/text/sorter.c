// SPDX-License-Identifier: GPL-2.0
/*
 * Most text has only microseconds, so many records have equal times. Those keep the file's order,
 * or get the opposite one if the file runs backwards.
 */
#include "analysis/read/text/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/macros.h"
#include "common/spill.h"

#define MEMORY ((size_t)2 << 20)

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

struct entry {
	const struct grtrace_text_sorter *sorter;
	int64_t number;
	struct grtrace_text_record record;
	char body[];
};

static int by_line(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->sorter->direction < 0 ? GRTRACE_COMPARE(b->number, a->number) :
					  GRTRACE_COMPARE(a->number, b->number);
}

struct grtrace_text_sorter *grtrace_text_sorter_new(void)
{
	struct grtrace_text_sorter *sorter = calloc(1, sizeof(*sorter));

	if (!sorter) {
		grtrace_fail_memory();
		return NULL;
	}
	sorter->spill =
		grtrace_spill_new(MEMORY, sizeof(struct entry) + GRTRACE_TEXT_RECORD_MAX, by_line);
	if (sorter->spill)
		return sorter;
	free(sorter);
	return NULL;
}

static int store(struct grtrace_text_sorter *sorter, const struct grtrace_text_record *record,
		 const char *body)
{
	size_t body_size = strlen(body) + 1;
	struct entry *entry =
		grtrace_spill_add(sorter->spill, sorter->last_ns, sizeof(*entry) + body_size);

	if (!entry)
		return -ENOMEM;
	*entry = (struct entry){ sorter, sorter->count++, *record };
	memcpy(entry->body, body, body_size);
	sorter->bytes += sizeof(*entry) + body_size;
	return 0;
}

static int store_waiting(struct grtrace_text_sorter *sorter)
{
	if (!sorter->is_waiting)
		return 0;
	sorter->is_waiting = false;
	return store(sorter, &sorter->waiting, "");
}

int grtrace_text_sorter_add(struct grtrace_text_sorter *sorter,
			    const struct grtrace_text_record *record, const char *body)
{
	int64_t stamp_ns = record->head.stamp_ns;
	int err;

	if (record->kind == GRTRACE_TEXT_EVENT && stamp_ns != GRTRACE_UNKNOWN) {
		if (sorter->last_ns && sorter->bytes < MEMORY / 2)
			sorter->direction += GRTRACE_COMPARE(stamp_ns, sorter->last_ns);
		sorter->last_ns = stamp_ns;
	}
	err = store_waiting(sorter);
	if (err || record->kind == GRTRACE_TEXT_EVENT)
		return err ? err : store(sorter, record, body);
	sorter->waiting = *record;
	sorter->is_waiting = true;
	return 0;
}

static int decode(void *decoder, int64_t stamp_ns, const void *data)
{
	const struct entry *entry = data;

	return grtrace_text_record_pass(decoder, &entry->record, entry->body);
}

int grtrace_text_sorter_decode(struct grtrace_text_sorter *sorter,
			       struct grtrace_text_decoder *decoder)
{
	int err = store_waiting(sorter);

	return err ? err : grtrace_spill_walk(sorter->spill, decode, decoder);
}

void grtrace_text_sorter_free(struct grtrace_text_sorter *sorter)
{
	if (sorter)
		grtrace_spill_free(sorter->spill);
	free(sorter);
}
