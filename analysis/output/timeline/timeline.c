// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/timeline/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

#define EVENT_MAX 64

struct grtrace_row_count {
	enum grtrace_row_source source;
	char event[EVENT_MAX];
	int64_t count;
	int64_t first_ns;
	int64_t last_ns;
};

enum { TIME, SOURCE, EVENT, PID, DETAIL, COUNT, FIRST, LAST };

/* A relative time may be negative. */
static struct grtrace_cell time_cell(int64_t ns)
{
	return (struct grtrace_cell){ .type = GRTRACE_CELL_TIME, .number = ns };
}

static struct grtrace_cell of_row(const void *data, int which)
{
	const struct grtrace_row *row = data;

	switch (which) {
	case TIME:
		return time_cell(row->time_ns);
	case SOURCE:
		return grtrace_cell_text(grtrace_row_source_names[row->source]);
	case PID:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, row->pid);
	default:
		return grtrace_cell_text(which == EVENT ? row->event : row->detail);
	}
}

static const struct grtrace_column row_columns[] = {
	{ "time_ns", of_row, TIME }, { "source", of_row, SOURCE }, { "event", of_row, EVENT },
	{ "pid", of_row, PID },	     { "detail", of_row, DETAIL }, { 0 },
};

static void begin_rows(struct grtrace_timeline_output *output)
{
	if (output->format != GRTRACE_FORMAT_TEXT)
		grtrace_rows_init(&output->rows, output->out, output->format, row_columns, NULL);
	else
		fprintf(output->out, "%16s  %-7s %-18s  %7s  DETAIL\n", "TIME", "SOURCE", "EVENT",
			"PID");
}

static void put_text_row(FILE *out, const struct grtrace_row *row)
{
	char time[32], pid[24] = "-", event[GRTRACE_ESCAPED(EVENT_MAX)];
	int64_t ns = llabs(row->time_ns);

	snprintf(time, sizeof(time), "%s%" PRId64 ".%06" PRId64, row->time_ns < 0 ? "-" : "",
		 ns / GRTRACE_NS_PER_S, ns % GRTRACE_NS_PER_S / 1000);
	if (row->pid >= 0)
		snprintf(pid, sizeof(pid), "%" PRId64, row->pid);
	fprintf(out, "%16s  %-7s %-18s  %7s  ", time, grtrace_row_source_names[row->source],
		grtrace_text_escape(event, sizeof(event), row->event), pid);
	grtrace_text_put(out, row->detail);
	fputc('\n', out);
}

int grtrace_timeline_put_row(void *data, const struct grtrace_row *row)
{
	struct grtrace_timeline_output *output = data;

	if (!output->nr_rows++)
		begin_rows(output);
	if (output->format == GRTRACE_FORMAT_TEXT)
		put_text_row(output->out, row);
	else
		grtrace_rows_put(&output->rows, row);
	/* The command says so as it ends. */
	return ferror(output->out) ? -EIO : 0;
}

void grtrace_timeline_end_rows(struct grtrace_timeline_output *output)
{
	if (!output->nr_rows)
		begin_rows(output);
	if (output->format != GRTRACE_FORMAT_TEXT)
		grtrace_rows_end(&output->rows);
}

int grtrace_timeline_count_row(void *data, const struct grtrace_row *row)
{
	struct grtrace_timeline_output *output = data;
	struct grtrace_row_count *count = NULL;

	output->nr_rows++;
	for (size_t i = 0; !count && i < output->nr_counts; i++) {
		if (output->counts[i].source == row->source &&
		    !strncmp(output->counts[i].event, row->event, EVENT_MAX - 1))
			count = &output->counts[i];
	}
	count = count ? count : grtrace_array_add(output->counts, output->nr_counts);
	if (!count)
		return grtrace_fail_memory();
	if (!count->count++) {
		count->source = row->source;
		snprintf(count->event, sizeof(count->event), "%s", row->event);
		count->first_ns = count->last_ns = row->time_ns;
	}
	count->first_ns = MIN(count->first_ns, row->time_ns);
	count->last_ns = MAX(count->last_ns, row->time_ns);
	return 0;
}

static struct grtrace_cell of_count(const void *data, int which)
{
	const struct grtrace_row_count *count = data;

	switch (which) {
	case SOURCE:
		return grtrace_cell_text(grtrace_row_source_names[count->source]);
	case EVENT:
		return grtrace_cell_text(count->event);
	case COUNT:
		return grtrace_cell_number(GRTRACE_CELL_COUNT, count->count);
	default:
		return time_cell(which == FIRST ? count->first_ns : count->last_ns);
	}
}

static int by_source_and_event(const void *left, const void *right)
{
	const struct grtrace_row_count *a = left, *b = right;

	return a->source != b->source ? GRTRACE_COMPARE(a->source, b->source) :
					strcmp(a->event, b->event);
}

void grtrace_timeline_put_counts(struct grtrace_timeline_output *output)
{
	static const struct grtrace_column columns[] = {
		{ "source", of_count, SOURCE }, { "event", of_count, EVENT },
		{ "count", of_count, COUNT },	{ "first_ns", of_count, FIRST },
		{ "last_ns", of_count, LAST },	{ 0 },
	};
	static const struct grtrace_heading headings[] = {
		{ "source", "SOURCE" },	 { "event", "EVENT" },	{ "count", "RECORDS" },
		{ "first_ns", "FIRST" }, { "last_ns", "LAST" }, { 0 },
	};
	const struct grtrace_table table = { columns, output->counts, sizeof(*output->counts),
					     output->nr_counts };

	if (table.nr_rows)
		qsort(output->counts, table.nr_rows, table.row_size, by_source_and_event);
	if (output->format == GRTRACE_FORMAT_TEXT)
		fprintf(output->out, "%" PRId64 " records\n", output->nr_rows);
	grtrace_table_put(output->out, output->format, &table, headings);
}
