// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/idle.h"

#include "analysis/query/columns.h"
#include "common/short_name.h"
#include "common/text.h"

/* The text report shows only the largest. */
#define MAX_CAUSES 8
#define MAX_CAUSES_OF_GAP 4
/* A cause of a gap is shown if it has this share, in hundredths of a percent. */
#define SHARE_WORTH_SHOWING 200

static const char *const meanings[] = {
	[GRTRACE_IDLE_RUNNING] = "the thread was on a CPU, and had not submitted yet",
	[GRTRACE_IDLE_PREEMPTED] = "the thread was waiting for a CPU",
	[GRTRACE_IDLE_SLEEPING] = "the thread was asleep",
	[GRTRACE_IDLE_IO] = "the thread was blocked uninterruptibly, as for I/O",
	[GRTRACE_IDLE_SYNC] = "the thread was waiting for a fence or for the GPU",
	[GRTRACE_IDLE_HOST] = "the thread had not submitted yet; no scheduler events tell why",
	[GRTRACE_IDLE_LAUNCH] = "the job was submitted, and on its way",
	[GRTRACE_IDLE_DEPENDENCY] = "the job was waiting for a job or a fence elsewhere",
	[GRTRACE_IDLE_EVICTED] = "the job's queue was evicted",
	[GRTRACE_IDLE_UNKNOWN] = "the trace does not tell, and the GPU may have been busy",
};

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

	return grtrace_cell_text(
		(which == REASON ? grtrace_idle_reason_names : meanings)[sum->reason]);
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

	grtrace_table_put_section(out, "Idle time, by what the next job or its thread was doing",
				  grtrace_idle_reasons_table(idle), grtrace_idle_reason_headings);
	causes.nr_rows = MIN(causes.nr_rows, MAX_CAUSES);
	if (idle->total_ns > idle->reason_ns[GRTRACE_IDLE_UNKNOWN])
		grtrace_table_put_section(out, "Top causes of idle time", causes,
					  grtrace_idle_cause_headings);
}

void grtrace_idle_put_json(struct grtrace_json *json, const struct grtrace_idle *idle)
{
	grtrace_json_object(json, "idle", GRTRACE_JSON_LINES);
	grtrace_json_int(json, "total_ns", idle->total_ns);
	grtrace_table_put_json(json, "reasons", grtrace_idle_reasons_table(idle));
	grtrace_table_put_json(json, "causes", grtrace_idle_causes_table(idle));
	grtrace_json_close(json);
}

static void add_thread(struct grtrace_sentence *sentence, const struct grtrace_task *thread)
{
	if (thread->tid)
		grtrace_sentence_add(sentence, "thread %d", thread->tid);
	else
		grtrace_sentence_add(sentence, "the submitting thread");
	if (thread->comm[0])
		grtrace_sentence_add(sentence, " of %s", thread->comm);
}

static void add_other(struct grtrace_sentence *sentence, const char *before,
		      const struct grtrace_task *by, const char *after)
{
	if (!by->comm[0] && by->pid == GRTRACE_UNKNOWN)
		return;
	grtrace_sentence_add(sentence, "%s%s", before, by->comm[0] ? by->comm : "a process");
	if (by->pid != GRTRACE_UNKNOWN)
		grtrace_sentence_add(sentence, " (%d)", by->pid);
	grtrace_sentence_add(sentence, "%s", after);
}

static void add_cause(struct grtrace_sentence *sentence, const struct grtrace_idle_piece *cause)
{
	static const struct {
		const char *state;
		/* These go around the other task, if there is one. */
		const char *before;
		const char *after;
	} words[] = {
		[GRTRACE_IDLE_RUNNING] = { "was running, and had not submitted yet" },
		[GRTRACE_IDLE_PREEMPTED] = { "was preempted", " by ", "" },
		[GRTRACE_IDLE_SLEEPING] = { "was asleep", " until ", " woke it" },
		[GRTRACE_IDLE_IO] = { "was waiting for I/O or a kernel lock", " until ",
				      " woke it" },
		[GRTRACE_IDLE_SYNC] = { "was waiting for a fence or for the GPU" },
		[GRTRACE_IDLE_HOST] = { "had not submitted yet" },
		[GRTRACE_IDLE_LAUNCH] = { "was still on its way to the GPU" },
		[GRTRACE_IDLE_DEPENDENCY] = { "was waiting for a fence", " of ", "" },
		[GRTRACE_IDLE_EVICTED] = { "was on an evicted queue" },
	};
	bool on_idle_cpu = cause->reason == GRTRACE_IDLE_PREEMPTED && cause->by.pid <= 0 &&
			   !strcmp(cause->by.comm, "<idle>");

	if (cause->reason == GRTRACE_IDLE_UNKNOWN) {
		grtrace_sentence_add(sentence, "%s", meanings[cause->reason]);
		return;
	}
	if (cause->reason >= GRTRACE_IDLE_LAUNCH)
		grtrace_sentence_add(sentence, "the next job from ");
	add_thread(sentence, &cause->thread);
	grtrace_sentence_add(
		sentence, " %s",
		on_idle_cpu ?
			"was runnable on an idle CPU, as when waking up or under a CPU quota" :
			words[cause->reason].state);
	if (words[cause->reason].before && !on_idle_cpu)
		add_other(sentence, words[cause->reason].before, &cause->by,
			  words[cause->reason].after);
	if (cause->marker[0])
		grtrace_sentence_add(sentence, ", during '%s'",
				     grtrace_name_shorten(cause->marker).text);
}

struct grtrace_sentence grtrace_idle_describe(const struct grtrace_idle_piece *cause)
{
	bool is_known = cause->reason != GRTRACE_IDLE_UNKNOWN;
	struct grtrace_sentence sentence = { "" };

	grtrace_sentence_add(&sentence, "%s %s%s%s%s",
			     is_known ? "the GPU waited" : "no job is seen for",
			     cause->bound ? "at least " : "",
			     grtrace_duration_label(cause->duration_ns).text,
			     cause->count > 1 ? " in all" : "", is_known ? " because " : "; ");
	add_cause(&sentence, cause);
	return sentence;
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
		add_cause(&sentence, cause);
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
