// SPDX-License-Identifier: GPL-2.0
/* Judges one figure of one display. */
#include <sys/param.h>

#include "analysis/query/summary/comparison.h"

/* Runs count as equally long if they differ by no more than one part in this many. */
#define LENGTH_PART 10

/* The length of a run, in a way that missing a vblank does not shorten. */
static int64_t length_of(const struct grtrace_display *display)
{
	return display->frames + display->missed;
}

static bool counts_misses(const struct grtrace_metric *metric)
{
	return metric->kind == GRTRACE_METRIC_MISSED || metric->kind == GRTRACE_METRIC_LATE_FRAMES;
}

static int64_t fine_value_of(const struct grtrace_metric *metric,
			     const struct grtrace_display *display)
{
	if (metric->kind == GRTRACE_METRIC_FRAMES)
		return display ? display->frames : 0;
	/* A display that nobody drew on misses nothing, but that is no result to pass. */
	if (!display || display->frames < 2)
		return GRTRACE_UNKNOWN;
	if (metric->kind == GRTRACE_METRIC_FRAME_TIME)
		return grtrace_distribution_get(&display->frame_times.values, metric->statistic);
	if (metric->kind == GRTRACE_METRIC_LATE_FRAMES)
		return display->late_frames;
	if (metric->kind == GRTRACE_METRIC_MISSED || display->missed == GRTRACE_UNKNOWN)
		return display->missed;
	return (int64_t)((__int128)display->missed * 10000 * GRTRACE_FINE / length_of(display));
}

static void measure(struct grtrace_change *change, enum grtrace_side side,
		    const struct grtrace_display *display)
{
	int64_t fine = fine_value_of(&change->metric, display);

	change->fine[side] = change->values[side] = fine;
	change->ranges[side] = (struct grtrace_interval){ fine, fine };
	if (change->metric.kind == GRTRACE_METRIC_MISSED_SHARE && fine != GRTRACE_UNKNOWN)
		change->values[side] = (fine + GRTRACE_FINE / 2) / GRTRACE_FINE;
	if (display)
		change->jobs[side] = change->metric.kind == GRTRACE_METRIC_FRAME_TIME ?
					     display->frame_times.values.count :
					     MAX(display->frames, 0);
}

/* The old count stands for anything from itself to what it would be in a run of the new length. */
static void allow_for_length(struct grtrace_change *change, int64_t old, int64_t new)
{
	__int128 scaled = ((__int128)change->fine[GRTRACE_OLD] * new + old / 2) / old;

	if (MAX(old, new) - MIN(old, new) > old / LENGTH_PART)
		grtrace_interval_widen(&change->ranges[GRTRACE_OLD],
				       (int64_t)MIN(scaled, INT64_MAX));
}

/* A program that crashed at its start missed few frames. */
static bool ended_early(const struct grtrace_change *change)
{
	return change->jobs[GRTRACE_NEW] <
	       MIN(change->comparison->min_jobs, change->jobs[GRTRACE_OLD] / 2);
}

void grtrace_change_judge_display(struct grtrace_change *change,
				  const struct grtrace_display *const displays[GRTRACE_NR_SIDES])
{
	const struct grtrace_distribution *samples[GRTRACE_NR_SIDES] = { 0 };
	bool compares_misses = counts_misses(&change->metric);

	for (int side = 0; side < GRTRACE_NR_SIDES; side++) {
		measure(change, side, displays[side]);
		if (displays[side])
			samples[side] = &displays[side]->frame_times.values;
		compares_misses &= change->fine[side] != GRTRACE_UNKNOWN;
	}
	if (compares_misses && displays[GRTRACE_OLD] && displays[GRTRACE_NEW])
		allow_for_length(change, length_of(displays[GRTRACE_OLD]),
				 length_of(displays[GRTRACE_NEW]));
	grtrace_change_conclude(change, samples);
	if (compares_misses && change->verdict == GRTRACE_VERDICT_WITHIN && ended_early(change)) {
		change->trend = GRTRACE_TREND_TOO_FEW;
		change->verdict = GRTRACE_VERDICT_UNDECIDED;
		change->doubt = GRTRACE_DOUBT_VANISHED;
	}
}
