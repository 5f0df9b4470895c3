// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/live/top.h"

#include <string.h>
#include <sys/param.h>

#include "common/units.h"

/* A blank line, a title and the headings. */
#define TABLE_LINES 3
/* The room kept for the last column, which is a name that may be cut. */
#define LAST_WIDTH 12

struct top_column {
	struct grtrace_heading heading;
	/* The highest is the first to go from a narrow terminal; 0 stays. */
	int rank;
};

/* clang-format off */
#define FIGURES \
	{ { "utilisation_pct", "util" }, 0 }, \
	{ { "jobs_per_s", "jobs/s" }, 2 }, \
	{ { "depth_mean", "depth" }, 3 }, \
	{ { "in_flight", "now" }, 6 }, \
	{ { "latency_mean_ns", "mean" }, 10 }, \
	{ { "latency_p50_ns", "p50" }, 5 }, \
	{ { "latency_p90_ns", "p90" }, 11 }, \
	{ { "latency_p99_ns", "p99" }, 1 }, \
	{ { "latency_max_ns", "max" }, 9 }, \
	{ { "failed", "failed" }, 8 }

static const struct top_column ring_columns[] = {
	{ { "ring_id", "id" }, 0 },
	{ { "device", "device" }, 4 },
	FIGURES,
	{ { "ring", "ring" }, 0 },
	{ { 0 }, 0 },
};

static const struct top_column process_columns[] = {
	{ { "pid", "pid" }, 0 },
	{ { "ring_id", "id" }, 4 },
	{ { "ring", "ring" }, 7 },
	FIGURES,
	{ { "comm", "command" }, 0 },
	{ { 0 }, 0 },
};

static const struct top_column kfd_columns[] = {
	{ { "pid", "pid" }, 0 },
	{ { "queues", "queues" }, 1 },
	{ { "evictions", "evictions" }, 0 },
	{ { "evicted_ns", "evicted" }, 0 },
	{ { "faults", "faults" }, 3 },
	{ { "evictions_total", "total" }, 4 },
	{ { "evicted_by", "now" }, 2 },
	{ { "comm", "command" }, 0 },
	{ { 0 }, 0 },
};
/* clang-format on */

static const char *const sorted_by[] = {
	[GRTRACE_BY_UTIL] = "utilisation_pct", [GRTRACE_BY_JOBS] = "jobs_per_s",
	[GRTRACE_BY_DEPTH] = "depth_mean",     [GRTRACE_BY_LATENCY] = "latency_p99_ns",
	[GRTRACE_BY_ID] = "ring_id",
};

static int table_width(const struct grtrace_table *table, const struct grtrace_heading *headings)
{
	struct grtrace_rows rows;
	int width = LAST_WIDTH;

	grtrace_rows_init(&rows, NULL, GRTRACE_FORMAT_TEXT, table->columns, headings);
	for (size_t i = 0; i < table->nr_rows; i++)
		grtrace_rows_measure(&rows, (const char *)table->rows + i * table->row_size);
	for (size_t i = 0; i + 1 < rows.nr_layouts; i++)
		width += MAX(rows.layouts[i].width, (int)strlen(headings[i].title)) + 2;
	return width;
}

static void put_fitted(FILE *out, const struct grtrace_frame *frame,
		       const struct grtrace_table *table, const struct top_column *columns)
{
	struct grtrace_heading headings[GRTRACE_MAX_HEADINGS];

	if (!table->nr_rows)
		return;
	for (int rank = GRTRACE_MAX_HEADINGS; rank >= 0; rank--) {
		struct grtrace_heading *heading = headings;

		for (const struct top_column *column = columns; column->heading.name; column++) {
			if (column->rank <= rank ||
			    !strcmp(column->heading.name, sorted_by[frame->order]))
				*heading++ = column->heading;
		}
		heading->name = NULL;
		if (!frame->width || table_width(table, headings) <= frame->width)
			break;
	}
	grtrace_table_put(out, GRTRACE_FORMAT_TEXT, *table, headings);
}

/* Also cuts @table to @room rows. */
static void put_title(FILE *out, const char *title, size_t count, size_t nr_idle,
		      struct grtrace_table *table, size_t room)
{
	fprintf(out, "\n%s: %zu active, %zu idle", title, count - nr_idle, nr_idle);
	if (room < table->nr_rows) {
		table->nr_rows = room;
		fprintf(out, "; %zu shown", room);
	}
	fputc('\n', out);
}

/* One of @nr_tables gets an equal part of @room, and whatever the others do not need. */
static size_t share_of(size_t room, size_t nr_tables, size_t rows, size_t other_rows)
{
	return MIN(rows, MAX((room + nr_tables - 1) / nr_tables, room - MIN(room, other_rows)));
}

void grtrace_frame_put_text(FILE *out, const struct grtrace_frame *frame)
{
	const struct grtrace_usage *usage = frame->usage;
	struct grtrace_table ring_table = grtrace_usage_rings(usage, frame->with_idle);
	struct grtrace_table process_table = grtrace_usage_processes(usage, frame->with_idle);
	struct grtrace_table kfd_table = grtrace_kfd_processes(frame->kfd, frame->with_idle);
	size_t rings = ring_table.nr_rows, processes = process_table.nr_rows;
	size_t kfd = kfd_table.nr_rows;
	char clock[16] = "";
	struct tm local;
	int lines = 1;

	if (localtime_r(&frame->time, &local))
		strftime(clock, sizeof(clock), "%T", &local);
	fprintf(out, "%s  The last %s, sorted by %s; %s\n", clock,
		grtrace_duration_label(frame->usage->span_ns).text,
		grtrace_usage_order_names[frame->order], GRTRACE_USAGE_LEGEND);
	lines += grtrace_usage_put_notes(out, frame->usage, frame->coverage);
	if (frame->height) {
		size_t room = MAX(frame->height - lines - (kfd ? 3 : 2) * TABLE_LINES, 1);

		kfd = share_of(room, 3, kfd, rings + processes);
		rings = share_of(room - kfd, 2, rings, processes);
		processes = room - kfd - rings;
	}
	put_title(out, "Rings", usage->rings.count, usage->rings.nr_idle, &ring_table, rings);
	put_fitted(out, frame, &ring_table, ring_columns);
	put_title(out, "Processes on rings", usage->processes.count, usage->processes.nr_idle,
		  &process_table, processes);
	put_fitted(out, frame, &process_table, process_columns);
	if (!kfd)
		return;
	put_title(out, "Processes on KFD (" GRTRACE_KFD_LEGEND ")", frame->kfd->count,
		  frame->kfd->nr_idle, &kfd_table, kfd);
	put_fitted(out, frame, &kfd_table, kfd_columns);
}

void grtrace_frame_put_json(FILE *out, const struct grtrace_frame *frame)
{
	const struct grtrace_usage *usage = frame->usage;
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_ONE_LINE);
	grtrace_json_uint(&json, "time_ns", frame->time_ns);
	grtrace_json_int(&json, "interval_ns", usage->span_ns);
	grtrace_json_int(&json, "overflowed", usage->overflowed);
	grtrace_json_int(&json, "unattributed", usage->unattributed);
	grtrace_json_int(&json, "kfd_overflowed", usage->kfd_overflowed);
	grtrace_coverage_put_json(&json, frame->coverage);
	grtrace_table_put_json(&json, "rings", grtrace_usage_rings(usage, frame->with_idle));
	grtrace_table_put_json(&json, "processes",
			       grtrace_usage_processes(usage, frame->with_idle));
	grtrace_table_put_json(&json, "kfd_processes",
			       grtrace_kfd_processes(frame->kfd, frame->with_idle));
	grtrace_json_finish(&json);
}
