/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two summaries, and whether that is within limits. */
#ifndef GRTRACE_QUERY_SUMMARY_COMPARISON_H
#define GRTRACE_QUERY_SUMMARY_COMPARISON_H

#include "analysis/query/frames/frames.h"
#include "analysis/query/summary/summary.h"

#define GRTRACE_MIN_JOBS 20
#define GRTRACE_FINE 1000000

enum grtrace_side { GRTRACE_OLD, GRTRACE_NEW, GRTRACE_NR_SIDES };

struct grtrace_metric {
	enum {
		GRTRACE_METRIC_DURATION,
		GRTRACE_METRIC_JOBS,
		GRTRACE_METRIC_FAILED,
		GRTRACE_METRIC_UNFINISHED,
		GRTRACE_METRIC_HUNG,
		GRTRACE_METRIC_UTILISATION,
		GRTRACE_METRIC_DEPTH,
		/* The rest are a display's. */
		GRTRACE_METRIC_FRAMES,
		GRTRACE_METRIC_MISSED,
		GRTRACE_METRIC_LATE_FRAMES,
		GRTRACE_METRIC_MISSED_SHARE,
		GRTRACE_METRIC_FRAME_TIME,
	} kind;
	enum grtrace_duration duration;
	enum grtrace_statistic statistic;
};

static inline bool grtrace_metric_is_of_display(const struct grtrace_metric *metric)
{
	return metric->kind >= GRTRACE_METRIC_FRAMES;
}

/* A change in the limit's direction exceeds it if above both @basis_points and @amount. */
struct grtrace_limit {
	struct grtrace_metric metric;
	bool falling;
	/* Of the old value. */
	int64_t basis_points;
	/* In the metric's own unit. */
	int64_t amount;
	/* The amounts as the user wrote them. */
	const char *text;
};

/* The names are in analysis/query/summary/change_columns.c. */
enum grtrace_trend {
	GRTRACE_TREND_UP,
	GRTRACE_TREND_DOWN,
	GRTRACE_TREND_SAME,
	/* Sampling alone could make such a change. */
	GRTRACE_TREND_NOISE,
	/* The figures are bounds, and the true values may be the same. */
	GRTRACE_TREND_OVERLAP,
	GRTRACE_TREND_TOO_FEW,
	/* The runs differ in length, and that alone could make such a change in a count. */
	GRTRACE_TREND_LENGTH,
	/* The ring, the process, the name or the display is in one trace only. */
	GRTRACE_TREND_GONE,
	GRTRACE_TREND_NEW,
	/* A trace does not tell this figure. */
	GRTRACE_TREND_UNKNOWN,
};

enum grtrace_verdict {
	GRTRACE_VERDICT_NONE,
	GRTRACE_VERDICT_WITHIN,
	GRTRACE_VERDICT_EXCEEDED,
	GRTRACE_VERDICT_UNDECIDED,
	GRTRACE_NR_VERDICTS,
};

/* Why a verdict is undecided, least serious first. Every real doubt rules out a pass. */
enum grtrace_doubt {
	GRTRACE_DOUBT_SLIGHT,
	/* A figure is beyond its limit, but perhaps by chance. */
	GRTRACE_DOUBT_NOISE,
	/* A figure is a bound, and its true value may be beyond the limit. */
	GRTRACE_DOUBT_BOUND,
	/* A count of missed frames is on one side of its limit, and its rate on the other. */
	GRTRACE_DOUBT_LENGTH,
	/* The new trace lacks what the old one had. */
	GRTRACE_DOUBT_VANISHED,
	/* A job of the new trace may have hung. */
	GRTRACE_DOUBT_HANG,
	/* A recording lacks events, and that is not allowed. */
	GRTRACE_DOUBT_INCOMPLETE,
};

struct grtrace_change {
	/* Names the row. It is the new trace's group, or the old one's if that is gone. */
	const struct grtrace_group *group;
	/* Instead, for a display's row. */
	const struct grtrace_display *display;
	const struct grtrace_comparison *comparison;
	struct grtrace_metric metric;
	/* NULL if the figure is shown but not limited. */
	const struct grtrace_limit *limit;
	/* Either may be GRTRACE_UNKNOWN. */
	int64_t values[GRTRACE_NR_SIDES];
	/* The values again, times GRTRACE_FINE for a figure that is rounded for display. */
	int64_t fine[GRTRACE_NR_SIDES];
	enum grtrace_bound bounds[GRTRACE_NR_SIDES];
	/* The least and the greatest that each fine value may truly be, as far as that is known. */
	struct grtrace_interval ranges[GRTRACE_NR_SIDES];
	/* The number of jobs, or frames, behind each value. */
	int64_t jobs[GRTRACE_NR_SIDES];
	enum grtrace_trend trend;
	enum grtrace_verdict verdict;
	enum grtrace_doubt doubt;
};

struct grtrace_comparison {
	/* Set by the caller. The summaries need GRTRACE_SUMMARY_BY_COMM. */
	const struct grtrace_summary *sides[GRTRACE_NR_SIDES];
	const struct grtrace_frames *frames[GRTRACE_NR_SIDES];
	const struct grtrace_limit *limits;
	size_t nr_limits;
	bool skip_scope[GRTRACE_NR_SCOPES];
	bool skip_displays;
	/* Leave streams out of the rings: their numbers may differ from run to run. */
	bool skip_streams;
	int64_t min_jobs;
	/* Judge even recordings that lack events. */
	bool allow_incomplete;
	/* One undecided row makes the overall verdict undecided. */
	bool strict;

	/* Those of the groups, by scope, and then those of the displays. */
	struct grtrace_change *changes;
	size_t nr_changes;
	size_t nr_group_changes;
	/* Each trace has one device, and their names differ; rings are matched by name alone. */
	bool device_renamed;
	size_t nr_verdicts[GRTRACE_NR_VERDICTS];
	/* Rows that were decided though a value is a bound. */
	size_t nr_bounds_judged;
	/* The new trace has more hung jobs than are allowed. */
	bool hung;
	/* The most serious doubt of any row. */
	enum grtrace_doubt doubt;
	/* The first limit for which no row could be decided, or NULL. */
	const struct grtrace_limit *untested;
	enum grtrace_verdict verdict;
};

/* Free it even if this fails. */
int grtrace_comparison_make(struct grtrace_comparison *comparison);
void grtrace_comparison_free(struct grtrace_comparison *comparison);

/* Fills in the values, the trend and the verdict. One of @groups may be NULL. */
void grtrace_change_judge(struct grtrace_change *change,
			  const struct grtrace_group *const groups[GRTRACE_NR_SIDES]);
void grtrace_change_judge_display(struct grtrace_change *change,
				  const struct grtrace_display *const displays[GRTRACE_NR_SIDES]);
/*
 * The part of both that follows the values. @samples are the times behind each side's value, and
 * are NULL for a side that lacks the row.
 */
void grtrace_change_conclude(struct grtrace_change *change,
			     const struct grtrace_distribution *const samples[GRTRACE_NR_SIDES]);

#endif
