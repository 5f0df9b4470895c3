// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/idle.h"

#include "analysis/query/columns.h"
#include "common/text.h"

/* The full report shows only the largest. */
#define MAX_CAUSES 8
#define MAX_JSON_CAUSES 20
#define MAX_CAUSES_OF_GAP 4
/* A cause of a gap is shown if it has this share, in hundredths of a percent. */
#define SHARE_WORTH_SHOWING 200

enum { DEVICE, FROM, TO, DURATION, LONGEST, REASON, MEANING, TID, BY_PID, MARKER, BOUND };

static struct grtrace_cell of_piece(const void *row, int which)
{
	const struct grtrace_idle_piece *piece = row;

	switch (which) {
	case DEVICE:
		return grtrace_device_cell(piece->ring);
	case FROM:
		return grtrace_cell_time(piece->time.from_ns + piece->shown_offset_ns);
	case TO:
		return grtrace_cell_time(piece->time.to_ns + piece->shown_offset_ns);
	case DURATION:
		return grtrace_cell_bounded(GRTRACE_CELL_DURATION, piece->duration_ns,
					    piece->bound);
	case LONGEST:
		return grtrace_cell_duration(piece->time.to_ns - piece->time.from_ns);
	case REASON:
		return grtrace_cell_text(grtrace_idle_reason_names[piece->reason]);
	case TID:
		return grtrace_cell_count(piece->thread.tid ?: GRTRACE_UNKNOWN);
	case BY_PID:
		return grtrace_cell_count(piece->by.pid);
	case MARKER:
		return grtrace_cell_long_name(piece->marker);
	default:
		return grtrace_cell_text(grtrace_bound_name(piece->bound));
	}
}

#define PIECE(name, kind, member) GRTRACE_MEMBER(name, kind, struct grtrace_idle_piece, member)

/* clang-format off */
#define CAUSE_COLUMNS				\
	{ "reason", of_piece, REASON },		\
	PIECE("pid", COUNT, thread.pid),	\
	{ "tid", of_piece, TID },		\
	PIECE("comm", TEXT, thread.comm),	\
	{ "by_pid", of_piece, BY_PID },		\
	PIECE("by_comm", TEXT, by.comm),	\
	{ "marker", of_piece, MARKER }
/* clang-format on */

static const struct grtrace_column piece_columns[] = {
	{ "device", of_piece, DEVICE },
	{ "from_ns", of_piece, FROM },
	{ "to_ns", of_piece, TO },
	{ "duration_ns", of_piece, DURATION },
	CAUSE_COLUMNS,
	{ 0 },
};

static const struct grtrace_column cause_columns[] = {
	{ "device", of_piece, DEVICE },
	{ "duration_ns", of_piece, DURATION },
	PIECE("share_pct", BASIS_POINTS, share),
	PIECE("pieces", COUNT, count),
	CAUSE_COLUMNS,
	{ "longest_ns", of_piece, LONGEST },
	{ "longest_from_ns", of_piece, FROM },
	{ "bound", of_piece, BOUND },
	{ 0 },
};

static struct grtrace_cell of_sum(const void *row, int which)
{
	const struct grtrace_idle_sum *sum = row;

	return grtrace_cell_text((which == REASON ? grtrace_idle_reason_names :
						    grtrace_idle_reason_meanings)[sum->reason]);
}

static const struct grtrace_column reason_columns[] = {
	{ "reason", of_sum, REASON },
	GRTRACE_MEMBER("duration_ns", DURATION, struct grtrace_idle_sum, duration_ns),
	GRTRACE_MEMBER("share_pct", BASIS_POINTS, struct grtrace_idle_sum, share),
	GRTRACE_MEMBER("pieces", COUNT, struct grtrace_idle_sum, count),
	{ "meaning", of_sum, MEANING },
	{ 0 },
};

const struct grtrace_heading grtrace_idle_reason_headings[] = {
	{ "duration_ns", "TIME" },
	{ "share_pct", "SHARE" },
	{ "reason", "REASON" },
	{ "meaning", "MEANING" },
	{ 0 },
};

const struct grtrace_heading grtrace_idle_cause_headings[] = {
	{ "duration_ns", "TIME" },
	{ "share_pct", "SHARE" },
	{ "longest_ns", "LONGEST" },
	{ "device", "DEVICE" },
	{ "reason", "REASON" },
	{ "tid", "TID" },
	{ "comm", "COMM" },
	{ "by_pid", "BY PID" },
	{ "by_comm", "BY COMM" },
	{ "marker", "MARKER" },
	{ 0 },
};

static const struct grtrace_heading piece_headings[] = {
	{ "device", "DEVICE" },
	{ "from_ns", "FROM" },
	{ "duration_ns", "TIME" },
	{ "reason", "REASON" },
	{ "pid", "PID" },
	{ "tid", "TID" },
	{ "comm", "COMM" },
	{ "by_pid", "BY PID" },
	{ "by_comm", "BY COMM" },
	{ "marker", "MARKER" },
	{ 0 },
};

static int measure_piece(void *rows, const struct grtrace_idle_piece *piece)
{
	grtrace_rows_measure(rows, piece);
	return 0;
}

static int put_piece(void *rows, const struct grtrace_idle_piece *piece)
{
	grtrace_rows_put(rows, piece);
	return 0;
}

static int put_rows(struct grtrace_rows *rows, struct grtrace_idle_pieces *pieces)
{
	int err = rows->format == GRTRACE_FORMAT_TEXT ?
			  grtrace_idle_pieces_walk(pieces, measure_piece, rows) :
			  0;

	err = err ?: grtrace_idle_pieces_walk(pieces, put_piece, rows);
	grtrace_rows_end(rows);
	return err;
}

int grtrace_idle_put_pieces(FILE *out, enum grtrace_format format,
			    struct grtrace_idle_pieces *pieces)
{
	struct grtrace_rows rows;

	grtrace_rows_init(&rows, out, format, piece_columns, piece_headings);
	return put_rows(&rows, pieces);
}

int grtrace_idle_put_pieces_json(struct grtrace_json *json, struct grtrace_idle_pieces *pieces)
{
	struct grtrace_rows rows;

	grtrace_rows_init_json(&rows, json, "idle", piece_columns);
	return put_rows(&rows, pieces);
}

struct grtrace_table grtrace_idle_reasons_table(const struct grtrace_idle *idle)
{
	return GRTRACE_TABLE(reason_columns, idle->sums, idle->nr_sums);
}

struct grtrace_table grtrace_idle_causes_table(const struct grtrace_idle *idle)
{
	return GRTRACE_TABLE(cause_columns, idle->causes, idle->nr_causes);
}

void grtrace_idle_put_text(FILE *out, const struct grtrace_idle *idle)
{
	struct grtrace_table causes = grtrace_idle_causes_table(idle);

	/* The gaps of a thinned recording, say, are no idle time. */
	if (idle->total_ns == idle->reason_ns[GRTRACE_IDLE_UNKNOWN])
		return;
	grtrace_table_put_section(
		out, "Why the GPU was idle: the state of its next job, or of that job's thread",
		grtrace_idle_reasons_table(idle), grtrace_idle_reason_headings);
	causes.nr_rows = MIN(causes.nr_rows, MAX_CAUSES);
	grtrace_table_put_section(out, "Top causes of idle time", causes,
				  grtrace_idle_cause_headings);
}

void grtrace_idle_put_json(struct grtrace_json *json, const struct grtrace_idle *idle)
{
	struct grtrace_table causes = grtrace_idle_causes_table(idle);

	causes.nr_rows = MIN(causes.nr_rows, MAX_JSON_CAUSES);
	grtrace_json_object(json, "idle", GRTRACE_JSON_LINES);
	grtrace_json_int(json, "total_ns", idle->total_ns);
	grtrace_table_put_json(json, "reasons", grtrace_idle_reasons_table(idle));
	grtrace_table_put_json(json, "causes", causes);
	grtrace_json_close(json);
}

static void put_gap(FILE *out, const struct grtrace_idle_gap *gap)
{
	const char *device = grtrace_ring_device_label(gap->ring);

	grtrace_text_printf(out, "%s from %.6f%s%s\n",
			    grtrace_duration_label(gap->time.to_ns - gap->time.from_ns).text,
			    grtrace_seconds(gap->time.from_ns + gap->shown_offset_ns),
			    *device ? " on " : "", device);
	for (size_t i = 0; i < MIN(gap->sums.nr_causes, MAX_CAUSES_OF_GAP); i++) {
		const struct grtrace_idle_piece *cause = &gap->sums.causes[i];
		struct grtrace_sentence sentence = { "" };

		if (i && cause->share < SHARE_WORTH_SHOWING)
			break;
		grtrace_idle_add_cause(&sentence, cause);
		grtrace_text_printf(out, "  %8s  %-10s  %s\n",
				    grtrace_duration_label(cause->duration_ns).text,
				    grtrace_idle_reason_names[cause->reason], sentence.text);
	}
}

void grtrace_idle_put_gaps(FILE *out, const struct grtrace_longest_gaps *longest)
{
	const struct grtrace_idle_gap *before = &longest->gaps[GRTRACE_NR_LONGEST_GAPS];

	if (before->ring) {
		fputs("\nThe GPU was idle just before it started\n", out);
		put_gap(out, before);
	}
	if (longest->gaps->ring)
		fputs("\nThe longest idle gaps; --table idle lists all\n", out);
	for (const struct grtrace_idle_gap *gap = longest->gaps; gap < before && gap->ring; gap++)
		put_gap(out, gap);
}
