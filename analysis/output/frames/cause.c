// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/frames/cause.h"

#include <inttypes.h>

#include "analysis/output/explain/path_text.h"
#include "analysis/output/recording.h"
#include "analysis/query/columns.h"
#include "analysis/query/explain/columns.h"
#include "analysis/query/findings/command.h"
#include "analysis/query/frames/columns.h"
#include "common/log.h"
#include "common/text.h"

/* Text shows only the longest. */
#define MAX_PARTS 12

static const struct grtrace_heading part_headings[] = {
	{ "duration_ns", "TIME" }, { "side", "SIDE" },	     { "reason", "REASON" },
	{ "pid", "PID" },	   { "tid", "TID" },	     { "comm", "COMM" },
	{ "by_pid", "BY PID" },	   { "by_comm", "BY COMM" }, { "ctx", "CTX" },
	{ "seqno", "SEQNO" },	   { "marker", "MARKER" },   { 0 },
};

static int put_text(FILE *out, const struct grtrace_frame_cause *cause,
		    const struct grtrace_session *session)
{
	const struct grtrace_frame *frame = &cause->frame;
	struct grtrace_table parts = grtrace_frame_parts_table(cause);

	grtrace_text_put(out, cause->sentence.text);
	fprintf(out, ".\nIt was shown at %.6f.\n",
		grtrace_seconds(frame->present_ns + frame->display->shown_offset_ns));
	grtrace_flight_put_heading(out, &session->trace->quality);
	parts.nr_rows = MIN(parts.nr_rows, MAX_PARTS);
	grtrace_table_put_section(out, "Where its time went", parts, part_headings);
	if (cause->parts.count > MAX_PARTS)
		fprintf(out, "These are the %d longest of %zu parts; --format csv lists all\n",
			MAX_PARTS, cause->parts.count);
	if (!cause->job.path.phases)
		return 0;
	fputs("\nIts job is ", out);
	grtrace_job_put_text(out, cause->job.path.phases->job, NULL);
	fputc('\n', out);
	if (grtrace_command_suggest(out, session, GRTRACE_COMMAND_ENTIRE,
				    "explain %" PRIu64 ":%" PRIu64, frame->job.ctx,
				    frame->job.seqno))
		return -ENOMEM;
	if (frame->bound == GRTRACE_FRAME_GPU)
		grtrace_path_put_text(out, &cause->job.path);
	return 0;
}

static void put_json(FILE *out, const struct grtrace_frame_cause *cause,
		     const char *const *warnings)
{
	static const enum grtrace_explain_part tables[] = { GRTRACE_EXPLAIN_PATH,
							    GRTRACE_EXPLAIN_REASONS,
							    GRTRACE_EXPLAIN_CULPRITS };
	const struct grtrace_job_phases *phases = cause->job.path.phases;
	struct grtrace_reason_rows room;
	struct grtrace_json json;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_row_put_json(&json, "frame", grtrace_frame_columns, &cause->frame);
	grtrace_json_text(&json, "sentence", cause->sentence.text);
	grtrace_table_put_json(&json, "causes", grtrace_frame_parts_table(cause));
	if (phases) {
		struct grtrace_table job = grtrace_jobs_table(&phases->job, 1);

		grtrace_row_put_json(&json, "job", job.columns, job.rows);
	} else {
		grtrace_json_null(&json, "job");
	}
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++)
		grtrace_table_put_json(
			&json, grtrace_explain_part_names[tables[i]],
			phases ? grtrace_explain_table(&cause->job, tables[i], &room) :
				 (struct grtrace_table){ .columns = grtrace_frame_columns });
	grtrace_json_texts(&json, "warnings", warnings);
	grtrace_json_finish(&json);
}

int grtrace_frame_cause_write(FILE *out, struct grtrace_session *session, int64_t number,
			      enum grtrace_format format)
{
	struct grtrace_frame_cause cause = { 0 };
	int err = grtrace_frame_cause_make(&cause, session, number);

	if (!err) {
		const char *const *warnings =
			grtrace_session_warnings(session, cause.frame.has_job);

		if (format == GRTRACE_FORMAT_TEXT)
			err = put_text(out, &cause, session);
		else if (format == GRTRACE_FORMAT_JSON)
			put_json(out, &cause, warnings);
		else
			grtrace_table_put(out, format, grtrace_frame_parts_table(&cause), NULL);
		fflush(out);
		grtrace_warn_all(warnings);
	}
	grtrace_frame_cause_free(&cause);
	return err;
}
