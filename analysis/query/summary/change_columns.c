// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/summary/change_columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/query/columns.h"
#include "common/macros.h"

const char *const grtrace_verdict_names[] = { "", "within", "exceeded", "undecided" };

static const char *const trend_names[] = {
	[GRTRACE_TREND_UP] = "up",
	[GRTRACE_TREND_DOWN] = "down",
	[GRTRACE_TREND_SAME] = "same",
	[GRTRACE_TREND_NOISE] = "within noise",
	[GRTRACE_TREND_OVERLAP] = "bounds overlap",
	[GRTRACE_TREND_TOO_FEW] = "too few jobs",
	[GRTRACE_TREND_LENGTH] = "lengths differ",
	[GRTRACE_TREND_GONE] = "only in old",
	[GRTRACE_TREND_NEW] = "only in new",
	[GRTRACE_TREND_UNKNOWN] = "not recorded",
};

static const struct {
	const char *name;
	const char *unit;
	int cell_type;
} kinds[] = {
	[GRTRACE_METRIC_DURATION] = { NULL, "_ns", GRTRACE_CELL_DURATION },
	[GRTRACE_METRIC_JOBS] = { "jobs", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_FAILED] = { "failed", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_UNFINISHED] = { "unfinished", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_HUNG] = { "hung", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_UTILISATION] = { "utilisation_pct", "_pct", GRTRACE_CELL_BASIS_POINTS },
	[GRTRACE_METRIC_DEPTH] = { "depth_mean", "", GRTRACE_CELL_HUNDREDTHS },
	[GRTRACE_METRIC_FRAMES] = { "frames", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_MISSED] = { "missed", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_LATE_FRAMES] = { "late_frames", "", GRTRACE_CELL_COUNT },
	[GRTRACE_METRIC_MISSED_SHARE] = { "missed_pct", "_pct", GRTRACE_CELL_BASIS_POINTS },
	[GRTRACE_METRIC_FRAME_TIME] = { NULL, "_ns", GRTRACE_CELL_DURATION },
};

static const char *const frame_time_names[] = {
	[GRTRACE_P50] = "frame_p50_ns",
	[GRTRACE_P90] = "frame_p90_ns",
	[GRTRACE_P99] = "frame_p99_ns",
	[GRTRACE_MAX] = "frame_max_ns",
};

/* The name of its column in a report. */
static const char *metric_name(const struct grtrace_metric *metric)
{
	const struct grtrace_column *column =
		grtrace_statistic_column(metric->duration, metric->statistic);

	if (metric->kind == GRTRACE_METRIC_FRAME_TIME)
		return frame_time_names[metric->statistic];
	return metric->kind == GRTRACE_METRIC_DURATION ? column->name : kinds[metric->kind].name;
}

struct grtrace_label grtrace_metric_label(const struct grtrace_metric *metric)
{
	const char *name = metric_name(metric);
	bool is_time = kinds[metric->kind].cell_type == GRTRACE_CELL_DURATION;
	struct grtrace_label label;

	snprintf(label.text, sizeof(label.text), "%.*s",
		 (int)(strlen(name) - (is_time ? strlen(kinds[metric->kind].unit) : 0)), name);
	return label;
}

static bool is_named(const struct grtrace_metric *metric, const char *name)
{
	const char *full = metric_name(metric);
	size_t len = strlen(name);

	return !strncmp(full, name, len) &&
	       (!full[len] || !strcmp(full + len, kinds[metric->kind].unit));
}

bool grtrace_metric_find(struct grtrace_metric *metric, const char *name)
{
	for (int i = 0; i < GRTRACE_NR_DURATIONS * GRTRACE_NR_STATISTICS; i++) {
		*metric = (struct grtrace_metric){ GRTRACE_METRIC_DURATION,
						   i / GRTRACE_NR_STATISTICS,
						   i % GRTRACE_NR_STATISTICS };
		if (is_named(metric, name))
			return true;
	}
	for (size_t which = GRTRACE_P50; which < ARRAY_SIZE(frame_time_names); which++) {
		*metric = (struct grtrace_metric){ GRTRACE_METRIC_FRAME_TIME, .statistic = which };
		if (is_named(metric, name))
			return true;
	}
	for (int kind = GRTRACE_METRIC_JOBS; kind < GRTRACE_METRIC_FRAME_TIME; kind++) {
		*metric = (struct grtrace_metric){ .kind = kind };
		if (is_named(metric, name))
			return true;
	}
	return false;
}

static struct grtrace_cell value(const void *row, int side)
{
	const struct grtrace_change *change = row;

	return grtrace_cell_bounded(kinds[change->metric.kind].cell_type, change->values[side],
				    change->bounds[side]);
}

static struct grtrace_cell bound(const void *row, int side)
{
	return grtrace_cell_bound_of(value(row, side));
}

static struct grtrace_cell jobs(const void *row, int side)
{
	return grtrace_cell_count(((const struct grtrace_change *)row)->jobs[side]);
}

static struct grtrace_cell relative_change(const void *row, int unused)
{
	static const char *const marks[2][2] = { { "", "+" }, { "<>", "<>+" } };
	const struct grtrace_change *change = row;
	int64_t old = change->fine[GRTRACE_OLD], new = change->fine[GRTRACE_NEW];
	__int128 size = old > 0 ? ((__int128)llabs(new - old) * 10000 + old / 2) / old : 0;

	if (old <= 0 || new == GRTRACE_UNKNOWN || size > INT64_MAX)
		return GRTRACE_NO_CELL;
	return (struct grtrace_cell){
		.type = GRTRACE_CELL_BASIS_POINTS,
		.number = (int64_t)(new < old ? -size : size),
		.mark = marks[change->bounds[GRTRACE_OLD] || change->bounds[GRTRACE_NEW]][new > old]
	};
}

/* The cell's label lasts until the next call. */
static struct grtrace_cell metric_cell(const struct grtrace_metric *metric)
{
	static struct grtrace_label label;
	struct grtrace_cell cell = grtrace_cell_text(metric_name(metric));

	label = grtrace_metric_label(metric);
	cell.label = label.text;
	return cell;
}

enum { METRIC, TREND, LIMIT, VERDICT, CRTC, EXCLUDES };

static struct grtrace_cell words(const void *row, int which)
{
	const struct grtrace_change *change = row;
	const struct grtrace_summary *const *sides = change->comparison->sides;

	switch (which) {
	case METRIC:
		return metric_cell(&change->metric);
	case TREND:
		return grtrace_cell_text(change->display && change->trend == GRTRACE_TREND_TOO_FEW ?
						 "too few frames" :
						 trend_names[change->trend]);
	case LIMIT:
		return grtrace_cell_text(change->limit ? change->limit->text : "");
	case VERDICT:
		return grtrace_cell_text(grtrace_verdict_names[change->verdict]);
	case CRTC:
		return change->display ? grtrace_cell_count(change->display->crtc) :
					 GRTRACE_NO_CELL;
	default:
		return grtrace_busy_excludes(change->metric.kind == GRTRACE_METRIC_UTILISATION &&
					     !change->group->sample.kind &&
					     (sides[GRTRACE_OLD]->trace->user_queues ||
					      sides[GRTRACE_NEW]->trace->user_queues));
	}
}

static struct grtrace_cell subject(const void *row, int which)
{
	const struct grtrace_display *display = ((const struct grtrace_change *)row)->display;

	if (!display)
		return grtrace_group_cell(row, which);
	if (which == GRTRACE_GROUP_SCOPE)
		return grtrace_cell_text("display");
	return which == GRTRACE_FACT_DEVICE ? grtrace_cell_text(display->device) : GRTRACE_NO_CELL;
}

static const struct grtrace_column columns[] = {
	{ "scope", subject, GRTRACE_GROUP_SCOPE },
	{ "device", subject, GRTRACE_FACT_DEVICE },
	{ "ring", subject, GRTRACE_FACT_RING },
	{ "comm", subject, GRTRACE_FACT_COMM },
	{ "metric", words, METRIC },
	{ "old", value, GRTRACE_OLD },
	{ "new", value, GRTRACE_NEW },
	{ "change_pct", relative_change, 0 },
	{ "old_jobs", jobs, GRTRACE_OLD },
	{ "new_jobs", jobs, GRTRACE_NEW },
	{ "trend", words, TREND },
	{ "limit", words, LIMIT },
	{ "verdict", words, VERDICT },
	{ "busy_excludes", words, EXCLUDES },
	{ "old_bound", bound, GRTRACE_OLD },
	{ "new_bound", bound, GRTRACE_NEW },
	{ "kind", subject, GRTRACE_FACT_KIND },
	{ "name", subject, GRTRACE_FACT_NAME },
	{ "crtc", words, CRTC },
	{ 0 },
};

struct grtrace_table grtrace_changes_table(const struct grtrace_change *changes, size_t count)
{
	return GRTRACE_TABLE(columns, changes, count);
}
