// SPDX-License-Identifier: GPL-2.0
/*
 * Most text has only microseconds, so many records have equal times. Those keep the file's order,
 * or get the opposite one if the file runs backwards.
 */
#include "analysis/read/text/sorter.h"

#include <errno.h>
#include <string.h>

#include "common/macros.h"

#define MEMORY ((size_t)2 << 20)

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

static int store(struct grtrace_text_sorter *sorter, const struct grtrace_text_record *record,
		 const char *body)
{
	size_t body_size = strlen(body) + 1;
	struct entry *entry = NULL;

	if (!sorter->spill)
		sorter->spill = grtrace_spill_new(MEMORY, sizeof(*entry) + GRTRACE_TEXT_RECORD_MAX,
						  by_line);
	if (sorter->spill)
		entry = grtrace_spill_add(sorter->spill, sorter->last_ns,
					  sizeof(*entry) + body_size);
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

	return err || !sorter->spill ? err : grtrace_spill_walk(sorter->spill, decode, decoder);
}
