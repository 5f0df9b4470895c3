// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/frames/frames.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/query/findings/command.h"
#include "common/log.h"
#include "common/text.h"
#include "common/units.h"

/* Text shows only the late frames that missed the most. */
#define MAX_LATE 20

const char *const grtrace_frames_part_names[] = { "displays", "frames", NULL };

/* Both begin with the column that only displays with the same CRTC need. */
static const struct grtrace_heading display_headings[] = {
	{ "display", "DISPLAY" },
	{ "device", "DEVICE" },
	{ "crtc", "CRTC" },
	{ "vblanks", "VBLANKS" },
	{ "period_ns", "PERIOD" },
	{ "refresh", "REFRESH" },
	{ "frames", "FRAMES" },
	{ "late_frames", "LATE" },
	{ "missed", "MISSED VBLANKS" },
	{ "frame_p50_ns", "P50" },
	{ "frame_p99_ns", "P99" },
	{ "frame_max_ns", "MAX" },
	{ "pauses", "PAUSES" },
	{ 0 },
};

static const struct grtrace_heading frame_headings[] = {
	{ "display", "DISPLAY" },     { "number", "FRAME" },
	{ "crtc", "CRTC" },	      { "present_ns", "SHOWN AT" },
	{ "frame_ns", "FRAME TIME" }, { "missed_vblanks", "MISSED VBLANKS" },
	{ "bound", "LATE SIDE" },     { "pid", "PID" },
	{ "comm", "COMM" },	      { "ctx", "CTX" },
	{ "seqno", "SEQNO" },	      { 0 },
};

static bool has_unique_crtcs(const struct grtrace_frames *frames)
{
	for (size_t i = 1; i < frames->nr_displays; i++) {
		if (frames->displays[i]->crtc == frames->displays[i - 1]->crtc)
			return false;
	}
	return true;
}

const struct grtrace_heading *grtrace_display_headings(const struct grtrace_frames *frames)
{
	return &display_headings[has_unique_crtcs(frames)];
}

const struct grtrace_heading *grtrace_frame_headings(const struct grtrace_frames *frames)
{
	return &frame_headings[has_unique_crtcs(frames)];
}

static int measure_row(void *rows, const struct grtrace_frame *frame)
{
	grtrace_rows_measure(rows, frame);
	return 0;
}

static int put_row(void *rows, const struct grtrace_frame *frame)
{
	grtrace_rows_put(rows, frame);
	return 0;
}

static int put_frames(FILE *out, struct grtrace_frames *frames, enum grtrace_format format)
{
	struct grtrace_rows rows;
	int err = 0;

	grtrace_rows_init(&rows, out, format, grtrace_frame_columns,
			  grtrace_frame_headings(frames));
	if (format == GRTRACE_FORMAT_TEXT)
		err = grtrace_frames_walk(frames, measure_row, &rows);
	err = err ?: grtrace_frames_walk(frames, put_row, &rows);
	grtrace_rows_end(&rows);
	return err;
}

struct late_frames {
	/* In time order. */
	struct grtrace_frame worst[MAX_LATE];
	size_t nr_worst;
	int64_t by_bound[3];
	int64_t count;
};

static int keep_if_late(void *data, const struct grtrace_frame *frame)
{
	struct late_frames *late = data;
	size_t least = 0;

	if (!grtrace_frame_is_late(frame))
		return 0;
	late->count++;
	late->by_bound[frame->bound]++;
	if (late->nr_worst == MAX_LATE) {
		for (size_t i = 1; i < MAX_LATE; i++) {
			if (late->worst[i].missed_vblanks <= late->worst[least].missed_vblanks)
				least = i;
		}
		if (frame->missed_vblanks <= late->worst[least].missed_vblanks)
			return 0;
		for (late->nr_worst--; least < late->nr_worst; least++)
			late->worst[least] = late->worst[least + 1];
	}
	late->worst[late->nr_worst++] = *frame;
	return 0;
}

static void put_display_note(FILE *out, const struct grtrace_display *display)
{
	if (display->frames == GRTRACE_UNKNOWN)
		fprintf(out,
			"CRTC %d has vblanks and no page flips: nothing was drawn on it, or drm_vblank_event_delivered was not recorded, or the program asked for no flip events.\n",
			display->crtc);
	else if (display->missed == GRTRACE_UNKNOWN)
		fprintf(out,
			"The driver of CRTC %d counts no vblanks, so frame times are known and missed vblanks are not.\n",
			display->crtc);
	if (display->pauses > 0)
		fprintf(out,
			"A pause in drawing is not late, and is left out of the frame times. The longest on CRTC %d took %s; if that was a freeze, see 'grtrace explain --frame %" PRId64
			"'.\n",
			display->crtc, grtrace_duration_label(display->pause_max_ns).text,
			display->longest_pause_frame);
	if (display->refresh == GRTRACE_REFRESH_CHANGED)
		fprintf(out,
			"CRTC %d changed its refresh rate. PERIOD is the one that lasted longest, but each frame is judged by the period at its own time.\n",
			display->crtc);
}

/* No frame ends such a pause, so no table has it. */
static void put_last_pause(FILE *out, const struct grtrace_session *session,
			   const struct grtrace_display *display)
{
	const struct grtrace_trace *trace = session->trace;
	int64_t pause_ns;

	if (display->frames <= 0 || trace->nr_inputs != 1 ||
	    !grtrace_selection_is_all(&session->selection))
		return;
	pause_ns = trace->inputs->end_ns - display->last_frame_ns;
	if (pause_ns >= GRTRACE_PACE_PAUSE_NS)
		fprintf(out,
			"CRTC %d showed no frame in the last %s of the recording. The program had ended, was idle, or was frozen.\n",
			display->crtc, grtrace_duration_label(pause_ns).text);
}

static int put_text(FILE *out, const struct grtrace_session *session, struct grtrace_frames *frames,
		    enum grtrace_frames_part part)
{
	struct late_frames late = { 0 };
	bool counts_missed = false, has_times = false;
	int err = grtrace_frames_walk(frames, keep_if_late, &late);

	if (err)
		return err;
	grtrace_table_put(out, GRTRACE_FORMAT_TEXT, grtrace_displays_table(frames),
			  grtrace_display_headings(frames));
	for (size_t i = 0; i < frames->nr_displays; i++) {
		const struct grtrace_display *display = frames->displays[i];

		put_display_note(out, display);
		put_last_pause(out, session, display);
		has_times |= display->frame_times.values.count > 0;
		counts_missed |= display->frames > 0 && display->missed != GRTRACE_UNKNOWN;
	}
	if (part == GRTRACE_FRAMES_FRAMES && frames->nr_frames) {
		fputc('\n', out);
		err = put_frames(out, frames, GRTRACE_FORMAT_TEXT);
	} else {
		grtrace_table_put_section(out, "Late frames",
					  GRTRACE_TABLE(grtrace_frame_columns, late.worst,
							late.nr_worst),
					  grtrace_frame_headings(frames));
		if (late.count > MAX_LATE)
			fprintf(out,
				"These are the %d that missed the most; --table frames lists all\n",
				MAX_LATE);
	}
	if (late.count)
		fprintf(out,
			"\n%" PRId64 " late frame%s: %" PRId64 " CPU-bound, %" PRId64
			" GPU-bound, %" PRId64 " unknown. The worst is frame %" PRId64 ".\n",
			late.count, grtrace_plural(late.count), late.by_bound[GRTRACE_FRAME_CPU],
			late.by_bound[GRTRACE_FRAME_GPU], late.by_bound[GRTRACE_FRAME_UNKNOWN],
			frames->worst.number);
	else if (counts_missed)
		fputs("\nNo frame was late.\n", out);
	else if (has_times)
		fputs("\nThe longest frame can be followed to its cause.\n", out);
	if (!err && (late.count || (has_times && !counts_missed)))
		err = grtrace_command_suggest(out, session, GRTRACE_COMMAND_SELECTED,
					      "explain --frame worst");
	return err;
}

static int put_json(FILE *out, struct grtrace_frames *frames, const char *const *warnings)
{
	struct grtrace_json json;
	struct grtrace_rows rows;
	int err;

	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_table_put_json(&json, "displays", grtrace_displays_table(frames));
	grtrace_rows_init_json(&rows, &json, "frames", grtrace_frame_columns);
	err = grtrace_frames_walk(frames, put_row, &rows);
	grtrace_rows_end(&rows);
	grtrace_json_texts(&json, "warnings", warnings);
	grtrace_json_finish(&json);
	return err;
}

static int put(FILE *out, const struct grtrace_session *session, struct grtrace_frames *frames,
	       const char *const *warnings, enum grtrace_format format,
	       enum grtrace_frames_part part)
{
	int err = 0;

	if (format == GRTRACE_FORMAT_TEXT) {
		err = put_text(out, session, frames, part);
		if (*warnings)
			fputc('\n', out);
		for (; *warnings; warnings++)
			grtrace_text_printf(out, "Warning: %s.\n", *warnings);
		return err;
	}
	grtrace_warn_all(warnings);
	if (format == GRTRACE_FORMAT_JSON)
		return put_json(out, frames, warnings);
	if (part == GRTRACE_FRAMES_FRAMES)
		return put_frames(out, frames, format);
	grtrace_table_put(out, format, grtrace_displays_table(frames), NULL);
	return 0;
}

static void warn_of_selection(struct grtrace_session *session, const struct grtrace_frames *frames)
{
	char selection[256];

	for (size_t i = 0; i < frames->nr_displays; i++) {
		if (frames->displays[i]->frames > 0)
			return;
	}
	if (frames->nr_frames || !frames->nr_displays)
		grtrace_session_warn(
			session, "no frame is selected by %s%s",
			grtrace_selection_describe(&session->selection, selection,
						   sizeof(selection)),
			session->selection.nr_terms ?
				"; a frame belongs to a process, ring or device only if its job is known" :
				"");
}

int grtrace_frames_write(FILE *out, struct grtrace_session *session, enum grtrace_format format,
			 enum grtrace_frames_part part)
{
	struct grtrace_frames frames = { 0 };
	int err = grtrace_frames_make(&frames, session) ?: grtrace_frames_expect_displays(&frames);

	if (!err) {
		warn_of_selection(session, &frames);
		err = put(out, session, &frames, grtrace_session_warnings(session, false), format,
			  part);
	}
	grtrace_frames_free(&frames);
	return err;
}
