// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/walk.h"

#include <stdlib.h>

#include "common/log.h"
#include "common/progress.h"
#include "common/read_ahead.h"

struct walk {
	const struct grtrace_dat_index *index;
	grtrace_dat_record_fn fn;
	void *data;
};

static int pass_batch(void *data, void *buffer)
{
	struct grtrace_dat_batch *batch = buffer;
	const struct walk *walk = data;
	int err = 0;

	if (batch->count)
		grtrace_progress_update((int64_t)batch->records[0].offset, batch->bytes_read,
					walk->index->file.size);
	for (size_t i = 0; !err && i < batch->count; i++)
		err = walk->fn(walk->data, &batch->records[i]);
	return err;
}

int grtrace_dat_walk(const struct grtrace_dat_index *index, grtrace_dat_record_fn fn, void *data,
		     bool *is_corrupt)
{
	struct walk walk = { index, fn, data };
	struct grtrace_dat_pages *pages = grtrace_dat_pages_open(index);
	struct grtrace_read_ahead reading = {
		.fill = grtrace_dat_pages_fill, .source = pages, .use = pass_batch, .data = &walk
	};
	bool is_ready = pages;
	int err;

	for (size_t i = 0; is_ready && i < GRTRACE_READ_AHEAD_BUFFERS; i++)
		is_ready = (reading.buffers[i] = grtrace_dat_batch_new(pages));
	err = is_ready ? grtrace_read_ahead_run(&reading) : grtrace_fail_memory();
	*is_corrupt = !err && grtrace_dat_pages_are_corrupt(pages);
	for (size_t i = 0; i < GRTRACE_READ_AHEAD_BUFFERS; i++)
		free(reading.buffers[i]);
	grtrace_dat_pages_close(pages);
	return err;
}

size_t grtrace_dat_records_ahead(const struct tep_record *record)
{
	const struct grtrace_dat_batch *batch = record->priv;

	return batch->records + batch->count - record;
}
