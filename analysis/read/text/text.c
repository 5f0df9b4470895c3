// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the text of tracefs, trace-cmd report and perf script. Text is also the only way to read a
 * live buffer without consuming it.
 */
#include "analysis/read/text/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/read/file.h"
#include "analysis/read/own_marks.h"
#include "analysis/read/pasted.h"
#include "analysis/read/scan.h"
#include "analysis/read/text/graph.h"
#include "analysis/read/text/last_line.h"
#include "analysis/read/text/record.h"
#include "analysis/read/text/sorter.h"
#include "common/names.h"

#define TRACER "# tracer: "

struct reader {
	struct grtrace_text_decoder decoder;
	/* The lines are known to be in time order, and need no sorter. */
	bool in_order;
	struct grtrace_text_sorter sorter;
	/* The text has shown itself to be function_graph's. */
	bool is_graph;
	/* A GPU event was found on a line with no known layout. */
	bool has_stray_event;
	/* The numbers in the last header. */
	int64_t kept, written;
	struct grtrace_graph_threads threads;
	struct grtrace_text_history history;
};

static const char *tidy(char *line, size_t len)
{
	len = MIN(grtrace_pasted_clean_gently(line, len), GRTRACE_TEXT_RECORD_MAX - 1);
	line[scan_trimmed_len(line, len)] = '\0';
	/* A mail quotes each line with these. */
	while (line[0] == '>' && (line[1] == ' ' || line[1] == '>'))
		line += 1 + (line[1] == ' ');
	return line;
}

/* Returns what follows the head, or NULL if @line is no record. */
static const char *parse_head(struct reader *reader, const char *line,
			      struct grtrace_text_head *head)
{
	const char *body = NULL;

	if (reader->is_graph)
		body = grtrace_graph_head_parse(line, &reader->threads, head);
	body = body ?: grtrace_text_head_parse(line, head);
	if (!body && !reader->is_graph)
		body = grtrace_graph_head_parse(line, NULL, head);
	if (body)
		reader->is_graph = head->style == GRTRACE_TEXT_GRAPH;
	else if (grtrace_starts(line, TRACER "function_graph"))
		reader->is_graph = true;
	return body;
}

/* A header counts the events that the buffer still holds, and those that were written to it. */
static bool parse_header(const char *line, int64_t *kept, int64_t *written)
{
	const char *counts = scan_word(line, "# entries-in-buffer/entries-written:") ?:
				     scan_past(scan_word(line, "# latency:"), "#");

	return scan_decimal(scan_word(scan_decimal(counts, kept), "/"), written);
}

/* The kernel marks a gap as "CPU:1 [LOST 5 EVENTS]", and trace-cmd as "CPU:1 [5 EVENTS DROPPED]". */
static bool parse_gap(const char *line, struct grtrace_text_record *record)
{
	int64_t cpu = 0;
	const char *at = scan_word(scan_decimal(scan_past(line, "CPU:"), &cpu), "[");

	record->lost_events = GRTRACE_UNKNOWN;
	at = scan_optional(at, "LOST");
	at = scan_word(scan_decimal(at, &record->lost_events) ?: at, "EVENTS");
	record->kind = GRTRACE_TEXT_LOSS;
	record->head.cpu = (int32_t)(cpu & INT32_MAX);
	return scan_word(scan_optional(at, "DROPPED"), "]");
}

/* Whether a line that is no record has the name of a GPU event in it all the same. */
static bool has_gpu_event(const char *line)
{
	char name[64];

	if (*line == '#')
		return false;
	for (size_t len; *line; line += len + !!line[len]) {
		len = strcspn(line, ": \t");
		if (line[len] != ':' || len >= sizeof(name))
			continue;
		*(char *)mempcpy(name, line, len) = '\0';
		if (grtrace_text_is_gpu_event(name))
			return true;
	}
	return false;
}

static int add_record(struct reader *reader, const struct grtrace_text_record *record,
		      const char *body)
{
	return reader->in_order ? grtrace_text_record_pass(&reader->decoder, record, body) :
				  grtrace_text_sorter_add(&reader->sorter, record, body);
}

static int add_damaged(struct reader *reader)
{
	return add_record(reader, &(struct grtrace_text_record){ .kind = GRTRACE_TEXT_DAMAGED },
			  "");
}

static int add_other_line(struct reader *reader, const char *line)
{
	struct grtrace_text_record loss = { .kind = GRTRACE_TEXT_LOSS,
					    .head.cpu = GRTRACE_UNKNOWN };
	int64_t kept, written;

	if (!strchr(line, ':'))
		return 0;
	if (parse_header(line, &kept, &written)) {
		/* The file of each CPU repeats the counts of all CPUs. */
		if (written <= kept || (kept == reader->kept && written == reader->written))
			return 0;
		reader->kept = kept;
		reader->written = written;
		loss.lost_events = written - kept;
		/* These were overwritten before any record, so they need no sorting. */
		return grtrace_text_record_pass(&reader->decoder, &loss, "");
	}
	if (parse_gap(line, &loss))
		return add_record(reader, &loss, "");
	if (!has_gpu_event(line))
		return 0;
	reader->has_stray_event = true;
	return add_damaged(reader);
}

/* For a last line with no newline. perf's call chains begin with a tab. */
static bool may_be_cut(const struct reader *reader, const char *line,
		       const struct grtrace_text_head *head, const char *body)
{
	struct grtrace_text_record loss;

	if (body)
		return !grtrace_text_is_complete(&reader->history, head->style, body);
	return reader->history.used && *line && !strchr("#\t", *line) && !parse_gap(line, &loss);
}

static int read_lines(struct reader *reader, struct grtrace_lines *lines, int64_t until_ns)
{
	static const struct grtrace_event unended = { .type = GRTRACE_EVENT_OTHER,
						      .unended = true };
	struct grtrace_text_record record = { .kind = GRTRACE_TEXT_EVENT };
	const struct grtrace_calls *out = &reader->decoder.calls;
	int err = 0;

	while (!err && grtrace_lines_next(lines)) {
		const char *line = tidy(lines->text, lines->len);
		const char *body = parse_head(reader, line, &record.head);

		if (lines->end == GRTRACE_LINE_NUL) {
			err = body || has_gpu_event(line) ? add_damaged(reader) : 0;
		} else if (lines->end == GRTRACE_LINE_UNENDED &&
			   may_be_cut(reader, line, &record.head, body)) {
			err = out->fn(out->data, &unended);
		} else if (!body) {
			err = add_other_line(reader, line);
		} else if (record.head.stamp_ns > until_ns) {
			break;
		} else {
			grtrace_text_history_add(&reader->history, body);
			err = add_record(reader, &record, body);
		}
	}
	return grtrace_lines_close(lines, err);
}

/* Refuses text that lacks a column that it needs, and warns of one that it can do without. */
static int check_columns(const struct reader *reader, const char *name,
			 const struct grtrace_sink *sink)
{
	const struct grtrace_text_decoder *decoder = &reader->decoder;
	const char *column = NULL;

	if (!decoder->records && reader->has_stray_event)
		return grtrace_fail(
			EINVAL,
			"%s has GPU events, but no time before them; print it again with 'perf script --ns -F +time' or 'trace-cmd report -t', or from tracefs with options/context-info set to 1",
			name);
	if (decoder->nameless > decoder->records / 2)
		column = "event";
	else if (decoder->empty > decoder->records / 2)
		column = "trace";
	if (column)
		return grtrace_fail(
			EINVAL,
			"%s lacks the %s of its events; print it again with 'perf script --ns -F +%s'",
			name, *column == 'e' ? "names" : "fields", column);
	if (decoder->untimed)
		grtrace_sink_warn(
			sink,
			"%s has no time column, so its calls have true durations but not true times, and Linux's stock GPU events give no jobs; set options/funcgraph-abstime in tracefs to 1, and save the trace again",
			name);
	return 0;
}

/* @sink takes only warnings, and may be NULL. */
static int read_text(struct grtrace_lines *lines, bool in_order, int64_t until_ns,
		     grtrace_event_fn fn, void *data, const struct grtrace_sink *sink)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return grtrace_lines_close(lines, grtrace_fail_memory());
	reader->decoder.calls = (struct grtrace_calls){ .fn = fn, .data = data };
	reader->in_order = in_order;
	err = read_lines(reader, lines, until_ns);
	if (!err)
		err = grtrace_text_sorter_decode(&reader->sorter, &reader->decoder);
	if (!err)
		err = grtrace_calls_finish(&reader->decoder.calls, reader->decoder.now_ns);
	if (!err)
		err = check_columns(reader, lines->bytes.name, sink);
	grtrace_calls_forget(&reader->decoder.calls);
	grtrace_spill_free(reader->sorter.spill);
	free(reader);
	return err;
}

int grtrace_read_text(FILE *in, const char *name, int64_t until_ns, grtrace_event_fn fn, void *data)
{
	struct grtrace_lines lines;

	grtrace_lines_attach(&lines, in, name);
	return read_text(&lines, true, until_ns, fn, data, NULL);
}

/* Most lines have their time where the line before had its own. This saves parsing the rest. */
static bool find_aligned_stamp(const struct grtrace_lines *lines, struct grtrace_text_head *head)
{
	size_t at = head->seconds_at;
	const char *end;

	if (!at || at >= lines->len || lines->text[at - 1] != ' ')
		return false;
	end = scan_time(lines->text + at, GRTRACE_NS_PER_S, &head->stamp_ns);
	return end && end[0] == ':' && end[1] == ' ';
}

static bool find_stamp(struct grtrace_lines *lines, struct grtrace_text_head *head)
{
	const char *line;

	if (find_aligned_stamp(lines, head))
		return true;
	if (!strpbrk(lines->text, ":|"))
		return false;
	line = tidy(lines->text, lines->len);
	if (head->style == GRTRACE_TEXT_GRAPH && grtrace_graph_head_parse(line, NULL, head))
		return true;
	return grtrace_text_head_parse(line, head) || grtrace_graph_head_parse(line, NULL, head);
}

/* Reads up to the first record that is earlier than the one before it. */
static bool is_in_order(struct grtrace_lines *lines)
{
	struct grtrace_text_head head = { .style = GRTRACE_TEXT_FTRACE };

	while (grtrace_lines_next(lines)) {
		struct grtrace_text_head next = head;

		if (!find_stamp(lines, &next) || next.stamp_ns == GRTRACE_UNKNOWN)
			continue;
		if (next.stamp_ns < head.stamp_ns)
			return false;
		head = next;
	}
	return true;
}

/* A plain file is checked first, since sorting needs a temporary file of about its size. */
static int read_file(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct grtrace_own_marks marks = { .fn = sink->event, .data = sink->data };
	bool in_order = false;
	int err = 0;

	if (!grtrace_file_is_pipe(file) && file->lines.bytes.size &&
	    !grtrace_bytes_are_converted(&file->lines.bytes)) {
		in_order = is_in_order(&file->lines);
		err = grtrace_file_close(file, 0);
		err = err ? err : grtrace_file_open(file);
	}
	if (err)
		return err;
	return read_text(&file->lines, in_order, INT64_MAX, grtrace_own_marks_add, &marks, sink);
}

static bool probe(char *text)
{
	const char *line = tidy(text, strlen(text));
	struct grtrace_text_record record;
	int64_t kept, written;

	return strstr(line, TRACER) || parse_header(line, &kept, &written) ||
	       parse_gap(line, &record) || grtrace_text_head_parse(line, &record.head) ||
	       grtrace_graph_head_parse(line, NULL, &record.head) || has_gpu_event(line);
}

const struct grtrace_file_format grtrace_format_text = {
	.name = "trace text",
	.content = GRTRACE_CONTENT_EVENTS,
	.clock = GRTRACE_CLOCK_TRACE,
	.probe = probe,
	.read = read_file,
	.search = "@(trace|*.txt|*.trace)",
};
