// SPDX-License-Identifier: GPL-2.0
/* Matches the rings, processes, names and displays of two traces, and sums up the verdicts. */
#include "analysis/query/summary/comparison.h"

#include <sys/param.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"

/* The figures that are shown even without a limit. */
static const struct grtrace_metric usual[] = {
	{ .kind = GRTRACE_METRIC_JOBS },
	{ .kind = GRTRACE_METRIC_FAILED },
	{ .kind = GRTRACE_METRIC_UTILISATION },
	{ GRTRACE_METRIC_DURATION, GRTRACE_T_EXEC, GRTRACE_P50 },
	{ GRTRACE_METRIC_DURATION, GRTRACE_T_EXEC, GRTRACE_P99 },
	{ GRTRACE_METRIC_DURATION, GRTRACE_LATENCY, GRTRACE_P50 },
	{ GRTRACE_METRIC_DURATION, GRTRACE_LATENCY, GRTRACE_P99 },
};

static const struct grtrace_metric usual_for_names[] = {
	{ .kind = GRTRACE_METRIC_JOBS },
	{ GRTRACE_METRIC_DURATION, GRTRACE_T_EXEC, GRTRACE_SUM },
	{ GRTRACE_METRIC_DURATION, GRTRACE_T_EXEC, GRTRACE_P50 },
	{ GRTRACE_METRIC_DURATION, GRTRACE_T_EXEC, GRTRACE_P99 },
};

static const struct grtrace_metric usual_for_displays[] = {
	{ .kind = GRTRACE_METRIC_FRAMES },
	{ .kind = GRTRACE_METRIC_MISSED },
	{ .kind = GRTRACE_METRIC_MISSED_SHARE },
	{ .kind = GRTRACE_METRIC_FRAME_TIME, .statistic = GRTRACE_P50 },
	{ .kind = GRTRACE_METRIC_FRAME_TIME, .statistic = GRTRACE_P99 },
};

/* This limit applies whenever any other does, unless the user limits 'hung' explicitly. */
static const struct grtrace_limit no_hang = { .metric.kind = GRTRACE_METRIC_HUNG, .text = "0" };

static bool is_same_metric(const struct grtrace_metric *a, const struct grtrace_metric *b)
{
	return a->kind == b->kind && a->duration == b->duration && a->statistic == b->statistic;
}

static int keep_change(struct grtrace_comparison *comparison, const struct grtrace_change *change)
{
	comparison->nr_verdicts[change->verdict]++;
	comparison->doubt = MAX(comparison->doubt, change->doubt);
	if (change->metric.kind == GRTRACE_METRIC_HUNG)
		comparison->hung |= change->verdict == GRTRACE_VERDICT_EXCEEDED;
	else if (change->limit && change->verdict != GRTRACE_VERDICT_UNDECIDED)
		comparison->nr_bounds_judged += change->bounds[GRTRACE_OLD] ||
						change->bounds[GRTRACE_NEW];
	return grtrace_array_push(comparison->changes, comparison->nr_changes, *change);
}

static int add_change(struct grtrace_comparison *comparison,
		      const struct grtrace_group *const *groups,
		      const struct grtrace_metric *metric, const struct grtrace_limit *limit)
{
	struct grtrace_change change = { .group = groups[GRTRACE_NEW] ?: groups[GRTRACE_OLD],
					 .comparison = comparison,
					 .metric = *metric,
					 .limit = limit };

	if (grtrace_metric_is_of_display(metric))
		return 0;
	grtrace_change_judge(&change, groups);
	return keep_change(comparison, &change);
}

static bool is_limited(const struct grtrace_comparison *comparison,
		       const struct grtrace_metric *metric)
{
	for (size_t i = 0; i < comparison->nr_limits; i++) {
		if (is_same_metric(&comparison->limits[i].metric, metric))
			return true;
	}
	return false;
}

static bool has_hang(const struct grtrace_group *group)
{
	return group && (group->hung || group->possibly_hung);
}

/* @match is the other side's group, or NULL. */
static int add_changes(struct grtrace_comparison *comparison, enum grtrace_side side,
		       const struct grtrace_group *group, const struct grtrace_group *match)
{
	const struct grtrace_group *const groups[] = { side == GRTRACE_OLD ? group : match,
						       side == GRTRACE_OLD ? match : group };
	const struct grtrace_limit *limits = comparison->limits;
	bool is_name = group->scope == GRTRACE_BY_NAME;
	const struct grtrace_metric *shown = is_name ? usual_for_names : usual;
	size_t nr_shown = is_name ? ARRAY_SIZE(usual_for_names) : ARRAY_SIZE(usual);
	/* Compute jobs have no status. */
	bool can_fail = !group->sample.kind || group->failed != GRTRACE_UNKNOWN;
	int err = 0;

	if (comparison->skip_streams && group->scope == GRTRACE_BY_RING && group->sample.kind)
		return 0;
	if ((has_hang(group) || has_hang(match)) && !is_limited(comparison, &no_hang.metric))
		err = add_change(comparison, groups, &no_hang.metric,
				 comparison->nr_limits ? &no_hang : NULL);
	for (size_t i = 0; !err && i < nr_shown; i++) {
		if (!is_limited(comparison, &shown[i]) &&
		    (can_fail || shown[i].kind != GRTRACE_METRIC_FAILED))
			err = add_change(comparison, groups, &shown[i], NULL);
	}
	for (size_t i = 0; !err && i < comparison->nr_limits; i++)
		err = add_change(comparison, groups, &limits[i].metric, &limits[i]);
	return err;
}

/* The summary's device, or NULL unless it has exactly one. */
static const char *only_device(const struct grtrace_summary *summary)
{
	const char *device = NULL;

	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_RING]; i++) {
		const struct grtrace_ring *ring = summary->groups[GRTRACE_BY_RING][i]->sample.ring;

		if (ring && device && strcmp(ring->device, device) != 0)
			return NULL;
		device = ring ? ring->device : device;
	}
	return device;
}

static int by_name(const void *left, const void *right)
{
	return grtrace_group_compare(*(struct grtrace_group *const *)left,
				     *(struct grtrace_group *const *)right);
}

/* If each side has one device, this order is the same as grtrace_group_compare()'s. */
static int by_ring_name(const void *left, const void *right)
{
	const struct grtrace_ring *a = (*(struct grtrace_group *const *)left)->sample.ring;
	const struct grtrace_ring *b = (*(struct grtrace_group *const *)right)->sample.ring;

	return a && b ? strverscmp(a->name, b->name) : by_name(left, right);
}

/* Adds the changes of the old side's groups, or of those that only the new side has. */
static int compare_side(struct grtrace_comparison *comparison, enum grtrace_scope scope,
			enum grtrace_side side)
{
	const struct grtrace_summary *own = comparison->sides[side];
	const struct grtrace_summary *other = comparison->sides[!side];
	int (*compare)(const void *, const void *) =
		comparison->device_renamed && scope == GRTRACE_BY_RING ? by_ring_name : by_name;
	size_t count = other->nr_groups[scope], size = sizeof(struct grtrace_group *);
	struct grtrace_group **sorted = calloc(count + 1, size);
	int err = 0;

	if (!sorted)
		return grtrace_fail_memory();
	for (size_t i = 0; i < count; i++)
		sorted[i] = other->groups[scope][i];
	qsort(sorted, count, size, compare);
	for (size_t i = 0; !err && i < own->nr_groups[scope]; i++) {
		const struct grtrace_group *group = own->groups[scope][i];
		struct grtrace_group **match = bsearch(&group, sorted, count, size, compare);

		if (side == GRTRACE_OLD || !match)
			err = add_changes(comparison, side, group, match ? *match : NULL);
	}
	free(sorted);
	return err;
}

static int add_display_change(struct grtrace_comparison *comparison,
			      const struct grtrace_display *const *displays,
			      const struct grtrace_metric *metric,
			      const struct grtrace_limit *limit)
{
	struct grtrace_change change = { .display = displays[GRTRACE_NEW] ?: displays[GRTRACE_OLD],
					 .comparison = comparison,
					 .metric = *metric,
					 .limit = limit };

	if (!grtrace_metric_is_of_display(metric))
		return 0;
	grtrace_change_judge_display(&change, displays);
	return keep_change(comparison, &change);
}

/* One of the two may be NULL. */
static int add_display(struct grtrace_comparison *comparison, const struct grtrace_display *old,
		       const struct grtrace_display *new)
{
	const struct grtrace_display *const displays[] = { old, new };
	const struct grtrace_limit *limits = comparison->limits;
	int err = 0;

	if ((!old || old->frames <= 0) && (!new || new->frames <= 0))
		return 0;
	for (size_t i = 0; !err && i < ARRAY_SIZE(usual_for_displays); i++) {
		if (!is_limited(comparison, &usual_for_displays[i]))
			err = add_display_change(comparison, displays, &usual_for_displays[i],
						 NULL);
	}
	for (size_t i = 0; !err && i < comparison->nr_limits; i++)
		err = add_display_change(comparison, displays, &limits[i].metric, &limits[i]);
	return err;
}

/* The only display that has frames, or NULL. */
static const struct grtrace_display *only_drawn_on(const struct grtrace_frames *frames)
{
	const struct grtrace_display *found = NULL;

	for (size_t i = 0; i < frames->nr_displays; i++) {
		if (frames->displays[i]->frames > 0 && found)
			return NULL;
		if (frames->displays[i]->frames > 0)
			found = frames->displays[i];
	}
	return found;
}

/* Displays come by CRTC. Those of several GPUs that have one CRTC are matched in their order. */
static int compare_displays(struct grtrace_comparison *comparison)
{
	const struct grtrace_frames *old = comparison->frames[GRTRACE_OLD];
	const struct grtrace_frames *new = comparison->frames[GRTRACE_NEW];
	size_t i = 0, j = 0;
	int err = 0;

	if (only_drawn_on(old) && only_drawn_on(new))
		return add_display(comparison, only_drawn_on(old), only_drawn_on(new));
	while (!err && (i < old->nr_displays || j < new->nr_displays)) {
		const struct grtrace_display *a = i < old->nr_displays ? old->displays[i] : NULL;
		const struct grtrace_display *b = j < new->nr_displays ? new->displays[j] : NULL;
		int order = a && b ? GRTRACE_COMPARE(a->crtc, b->crtc) : GRTRACE_COMPARE(!a, !b);

		err = add_display(comparison, order <= 0 ? a : NULL, order >= 0 ? b : NULL);
		i += order <= 0;
		j += order >= 0;
	}
	return err;
}

/* Missing jobs are seldom typical, because events are lost when the GPU is busy. */
static bool lacks_events(const struct grtrace_summary *summary)
{
	const struct grtrace_quality *quality = &summary->trace->quality;

	return summary->jobs_missing || summary->ragged || quality->cut_short ||
	       grtrace_quality_undecoded(quality);
}

static bool is_tested(const struct grtrace_comparison *comparison,
		      const struct grtrace_limit *limit)
{
	for (size_t i = 0; i < comparison->nr_changes; i++) {
		if (comparison->changes[i].limit == limit &&
		    comparison->changes[i].verdict != GRTRACE_VERDICT_UNDECIDED)
			return true;
	}
	return false;
}

static enum grtrace_verdict sum_up(struct grtrace_comparison *comparison)
{
	for (size_t i = 0; !comparison->untested && i < comparison->nr_limits; i++) {
		if (!is_tested(comparison, &comparison->limits[i]))
			comparison->untested = &comparison->limits[i];
	}
	if (!comparison->nr_limits)
		return GRTRACE_VERDICT_NONE;
	if (comparison->nr_verdicts[GRTRACE_VERDICT_EXCEEDED])
		return GRTRACE_VERDICT_EXCEEDED;
	if (comparison->untested || comparison->doubt ||
	    (comparison->strict && comparison->nr_verdicts[GRTRACE_VERDICT_UNDECIDED]))
		return GRTRACE_VERDICT_UNDECIDED;
	return GRTRACE_VERDICT_WITHIN;
}

int grtrace_comparison_make(struct grtrace_comparison *comparison)
{
	const struct grtrace_summary *old = comparison->sides[GRTRACE_OLD];
	const struct grtrace_summary *new = comparison->sides[GRTRACE_NEW];
	const char *old_device = only_device(old), *new_device = only_device(new);
	int err = 0;

	comparison->device_renamed = old_device && new_device &&
				     strcmp(old_device, new_device) != 0;
	if (!comparison->allow_incomplete && (lacks_events(old) || lacks_events(new)))
		comparison->doubt = GRTRACE_DOUBT_INCOMPLETE;
	for (int scope = 0; !err && scope < GRTRACE_NR_SCOPES; scope++) {
		if (!comparison->skip_scope[scope])
			err = compare_side(comparison, scope, GRTRACE_OLD) ?:
				      compare_side(comparison, scope, GRTRACE_NEW);
	}
	comparison->nr_group_changes = comparison->nr_changes;
	if (!err && !comparison->skip_displays)
		err = compare_displays(comparison);
	comparison->verdict = sum_up(comparison);
	return err;
}

void grtrace_comparison_free(struct grtrace_comparison *comparison)
{
	free(comparison->changes);
}
