// SPDX-License-Identifier: GPL-2.0
/* Judges one figure of one ring, process or name, and concludes for a display too. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/query/summary/comparison.h"

static bool is_count(const struct grtrace_metric *metric)
{
	return metric->kind == GRTRACE_METRIC_JOBS || metric->kind == GRTRACE_METRIC_FAILED ||
	       metric->kind == GRTRACE_METRIC_UNFINISHED || metric->kind == GRTRACE_METRIC_HUNG ||
	       metric->kind == GRTRACE_METRIC_FRAMES || metric->kind == GRTRACE_METRIC_MISSED ||
	       metric->kind == GRTRACE_METRIC_LATE_FRAMES;
}

static int percent_of(const struct grtrace_metric *metric)
{
	return metric->kind == GRTRACE_METRIC_DURATION ||
			       metric->kind == GRTRACE_METRIC_FRAME_TIME ?
		       grtrace_statistic_percent(metric->statistic) :
		       0;
}

static int64_t value_of(const struct grtrace_metric *metric, const struct grtrace_group *group)
{
	if (!group)
		return is_count(metric) ? 0 : GRTRACE_UNKNOWN;
	switch (metric->kind) {
	case GRTRACE_METRIC_JOBS:
		return group->jobs;
	case GRTRACE_METRIC_FAILED:
		return group->failed;
	case GRTRACE_METRIC_UNFINISHED:
		return group->unfinished;
	case GRTRACE_METRIC_HUNG:
		return group->hung;
	case GRTRACE_METRIC_UTILISATION:
		return grtrace_utilisation(group->occupancy.busy_ns,
					   group->summary->slicing.span_ns);
	case GRTRACE_METRIC_DEPTH:
		return grtrace_group_mean_depth(group, group->occupancy.depth_ns,
						group->summary->slicing.span_ns);
	default:
		return grtrace_group_statistic(group, metric->duration, metric->statistic);
	}
}

/* A sampled recording keeps every failed job, but hides the job count and the maximum. */
static bool is_hidden(const struct grtrace_metric *metric, const struct grtrace_summary *summary)
{
	if (metric->kind == GRTRACE_METRIC_DURATION)
		return metric->statistic == GRTRACE_MAX &&
		       summary->thinning & GRTRACE_THIN_SUMS & ~GRTRACE_THIN_LATENCY;
	if (metric->kind == GRTRACE_METRIC_HUNG)
		return false;
	return summary->thinning &
	       (metric->kind == GRTRACE_METRIC_FAILED ? GRTRACE_THIN_OFF : GRTRACE_THIN_SUMS);
}

static enum grtrace_bound bound_of(const struct grtrace_metric *metric,
				   const struct grtrace_group *group)
{
	switch (metric->kind) {
	case GRTRACE_METRIC_DURATION:
		return grtrace_group_bound(group, metric->duration, metric->statistic);
	case GRTRACE_METRIC_HUNG:
		return grtrace_bound_of(false, group->possibly_hung);
	case GRTRACE_METRIC_UTILISATION:
		return group->busy_bound;
	case GRTRACE_METRIC_DEPTH:
		return group->depth_bound;
	default:
		return GRTRACE_EXACT;
	}
}

static bool is_rounded(const struct grtrace_metric *metric)
{
	return metric->kind == GRTRACE_METRIC_UTILISATION || metric->kind == GRTRACE_METRIC_DEPTH ||
	       metric->kind == GRTRACE_METRIC_MISSED_SHARE;
}

/* Compare unrounded values: rounding alone could double a depth, from 0.01 to 0.02. */
static int64_t fine_value_of(const struct grtrace_metric *metric, const struct grtrace_group *group)
{
	int64_t value = value_of(metric, group), span_ns;

	if (!group || value == GRTRACE_UNKNOWN || !is_rounded(metric))
		return value;
	span_ns = group->summary->slicing.span_ns;
	if (metric->kind == GRTRACE_METRIC_DEPTH)
		return grtrace_group_mean_depth(group, group->occupancy.depth_ns * GRTRACE_FINE,
						span_ns);
	return (int64_t)((__int128)group->occupancy.busy_ns * 10000 * GRTRACE_FINE / span_ns);
}

/* The busy time is as uncertain as the sum of the jobs' execution. */
static struct grtrace_interval utilisation_range(const struct grtrace_group *group, int64_t fine)
{
	const struct grtrace_durations *exec = &group->durations[GRTRACE_T_EXEC];
	struct grtrace_interval sums = grtrace_durations_range(exec, GRTRACE_SUM);
	double per_ns = 10000.0 * GRTRACE_FINE / (double)group->summary->slicing.span_ns;
	double sum_ns = (double)exec->values.sum_ns, full = 10000.0 * GRTRACE_FINE;
	double less = group->busy_bound & GRTRACE_UPPER ? sum_ns - (double)sums.from_ns : 0;
	double more = group->busy_bound & GRTRACE_LOWER ? (double)sums.to_ns - sum_ns : 0;

	return (struct grtrace_interval){ fine - (int64_t)MIN(less * per_ns, (double)fine),
					  fine + (int64_t)MIN(more * per_ns, full - (double)fine) };
}

static struct grtrace_interval range_of(const struct grtrace_metric *metric,
					const struct grtrace_group *group, int64_t fine)
{
	switch (metric->kind) {
	case GRTRACE_METRIC_DURATION:
		return grtrace_durations_range(&group->durations[metric->duration],
					       metric->statistic);
	case GRTRACE_METRIC_HUNG:
		return (struct grtrace_interval){ fine, fine + group->possibly_hung };
	case GRTRACE_METRIC_UTILISATION:
		return utilisation_range(group, fine);
	default:
		return (struct grtrace_interval){ fine, fine };
	}
}

static int64_t jobs_of(const struct grtrace_metric *metric, const struct grtrace_group *group)
{
	if (!group)
		return 0;
	return metric->kind == GRTRACE_METRIC_DURATION ?
		       group->durations[metric->duration].values.count :
		       group->jobs;
}

/* A percentile needs a job beyond it, or it is just the maximum. */
static int64_t jobs_needed(const struct grtrace_change *change)
{
	if (is_count(&change->metric))
		return 0;
	return MAX(change->comparison->min_jobs, 100 / (100 - percent_of(&change->metric)));
}

/*
 * Among many names, some would pass a test by chance. So for each doubling of their number, the
 * square of the deviations that a test demands grows enough to halve that chance, or more.
 */
static int strictness_of(const struct grtrace_change *change)
{
	const struct grtrace_summary *const *sides = change->comparison->sides;

	if (!change->group || change->group->scope != GRTRACE_BY_NAME)
		return 0;
	return 63 - __builtin_clzll(MAX(sides[GRTRACE_OLD]->nr_groups[GRTRACE_BY_NAME],
					sides[GRTRACE_NEW]->nr_groups[GRTRACE_BY_NAME]));
}

/*
 * The number of jobs under the true percentile is binomial, whatever their distribution. So the
 * values two standard deviations either side of its rank enclose it about 19 times in 20.
 */
static struct grtrace_interval percentile_range(const struct grtrace_distribution *dist,
						int percent, int strictness)
{
	int64_t rank = (dist->count * percent + 99) / 100, reach = 1;
	struct grtrace_interval range;

	while (reach * reach * 10000 < (4 + strictness) * dist->count * percent * (100 - percent))
		reach++;
	range.from_ns = grtrace_distribution_at_rank(dist, rank - reach - 1);
	range.to_ns = grtrace_distribution_at_rank(dist, rank + reach + 1);
	/* Beyond this count, values are kept only to within 0.5%, so the range is widened. */
	if (dist->count > GRTRACE_EXACT_MAX) {
		range.from_ns -= range.from_ns / 200;
		range.to_ns += range.to_ns / 200;
	}
	return range;
}

static double variance_of_mean(const struct grtrace_distribution *dist)
{
	double count = (double)dist->count, mean = (double)dist->sum_ns / count;

	return MAX(dist->squares / count - mean * mean, 0) / MAX(count - 1, 1);
}

/* The arguments are in the units of grtrace_change.fine. */
static bool is_beyond(const struct grtrace_limit *limit, __int128 old, __int128 new)
{
	__int128 step = limit->falling ? old - new : new - old;
	__int128 unit = is_rounded(&limit->metric) ? GRTRACE_FINE : 1;

	return step > limit->amount * unit && step * 10000 > old * limit->basis_points;
}

static bool overlap(struct grtrace_interval a, struct grtrace_interval b)
{
	return !grtrace_interval_is_empty(grtrace_interval_common(a, b));
}

/*
 * Whether percentile @which confirms that the figure's change is not chance. A few outliers blur a
 * high percentile, so a lower percentile can confirm it, by moving half as far in proportion or
 * past the limit.
 */
static bool confirms(const struct grtrace_change *change, const struct grtrace_distribution *old,
		     const struct grtrace_distribution *new, enum grtrace_statistic which)
{
	int percent = grtrace_statistic_percent(which), strictness = strictness_of(change);
	int64_t from_ns = grtrace_distribution_get(old, which),
		to_ns = grtrace_distribution_get(new, which);
	int64_t step_ns = change->values[GRTRACE_NEW] - change->values[GRTRACE_OLD];

	if (overlap(percentile_range(old, percent, strictness),
		    percentile_range(new, percent, strictness)) ||
	    (to_ns > from_ns) != (step_ns > 0))
		return false;
	return (__int128)2 * llabs(to_ns - from_ns) * change->values[GRTRACE_OLD] >=
		       (__int128)llabs(step_ns) * from_ns ||
	       (change->limit && is_beyond(change->limit, from_ns, to_ns));
}

/* Only means and percentiles are estimates. The other figures are what happened. */
static bool is_noise(const struct grtrace_change *change, const struct grtrace_distribution *old,
		     const struct grtrace_distribution *new)
{
	const struct grtrace_metric *metric = &change->metric;
	double step = (double)(change->values[GRTRACE_NEW] - change->values[GRTRACE_OLD]);

	if (metric->kind == GRTRACE_METRIC_DURATION && metric->statistic == GRTRACE_MEAN)
		return step * step <= (9 + 2 * strictness_of(change)) *
					      (variance_of_mean(old) + variance_of_mean(new)) &&
		       !confirms(change, old, new, GRTRACE_P50);
	if (!percent_of(metric))
		return false;
	for (enum grtrace_statistic which = GRTRACE_P50; which <= metric->statistic; which++) {
		if (confirms(change, old, new, which))
			return false;
	}
	return true;
}

/* Tests the limit at one extreme of the bounds: the worst case, or else the best. */
static bool is_beyond_at(const struct grtrace_change *change, bool worst)
{
	const struct grtrace_interval *old = &change->ranges[GRTRACE_OLD];
	const struct grtrace_interval *new = &change->ranges[GRTRACE_NEW];

	/* One hang is too many, whether or not the old run had one. */
	if (change->metric.kind == GRTRACE_METRIC_HUNG)
		return (worst ? new->to_ns : new->from_ns) > change->limit->amount;
	return worst != change->limit->falling ?
		       is_beyond(change->limit, old->from_ns, new->to_ns) :
		       is_beyond(change->limit, old->to_ns, new->from_ns);
}

static enum grtrace_trend trend_of(const struct grtrace_change *change,
				   const struct grtrace_distribution *const *samples)
{
	int64_t old = change->fine[GRTRACE_OLD], new = change->fine[GRTRACE_NEW];

	if (!samples[GRTRACE_OLD] || !samples[GRTRACE_NEW])
		return samples[GRTRACE_OLD] ? GRTRACE_TREND_GONE : GRTRACE_TREND_NEW;
	if (old == GRTRACE_UNKNOWN || new == GRTRACE_UNKNOWN)
		return GRTRACE_TREND_UNKNOWN;
	if (MIN(change->jobs[GRTRACE_OLD], change->jobs[GRTRACE_NEW]) < jobs_needed(change))
		return GRTRACE_TREND_TOO_FEW;
	if (old == new)
		return GRTRACE_TREND_SAME;
	if (overlap(change->ranges[GRTRACE_OLD], change->ranges[GRTRACE_NEW]))
		return change->display ? GRTRACE_TREND_LENGTH : GRTRACE_TREND_OVERLAP;
	if (is_noise(change, samples[GRTRACE_OLD], samples[GRTRACE_NEW]))
		return GRTRACE_TREND_NOISE;
	return new > old ? GRTRACE_TREND_UP : GRTRACE_TREND_DOWN;
}

static enum grtrace_verdict verdict_of(const struct grtrace_change *change)
{
	bool known = change->values[GRTRACE_OLD] != GRTRACE_UNKNOWN &&
		     change->values[GRTRACE_NEW] != GRTRACE_UNKNOWN;

	if (change->metric.kind == GRTRACE_METRIC_HUNG && is_beyond_at(change, false))
		return GRTRACE_VERDICT_EXCEEDED;
	if (!known || change->trend == GRTRACE_TREND_TOO_FEW ||
	    change->comparison->doubt == GRTRACE_DOUBT_INCOMPLETE)
		return GRTRACE_VERDICT_UNDECIDED;
	if (is_beyond_at(change, true))
		return change->trend == GRTRACE_TREND_NOISE || !is_beyond_at(change, false) ?
			       GRTRACE_VERDICT_UNDECIDED :
			       GRTRACE_VERDICT_EXCEEDED;
	/* A ring or process that is gone has no failures, but that is no reason to pass it. */
	return change->trend == GRTRACE_TREND_GONE && change->metric.kind != GRTRACE_METRIC_JOBS &&
			       change->metric.kind != GRTRACE_METRIC_FRAMES ?
		       GRTRACE_VERDICT_UNDECIDED :
		       GRTRACE_VERDICT_WITHIN;
}

/* Tells a program that crashed early from one that always has too few jobs to judge. */
static bool has_vanished(const struct grtrace_change *change)
{
	int64_t old = change->jobs[GRTRACE_OLD];

	if (change->values[GRTRACE_OLD] == GRTRACE_UNKNOWN || old < change->comparison->min_jobs)
		return false;
	if (change->trend == GRTRACE_TREND_TOO_FEW)
		return old >= jobs_needed(change) && change->jobs[GRTRACE_NEW] < old / 2;
	return change->trend == GRTRACE_TREND_GONE || change->trend == GRTRACE_TREND_UNKNOWN;
}

/* In a run of fixed length, a slowdown may itself be why the new trace has too few jobs. */
static bool is_suspect(const struct grtrace_change *change)
{
	if (change->trend != GRTRACE_TREND_TOO_FEW)
		return change->trend == GRTRACE_TREND_NOISE;
	return change->jobs[GRTRACE_OLD] >= jobs_needed(change) &&
	       is_beyond(change->limit, change->fine[GRTRACE_OLD], change->fine[GRTRACE_NEW]);
}

static enum grtrace_doubt doubt_of(const struct grtrace_change *change)
{
	bool straddles = change->values[GRTRACE_OLD] != GRTRACE_UNKNOWN &&
			 change->values[GRTRACE_NEW] != GRTRACE_UNKNOWN &&
			 is_beyond_at(change, true) && !is_beyond_at(change, false);

	if (straddles && change->metric.kind == GRTRACE_METRIC_HUNG)
		return GRTRACE_DOUBT_HANG;
	if (has_vanished(change))
		return GRTRACE_DOUBT_VANISHED;
	if (straddles && change->trend != GRTRACE_TREND_TOO_FEW)
		return change->display ? GRTRACE_DOUBT_LENGTH : GRTRACE_DOUBT_BOUND;
	return is_suspect(change) ? GRTRACE_DOUBT_NOISE : GRTRACE_DOUBT_SLIGHT;
}

static void measure(struct grtrace_change *change, enum grtrace_side side,
		    const struct grtrace_group *group)
{
	const struct grtrace_metric *metric = &change->metric;
	bool hidden = is_hidden(metric, change->comparison->sides[side]);
	int64_t fine = hidden ? GRTRACE_UNKNOWN : fine_value_of(metric, group);

	change->values[side] = hidden ? GRTRACE_UNKNOWN : value_of(metric, group);
	change->fine[side] = fine;
	change->jobs[side] = jobs_of(metric, group);
	change->ranges[side] = (struct grtrace_interval){ fine, fine };
	if (!group || fine == GRTRACE_UNKNOWN)
		return;
	change->bounds[side] = bound_of(metric, group);
	change->ranges[side] = range_of(metric, group, fine);
}

void grtrace_change_conclude(struct grtrace_change *change,
			     const struct grtrace_distribution *const samples[GRTRACE_NR_SIDES])
{
	change->trend = trend_of(change, samples);
	if (!change->limit)
		return;
	change->verdict = verdict_of(change);
	if (change->verdict == GRTRACE_VERDICT_UNDECIDED)
		change->doubt = doubt_of(change);
}

void grtrace_change_judge(struct grtrace_change *change,
			  const struct grtrace_group *const groups[GRTRACE_NR_SIDES])
{
	const struct grtrace_distribution *samples[GRTRACE_NR_SIDES] = { 0 };

	for (int side = 0; side < GRTRACE_NR_SIDES; side++) {
		measure(change, side, groups[side]);
		if (groups[side])
			samples[side] = &groups[side]->durations[change->metric.duration].values;
	}
	grtrace_change_conclude(change, samples);
}
