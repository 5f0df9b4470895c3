// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/timeline/follow.h"

#include <inttypes.h>
#include <time.h>

#include "common/text.h"
#include "common/units.h"

#define EVENT_MAX 64

enum { TIME, SOURCE, EVENT, PID, DETAIL, WALL, CPU, TID, COMM };

static struct grtrace_cell of_live(const void *data, int which)
{
	const struct grtrace_live_row *live = data;
	const int64_t numbers[] = { [TIME] = live->row.time_ns,
				    [PID] = live->row.pid,
				    [WALL] = live->wall_ns,
				    [CPU] = live->cpu,
				    [TID] = live->tid };

	switch (which) {
	case SOURCE:
		return grtrace_cell_text(grtrace_row_source_names[live->row.source]);
	case EVENT:
		return grtrace_cell_text(live->row.event);
	case DETAIL:
		return grtrace_cell_text(live->row.detail);
	case COMM:
		return grtrace_cell_text(live->comm);
	default:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, numbers[which]);
	}
}

/* A stored timeline's, and then more. */
static const struct grtrace_column columns[] = {
	{ "time_ns", of_live, TIME },  { "source", of_live, SOURCE },
	{ "event", of_live, EVENT },   { "pid", of_live, PID },
	{ "detail", of_live, DETAIL }, { "wall_ns", of_live, WALL },
	{ "cpu", of_live, CPU },       { "tid", of_live, TID },
	{ "comm", of_live, COMM },     { 0 },
};

void grtrace_live_rows_begin(struct grtrace_rows *rows, FILE *out, enum grtrace_format format)
{
	static const struct grtrace_heading none[] = { { 0 } };

	grtrace_rows_init(rows, out, format, columns, none);
	if (format == GRTRACE_FORMAT_TEXT)
		fprintf(out, "%-15s  %3s  %7s  %-15s  %-18s  DETAIL\n", "TIME", "CPU", "PID",
			"COMM", "EVENT");
}

static void put_text(FILE *out, const struct grtrace_live_row *live)
{
	char clock[16] = "", pid[24] = "-", comm[GRTRACE_ESCAPED(GRTRACE_COMM_LEN)],
	     event[GRTRACE_ESCAPED(EVENT_MAX)];
	time_t seconds = live->wall_ns / GRTRACE_NS_PER_S;
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(clock, sizeof(clock), "%H:%M:%S", &local);
	if (live->row.pid >= 0)
		snprintf(pid, sizeof(pid), "%" PRId64, live->row.pid);
	fprintf(out, "%s.%06" PRId64 "  %3d  %7s  %-15s  %-18s  ", clock,
		live->wall_ns % GRTRACE_NS_PER_S / 1000, live->cpu, pid,
		grtrace_text_escape(comm, sizeof(comm), *live->comm ? live->comm : "-"),
		grtrace_text_escape(event, sizeof(event), live->row.event));
	grtrace_text_put(out, live->row.detail);
	fputc('\n', out);
}

void grtrace_live_rows_put(struct grtrace_rows *rows, const struct grtrace_live_row *row)
{
	if (rows->format == GRTRACE_FORMAT_TEXT)
		put_text(rows->out, row);
	else
		grtrace_rows_put(rows, row);
}

void grtrace_live_rows_end(struct grtrace_rows *rows)
{
	if (rows->format != GRTRACE_FORMAT_TEXT)
		grtrace_rows_end(rows);
	else
		fputc('\n', rows->out);
}
