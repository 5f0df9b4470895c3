// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/live/usage.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

const char *const grtrace_usage_order_names[] = {
	[GRTRACE_BY_UTIL] = "util",	  [GRTRACE_BY_JOBS] = "jobs", [GRTRACE_BY_DEPTH] = "depth",
	[GRTRACE_BY_LATENCY] = "latency", [GRTRACE_BY_ID] = "id",     NULL,
};

/* A sum that includes a running job may also step back a little. */
static int64_t gain(uint64_t before, uint64_t after)
{
	return after - before > INT64_MAX ? 0 : (int64_t)(after - before);
}

static __int128 unwrap(uint64_t sum, uint64_t wraps)
{
	return (__int128)MIN(wraps, UINT32_MAX) << 64 | sum;
}

/* @amount * @scale / @total, to the nearest. */
static int64_t share(__int128 amount, int64_t scale, int64_t total)
{
	__int128 result;

	if (total <= 0)
		return GRTRACE_UNKNOWN;
	result = (MAX(amount, 0) * scale + total / 2) / total;
	return (int64_t)MIN(result, INT64_MAX);
}

/* For buckets in rising order; @at keeps the place in @before. */
static int64_t bucket_gain(const struct grtrace_counters *before,
			   const struct grtrace_bucket *bucket, size_t *at)
{
	while (*at < before->nr_buckets && before->buckets[*at].low_ns < bucket->low_ns)
		++*at;
	if (*at < before->nr_buckets && before->buckets[*at].low_ns == bucket->low_ns)
		return gain(before->buckets[*at].count, bucket->count);
	return gain(0, bucket->count);
}

/* By nearest rank, as in reports. */
static int64_t percentile_ns(const struct grtrace_counters *before,
			     const struct grtrace_counters *after, int percent)
{
	__int128 count = 0, rank;
	size_t at = 0;

	for (size_t i = 0; i < after->nr_buckets; i++)
		count += bucket_gain(before, &after->buckets[i], &at);
	rank = (count * percent + 99) / 100;
	at = 0;
	for (size_t i = 0; count && i < after->nr_buckets; i++) {
		const struct grtrace_bucket *bucket = &after->buckets[i];
		uint64_t top_ns =
			MAX(MIN(bucket->high_ns - 1, after->latency_max_ns), bucket->low_ns);

		rank -= bucket_gain(before, bucket, &at);
		if (rank > 0)
			continue;
		/* The last bucket has no end, and its middle would be a guess. */
		if (bucket->low_ns && top_ns - bucket->low_ns > bucket->low_ns / 4)
			break;
		return (int64_t)MIN(top_ns - (top_ns - bucket->low_ns) / 2, INT64_MAX);
	}
	return GRTRACE_UNKNOWN;
}

static void add_latency(struct grtrace_usage_row *row, const struct grtrace_counters *before)
{
	const struct grtrace_counters *after = row->counters;
	int64_t count = gain(before->latency_count, after->latency_count), *figures = row->figures;

	figures[GRTRACE_USAGE_MEAN_NS] =
		share(unwrap(after->latency_sum_ns, after->latency_wraps) -
			      unwrap(before->latency_sum_ns, before->latency_wraps),
		      1, count);
	figures[GRTRACE_USAGE_P50_NS] = percentile_ns(before, after, 50);
	figures[GRTRACE_USAGE_P90_NS] = percentile_ns(before, after, 90);
	figures[GRTRACE_USAGE_P99_NS] = percentile_ns(before, after, 99);
	/* The core keeps only the maximum of all time. */
	row->max_estimated = after->latency_max_ns <= before->latency_max_ns && count > 1;
	if (row->max_estimated)
		figures[GRTRACE_USAGE_MAX_NS] = percentile_ns(before, after, 100);
	else if (count > 1)
		figures[GRTRACE_USAGE_MAX_NS] = gain(0, after->latency_max_ns);
	for (int i = GRTRACE_USAGE_P50_NS; count <= 1 && i <= GRTRACE_USAGE_MAX_NS; i++)
		figures[i] = figures[GRTRACE_USAGE_MEAN_NS];
}

static void add_figures(struct grtrace_usage_row *row, const struct grtrace_counters *before,
			int64_t span_ns)
{
	const struct grtrace_counters *after = row->counters;
	int64_t busy_ns = gain(before->busy_ns, after->busy_ns), *figures = row->figures;
	int64_t jobs = gain(before->jobs, after->jobs);

	figures[GRTRACE_USAGE_JOBS] = jobs;
	figures[GRTRACE_USAGE_FAILED] = gain(before->failed, after->failed);
	figures[GRTRACE_USAGE_JOBS_PER_S] = share(jobs, 100 * GRTRACE_NS_PER_S, span_ns);
	figures[GRTRACE_USAGE_DEPTH_MEAN] =
		share(unwrap(after->depth_ns, after->depth_wraps) -
			      unwrap(before->depth_ns, before->depth_wraps),
		      100, span_ns);
	figures[GRTRACE_USAGE_IN_FLIGHT] = gain(0, after->depth);
	figures[GRTRACE_USAGE_BUSY_NS] = busy_ns;
	figures[GRTRACE_USAGE_BASIS_POINTS] = share(MIN(busy_ns, span_ns), 10000, span_ns);
	row->busy_at_most = after->busy_bound_ns != before->busy_bound_ns;
	row->latency_at_most = after->latency_bound_ns != before->latency_bound_ns;
	add_latency(row, before);
}

static bool is_idle(const struct grtrace_usage_row *row)
{
	return !row->figures[GRTRACE_USAGE_JOBS] && !row->figures[GRTRACE_USAGE_IN_FLIGHT] &&
	       !row->figures[GRTRACE_USAGE_BUSY_NS];
}

/* With no @earlier list, the rows cover @span_ns; with one, the time since @since_ns. */
static int fill(struct grtrace_usage_list *list, const struct grtrace_snapshot *after,
		const struct grtrace_counters_list *later,
		const struct grtrace_counters_list *earlier, uint64_t since_ns, int64_t span_ns)
{
	static const struct grtrace_counters nothing;

	list->rows = calloc(later->count + 1, sizeof(*list->rows));
	if (!list->rows)
		return grtrace_fail_memory();
	for (; list->count < later->count; list->count++) {
		const struct grtrace_counters *now = &later->items[list->count];
		const struct grtrace_counters *then =
			earlier ? grtrace_counters_find(earlier, now) : NULL;
		struct grtrace_usage_row *row = &list->rows[list->count];

		row->counters = now;
		row->ring = grtrace_snapshot_ring(after, now->ring_id);
		/* Each line has its own time, so a slow read does not bend the rates. */
		if (earlier)
			span_ns = gain(then ? then->time_ns : since_ns, now->time_ns);
		add_figures(row, then ? then : &nothing, span_ns);
		list->nr_idle += is_idle(row);
	}
	return 0;
}

int grtrace_usage_init(struct grtrace_usage *usage, const struct grtrace_snapshot *before,
		       const struct grtrace_snapshot *after)
{
	static const uint64_t zeros[GRTRACE_NR_TOTALS];
	const uint64_t *from = before ? before->totals : zeros, *to = after->totals;
	int err;

	*usage = (struct grtrace_usage){
		.span_ns = gain(from[GRTRACE_TOTAL_OBSERVED_NS], to[GRTRACE_TOTAL_OBSERVED_NS]),
		.overflowed = gain(from[GRTRACE_TOTAL_OVERFLOWED], to[GRTRACE_TOTAL_OVERFLOWED]),
		.unattributed =
			gain(from[GRTRACE_TOTAL_UNATTRIBUTED], to[GRTRACE_TOTAL_UNATTRIBUTED]),
		.kfd_overflowed = gain(before ? before->kfd.overflowed : 0, after->kfd.overflowed),
	};
	err = fill(&usage->rings, after, &after->rings, before ? &before->rings : NULL,
		   from[GRTRACE_TOTAL_TIME_NS], usage->span_ns);
	if (!err)
		err = fill(&usage->processes, after, &after->processes,
			   before ? &before->processes : NULL, from[GRTRACE_TOTAL_TIME_NS],
			   usage->span_ns);
	if (err)
		grtrace_usage_free(usage);
	else
		grtrace_usage_sort(usage, GRTRACE_BY_ID);
	return err;
}

static int compare_rows(const void *left, const void *right, void *data)
{
	static const enum grtrace_figure figures[] = {
		[GRTRACE_BY_UTIL] = GRTRACE_USAGE_BUSY_NS,
		[GRTRACE_BY_JOBS] = GRTRACE_USAGE_JOBS,
		[GRTRACE_BY_DEPTH] = GRTRACE_USAGE_DEPTH_MEAN,
		[GRTRACE_BY_LATENCY] = GRTRACE_USAGE_P99_NS,
	};
	const struct grtrace_usage_row *a = left, *b = right;
	const enum grtrace_usage_order *order = data;
	int result = is_idle(a) - is_idle(b);

	if (!result && *order != GRTRACE_BY_ID)
		result = GRTRACE_COMPARE(b->figures[figures[*order]], a->figures[figures[*order]]);
	if (!result)
		result = GRTRACE_COMPARE(a->counters->pid, b->counters->pid);
	return result ? result : GRTRACE_COMPARE(a->counters, b->counters);
}

static void sort(struct grtrace_usage_list *list, enum grtrace_usage_order order)
{
	if (list->count)
		qsort_r(list->rows, list->count, sizeof(*list->rows), compare_rows, &order);
}

void grtrace_usage_sort(struct grtrace_usage *usage, enum grtrace_usage_order order)
{
	sort(&usage->rings, order);
	sort(&usage->processes, order);
}

void grtrace_usage_free(struct grtrace_usage *usage)
{
	free(usage->rings.rows);
	free(usage->processes.rows);
	*usage = (struct grtrace_usage){ 0 };
}
