// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

#include "common/array.h"
#include "common/line.h"
#include "common/macros.h"
#include "common/text.h"

#define EVENT_MAX 64

struct grtrace_row_count {
	enum grtrace_row_source source;
	char event[EVENT_MAX];
	int64_t count;
	int64_t first_ns;
	int64_t last_ns;
};

/* This is no plain member, because a relative time may be negative. */
static struct grtrace_cell time_at(const void *row, int offset)
{
	return grtrace_cell_time(*(const int64_t *)((const char *)row + offset));
}

static struct grtrace_cell source_at(const void *row, int offset)
{
	const enum grtrace_row_source *source = (const void *)((const char *)row + offset);

	return grtrace_cell_text(grtrace_row_source_names[*source]);
}

/* clang-format off */
#define ROW_COLUMNS							\
	{ "time_ns", time_at, offsetof(struct grtrace_row, time_ns) },	\
	{ "source", source_at, offsetof(struct grtrace_row, source) },	\
	GRTRACE_MEMBER("event", TEXT, struct grtrace_row, event),	\
	GRTRACE_MEMBER("pid", COUNT, struct grtrace_row, pid),		\
	GRTRACE_MEMBER("detail", TEXT, struct grtrace_row, detail)
/* clang-format on */

static const struct grtrace_column row_columns[] = { ROW_COLUMNS, { 0 } };

static const struct grtrace_column live_columns[] = {
	ROW_COLUMNS,
	GRTRACE_MEMBER("wall_ns", COUNT, struct grtrace_live_row, wall_ns),
	GRTRACE_MEMBER("cpu", COUNT, struct grtrace_live_row, cpu),
	GRTRACE_MEMBER("tid", COUNT, struct grtrace_live_row, tid),
	GRTRACE_MEMBER("comm", TEXT, struct grtrace_live_row, comm),
	{ 0 },
};

static const struct grtrace_column count_columns[] = {
	{ "source", source_at, offsetof(struct grtrace_row_count, source) },
	GRTRACE_MEMBER("event", TEXT, struct grtrace_row_count, event),
	GRTRACE_MEMBER("count", COUNT, struct grtrace_row_count, count),
	{ "first_ns", time_at, offsetof(struct grtrace_row_count, first_ns) },
	{ "last_ns", time_at, offsetof(struct grtrace_row_count, last_ns) },
	{ 0 },
};

/* Rows are printed as they come, so text has its own fixed columns. */
static const struct grtrace_heading no_headings[] = { { 0 } };

struct listing {
	struct grtrace_session *session;
	struct grtrace_rows rows;
	bool begun;
};

/* Warnings come first, because a pager or 'head' may never see the last row. */
static void begin_rows(struct listing *listing, int64_t first_ns)
{
	grtrace_session_put_warnings(listing->session, false);
	if (listing->rows.format == GRTRACE_FORMAT_TEXT)
		fprintf(listing->rows.out, "%*s  %-7s %-18s  %7s  DETAIL\n",
			/* A time on the wall clock has one more digit. */
			16 + (first_ns / GRTRACE_NS_PER_S >= 1000000000), "TIME", "SOURCE", "EVENT",
			"PID");
	listing->begun = true;
}

static void put_text_row(FILE *out, const struct grtrace_row *row)
{
	char head[GRTRACE_ESCAPED(EVENT_MAX) + 128], *to = head;
	int64_t us = llabs(row->time_ns) / GRTRACE_NS_PER_US;

	if (row->time_ns < 0)
		*to++ = '-';
	to = stpcpy(grtrace_line_right(head, grtrace_digits_fixed(to, us, 6), 16), "  ");
	to = grtrace_line_left(to, stpcpy(to, grtrace_row_source_names[row->source]), 7);
	*to++ = ' ';
	grtrace_text_escape(to, GRTRACE_ESCAPED((size_t)EVENT_MAX), row->event);
	to = stpcpy(grtrace_line_left(to, to + strlen(to), 18), "  ");
	to = grtrace_line_right(
		to, row->pid < 0 ? stpcpy(to, "-") : grtrace_digits_signed(to, row->pid), 7);
	fwrite(head, stpcpy(to, "  ") - head, 1, out);
	grtrace_text_put(out, row->detail);
	putc_unlocked('\n', out);
}

static int put_row(void *data, const struct grtrace_row *row)
{
	struct listing *listing = data;

	if (!listing->begun)
		begin_rows(listing, row->time_ns);
	if (listing->rows.format == GRTRACE_FORMAT_TEXT)
		put_text_row(listing->rows.out, row);
	else
		grtrace_rows_put(&listing->rows, row);
	/* The command reports a failed output as it ends. */
	return ferror(listing->rows.out) ? -EIO : 0;
}

int grtrace_timeline_count_row(void *data, const struct grtrace_row *row)
{
	struct grtrace_timeline_counts *output = data;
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

static int by_source_and_event(const void *left, const void *right)
{
	const struct grtrace_row_count *a = left, *b = right;

	return a->source != b->source ? GRTRACE_COMPARE(a->source, b->source) :
					strcmp(a->event, b->event);
}

void grtrace_timeline_put_counts(struct grtrace_timeline_counts *output)
{
	static const struct grtrace_heading headings[] = {
		{ "source", "SOURCE" },	 { "event", "EVENT" },	{ "count", "RECORDS" },
		{ "first_ns", "FIRST" }, { "last_ns", "LAST" }, { 0 },
	};

	grtrace_array_sort(output->counts, output->nr_counts, by_source_and_event);
	if (output->format == GRTRACE_FORMAT_TEXT)
		fprintf(output->out, "%" PRId64 " record%s\n", output->nr_rows,
			grtrace_plural(output->nr_rows));
	grtrace_table_put(output->out, output->format,
			  GRTRACE_TABLE(count_columns, output->counts, output->nr_counts),
			  headings);
}

int grtrace_timeline_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			   bool stats_only)
{
	struct grtrace_timeline_counts counts = { .out = out, .format = format };
	struct listing listing = { .session = session };
	int err;

	grtrace_line_stream_prepare(out);
	grtrace_rows_init(&listing.rows, out, format, row_columns, no_headings);
	err = stats_only ? grtrace_timeline_walk(session, grtrace_timeline_count_row, &counts) :
			   grtrace_timeline_walk_sorted(session, put_row, &listing);
	if (!err) {
		bool any = listing.begun || counts.nr_rows;

		if (stats_only) {
			grtrace_session_put_warnings(session, false);
			grtrace_timeline_put_counts(&counts);
		} else {
			if (!any)
				begin_rows(&listing, 0);
			grtrace_rows_end(&listing.rows);
		}
		if (!any)
			grtrace_warn(
				"no record is left to show; --stats-only without a selection tells what there is");
	}
	free(counts.counts);
	return err;
}

void grtrace_live_rows_begin(struct grtrace_rows *rows, FILE *out, enum grtrace_format format)
{
	grtrace_rows_init(rows, out, format, live_columns, no_headings);
	if (format == GRTRACE_FORMAT_TEXT)
		fprintf(out, "%-15s  %3s  %7s  %-15s  %-18s  DETAIL\n", "TIME", "CPU", "PID",
			"COMM", "EVENT");
}

static void put_live_text(FILE *out, const struct grtrace_live_row *live)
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
		put_live_text(rows->out, row);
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
