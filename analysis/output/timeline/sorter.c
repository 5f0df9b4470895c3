// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/timeline/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/spill.h"

#define TEXT_MAX ((size_t)16 << 10)

/* The event's name and the detail follow, each terminated. */
struct packed {
	int64_t pid;
	uint8_t source;
	char texts[];
};

struct grtrace_sorter {
	struct grtrace_spill *spill;
	int (*fn)(void *data, const struct grtrace_row *row);
	void *data;
};

struct grtrace_sorter *grtrace_sorter_new(size_t memory)
{
	struct grtrace_sorter *sorter = calloc(1, sizeof(*sorter));

	if (!sorter) {
		grtrace_fail_memory();
		return NULL;
	}
	sorter->spill = grtrace_spill_new(memory, sizeof(struct packed) + 2 * (TEXT_MAX + 1), NULL);
	if (sorter->spill)
		return sorter;
	free(sorter);
	return NULL;
}

int grtrace_sorter_add(struct grtrace_sorter *sorter, const struct grtrace_row *row)
{
	size_t event_len = strnlen(row->event, TEXT_MAX),
	       detail_len = strnlen(row->detail, TEXT_MAX);
	size_t size = offsetof(struct packed, texts) + event_len + detail_len + 2;
	struct packed *packed = grtrace_spill_add(sorter->spill, row->time_ns, size);

	if (!packed)
		return -ENOMEM;
	memset(packed, 0, size);
	packed->pid = row->pid;
	packed->source = row->source;
	memcpy(packed->texts, row->event, event_len);
	memcpy(packed->texts + event_len + 1, row->detail, detail_len);
	return 0;
}

static int unpack(void *data, int64_t time_ns, const void *record)
{
	const struct grtrace_sorter *sorter = data;
	const struct packed *packed = record;
	const struct grtrace_row row = { time_ns, packed->source, packed->texts, packed->pid,
					 packed->texts + strlen(packed->texts) + 1 };

	return sorter->fn(sorter->data, &row);
}

int grtrace_sorter_drain(struct grtrace_sorter *sorter,
			 int (*fn)(void *data, const struct grtrace_row *row), void *data)
{
	sorter->fn = fn;
	sorter->data = data;
	return grtrace_spill_walk(sorter->spill, unpack, sorter);
}

void grtrace_sorter_free(struct grtrace_sorter *sorter)
{
	if (sorter)
		grtrace_spill_free(sorter->spill);
	free(sorter);
}
