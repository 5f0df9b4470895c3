// SPDX-License-Identifier: GPL-2.0
/*
 * The trace is read here as for a report, and not through KernelShark, which hands over records one
 * CPU and one buffer after another.
 */
#include <errno.h>
#include <stdlib.h>

#include "analysis/model/stock/stock.h"
#include "analysis/read/schema.h"
#include "common/log.h"
#include "plugins/kernelshark/rows_parts.h"

struct reading {
	struct grtrace_shark_rows *rows;
	struct grtrace_source source;
};

static int on_event(void *data, const struct grtrace_event *event)
{
	struct reading *reading = data;
	struct grtrace_shark_rows *rows = reading->rows;
	int err = grtrace_trace_add(&rows->trace, event);

	if (event->stamp_ns < rows->first_ns)
		rows->first_ns = event->stamp_ns;
	if (event->stamp_ns > rows->last_ns)
		rows->last_ns = event->stamp_ns;
	if (event->type == GRTRACE_EVENT_LOST && event->stamp_ns > rows->gap_ns)
		rows->gap_ns = event->stamp_ns;
	grtrace_source_add(&reading->source, &rows->trace.quality, event);
	return err ? err : grtrace_queues_add(&rows->queues, event);
}

static int read_models(struct grtrace_shark_rows *rows, const char *path)
{
	struct reading reading = { .rows = rows };
	int err = grtrace_read_jobs(path, on_event, &reading);

	rows->queue_offset_ns = grtrace_source_finish(&reading.source, &rows->trace.quality);
	if (!err)
		err = grtrace_trace_end_input(&rows->trace, &reading.source);
	if (!err)
		err = grtrace_trace_finish(&rows->trace);
	if (err)
		return err;
	if (rows->trace.quality.foreign_clock || rows->last_ns > 2 * GRTRACE_TIME_MAX)
		return grtrace_fail(
			EINVAL,
			"the clock of %s does not keep step with CLOCK_MONOTONIC, so GPU rows would not line up with its events; record with 'grtrace record', or with 'trace-cmd record -C mono'",
			path);
	err = grtrace_queues_end_input(&rows->queues, &reading.source);
	if (!err)
		err = grtrace_runtime_finish(&rows->runtime);
	return err ? err :
		     grtrace_queues_finish(&rows->queues, &rows->runtime, &rows->trace.quality);
}

int grtrace_shark_rows_read(struct grtrace_shark_rows *rows, const char *path)
{
	int err;

	*rows = (struct grtrace_shark_rows){ .first_ns = INT64_MAX };
	err = grtrace_trace_init(&rows->trace);
	if (!err)
		err = grtrace_queues_init(&rows->queues);
	if (!err)
		err = grtrace_runtime_init(&rows->runtime);
	if (!err)
		err = read_models(rows, path);
	return err ? err : grtrace_shark_rows_make(rows);
}

struct grtrace_interval grtrace_shark_rows_whole(const struct grtrace_shark_rows *rows)
{
	const struct grtrace_stock_findings *stock = &rows->trace.quality.stock;
	struct grtrace_interval whole = { 0, INT64_MAX };

	if (stock->ragged && stock->loss_free_from_ns > rows->first_ns)
		whole.from_ns = stock->loss_free_from_ns;
	if (stock->ragged && stock->loss_free_to_ns < rows->last_ns)
		whole.to_ns = stock->loss_free_to_ns;
	return whole;
}

int grtrace_shark_rows_make(struct grtrace_shark_rows *rows)
{
	struct grtrace_palette *palette;
	int err = grtrace_palette_make(&palette, rows);

	if (!err)
		err = grtrace_shark_rows_add_rings(rows, palette);
	if (!err)
		err = grtrace_shark_rows_add_queues(rows, palette);
	if (!err)
		err = grtrace_shark_rows_add_tsgs(rows, palette);
	grtrace_palette_free(palette);
	for (size_t i = 0; i < rows->nr_rows; i++) {
		rows->rows[i].whole = grtrace_shark_rows_whole(rows);
		grtrace_keep_ascii(rows->rows[i].name);
		grtrace_keep_ascii(rows->rows[i].detail);
		for (int lane = 0; !err && lane < GRTRACE_NR_LANES; lane++)
			err = grtrace_lane_finish(&rows->rows[i].lanes[lane]);
	}
	return err;
}

void grtrace_shark_rows_free(struct grtrace_shark_rows *rows)
{
	for (size_t i = 0; i < rows->nr_rows; i++) {
		for (int lane = 0; lane < GRTRACE_NR_LANES; lane++)
			grtrace_lane_free(&rows->rows[i].lanes[lane]);
		free(rows->rows[i].owners);
	}
	free(rows->rows);
	grtrace_queues_free(&rows->queues);
	grtrace_runtime_free(&rows->runtime);
	grtrace_trace_free(&rows->trace);
	*rows = (struct grtrace_shark_rows){ 0 };
}

char *grtrace_keep_ascii(char *text)
{
	for (unsigned char *at = (unsigned char *)text; *at; at++) {
		if (*at < ' ' || *at > '~')
			*at = '?';
	}
	return text;
}
