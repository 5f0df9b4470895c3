// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/columns.h"

#include "analysis/query/columns.h"
#include "analysis/query/explain/columns.h"

const char *const grtrace_frame_bound_names[] = { "unknown", "cpu", "gpu", NULL };

static const char *const refresh_names[] = { "unknown", "fixed", "changed", "variable", NULL };

static const struct grtrace_display *display_of(const void *row)
{
	return *(const struct grtrace_display *const *)row;
}

static struct grtrace_cell statistic_cell(const void *row, int which)
{
	return grtrace_cell_duration(
		grtrace_distribution_get(&display_of(row)->frame_times.values, which));
}

static struct grtrace_cell refresh_cell(const void *row, int which)
{
	return grtrace_cell_name(refresh_names, display_of(row)->refresh);
}

/* clang-format off */
#define DISPLAY(name, kind, member) \
	{ name, grtrace_cell_pointee, GRTRACE_AT(kind, struct grtrace_display, member) }
/* clang-format on */

static const struct grtrace_column display_columns[] = {
	DISPLAY("device", TEXT, device),
	DISPLAY("crtc", COUNT, crtc),
	DISPLAY("vblanks", COUNT, vblanks),
	DISPLAY("period_ns", DURATION, period_ns),
	DISPLAY("frames", COUNT, frames),
	DISPLAY("missed", COUNT, missed),
	{ "frame_p50_ns", statistic_cell, GRTRACE_P50 },
	{ "frame_p99_ns", statistic_cell, GRTRACE_P99 },
	{ "frame_max_ns", statistic_cell, GRTRACE_MAX },
	DISPLAY("late_frames", COUNT, late_frames),
	DISPLAY("late_cpu", COUNT, late_by_bound[GRTRACE_FRAME_CPU]),
	DISPLAY("late_gpu", COUNT, late_by_bound[GRTRACE_FRAME_GPU]),
	{ "refresh", refresh_cell, 0 },
	DISPLAY("skipped_vblanks", COUNT, skipped_vblanks),
	DISPLAY("display", COUNT, number),
	DISPLAY("pauses", COUNT, pauses),
	DISPLAY("pause_max_ns", DURATION, pause_max_ns),
	{ 0 },
};

struct grtrace_table grtrace_displays_table(const struct grtrace_frames *frames)
{
	return GRTRACE_TABLE(display_columns, frames->displays, frames->nr_displays);
}

enum { CRTC, PRESENT, BOUND, DISPLAY_NUMBER, AFTER_PAUSE };

static struct grtrace_cell frame_cell(const void *row, int which)
{
	const struct grtrace_frame *frame = row;

	switch (which) {
	case CRTC:
		return grtrace_cell_count(frame->display->crtc);
	case PRESENT:
		return grtrace_cell_time(frame->present_ns + frame->display->shown_offset_ns);
	case BOUND:
		return grtrace_cell_text(grtrace_frame_is_late(frame) ?
						 grtrace_frame_bound_names[frame->bound] :
						 "");
	case DISPLAY_NUMBER:
		return grtrace_cell_count(frame->display->number);
	default:
		return grtrace_cell_count(frame->after_pause);
	}
}

static struct grtrace_cell job_cell(const void *row, int which)
{
	const struct grtrace_frame *frame = row;

	return grtrace_job_cell(frame->has_job ? &frame->job : NULL, which);
}

const struct grtrace_column grtrace_frame_columns[] = {
	{ "crtc", frame_cell, CRTC },
	GRTRACE_MEMBER("number", COUNT, struct grtrace_frame, number),
	{ "present_ns", frame_cell, PRESENT },
	GRTRACE_MEMBER("frame_ns", DURATION, struct grtrace_frame, frame_ns),
	GRTRACE_MEMBER("missed_vblanks", COUNT, struct grtrace_frame, missed_vblanks),
	{ "bound", frame_cell, BOUND },
	{ "pid", job_cell, GRTRACE_FACT_PID },
	{ "comm", job_cell, GRTRACE_FACT_COMM },
	{ "ctx", job_cell, GRTRACE_FACT_CTX },
	{ "seqno", job_cell, GRTRACE_FACT_SEQNO },
	{ "after_pause", frame_cell, AFTER_PAUSE },
	{ "display", frame_cell, DISPLAY_NUMBER },
	{ 0 },
};

enum { SIDE, REASON, TID, BY_PID };

static const char *const side_names[] = { "cpu", "gpu", "display" };

static struct grtrace_cell part_cell(const void *row, int which)
{
	const struct grtrace_frame_part *part = row;

	switch (which) {
	case SIDE:
		return grtrace_cell_text(side_names[part->side]);
	case REASON:
		if (part->side == GRTRACE_SIDE_DISPLAY)
			return grtrace_cell_text("flip");
		return grtrace_cell_text(part->side == GRTRACE_SIDE_CPU ?
						 grtrace_idle_reason_names[part->reason] :
						 grtrace_reason_name(part->reason));
	case TID:
		return grtrace_cell_count(part->who.tid ?: GRTRACE_UNKNOWN);
	default:
		return grtrace_cell_count(part->by.pid > 0 ? part->by.pid :
					  part->by.tid	   ?:
							     GRTRACE_UNKNOWN);
	}
}

static struct grtrace_cell part_job_cell(const void *row, int which)
{
	return grtrace_job_cell(((const struct grtrace_frame_part *)row)->job, which);
}

static const struct grtrace_column part_columns[] = {
	{ "side", part_cell, SIDE },
	GRTRACE_MEMBER("duration_ns", DURATION, struct grtrace_frame_part, duration_ns),
	{ "reason", part_cell, REASON },
	GRTRACE_MEMBER("pid", COUNT, struct grtrace_frame_part, who.pid),
	{ "tid", part_cell, TID },
	GRTRACE_MEMBER("comm", TEXT, struct grtrace_frame_part, who.comm),
	{ "by_pid", part_cell, BY_PID },
	GRTRACE_MEMBER("by_comm", TEXT, struct grtrace_frame_part, by.comm),
	GRTRACE_MEMBER("marker", TEXT, struct grtrace_frame_part, marker),
	{ "ctx", part_job_cell, GRTRACE_FACT_CTX },
	{ "seqno", part_job_cell, GRTRACE_FACT_SEQNO },
	{ 0 },
};

struct grtrace_table grtrace_frame_parts_table(const struct grtrace_frame_cause *cause)
{
	return GRTRACE_TABLE(part_columns, cause->parts.list, cause->parts.count);
}
