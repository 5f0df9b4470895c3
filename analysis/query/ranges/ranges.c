// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/ranges/ranges.h"

#include <ctype.h>
#include <errno.h>

#include "analysis/model/jobs/bounds.h"
#include "analysis/query/ranges/inside.h"
#include "analysis/query/summary/distribution.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/macros.h"

/* Beyond so many rows, instants and counters share one row for each kind. */
#define POINTS_MAX 2000

struct grtrace_range_name {
	enum grtrace_marker_kind kind;
	struct grtrace_distribution durations;
	int64_t jobs;
	int64_t helper_jobs;
	/* The sum of its jobs' t_exec. */
	int64_t gpu_ns;
	enum grtrace_bound gpu_bound;
	/* Records were lost or left out, so its counts and sums may be too low. */
	bool lacks_records;
	bool has_left_out_job;
	/* A job counts once, even if ranges of one name nest. */
	int64_t last_launch;
	/* Of instants and counters: their number, and their text as long as they all have the same.
	 */
	int64_t points;
	char *text;
	UT_hash_handle hh;
	char name[];
};

struct making {
	struct grtrace_ranges *ranges;
	struct grtrace_session *session;
	struct grtrace_spill *items;
	/* Stands for the markers that are not selected. They still tell which threads are helpers. */
	struct grtrace_range_name *unselected;
};

static int add_range(struct making *making, const char *text, struct grtrace_thread_id thread,
		     struct grtrace_interval time, bool is_selected)
{
	struct grtrace_ranges *ranges = making->ranges;
	struct grtrace_range_name *name = making->unselected;

	if (time.from_ns < 0 || time.to_ns < time.from_ns) {
		ranges->unended += is_selected;
		return 0;
	}
	if (is_selected) {
		name = grtrace_hash_get(ranges->table, name, text, strlen(text));
		if (!name || grtrace_distribution_add(&name->durations,
						      grtrace_sample_of(time.to_ns - time.from_ns)))
			return grtrace_fail_memory();
	}
	if (!making->session->trace->has_jobs || (!is_selected && !ranges->of_markers))
		return 0;
	return grtrace_range_items_add(making->items,
				       &(struct grtrace_range_item){ thread, time, .range = name });
}

static int add_span(void *data, const struct grtrace_span *span)
{
	const int64_t *field = span->field;
	struct making *making = data;

	if (!grtrace_span_is_call(span) ||
	    (span->kind == GRTRACE_SPAN_MARKER) != making->ranges->of_markers)
		return 0;
	return add_range(
		making, span->name,
		(struct grtrace_thread_id){ span->process, (int)field[GRTRACE_SPAN_HOST_PID],
					    (int)field[GRTRACE_SPAN_TID] },
		(struct grtrace_interval){ field[GRTRACE_SPAN_BEGIN], field[GRTRACE_SPAN_END] },
		grtrace_session_selects_span(making->session, span));
}

/* Writes '#' for each number, with its sign and fraction. Returns the end. */
static char *put_pattern(char *to, const char *text)
{
	for (const char *at = text; *at;) {
		bool has_sign = *at == '-' && (at == text || !isalnum((unsigned char)at[-1]));

		if (!isdigit((unsigned char)at[has_sign])) {
			*to++ = *at++;
			continue;
		}
		at += has_sign;
		while (isdigit((unsigned char)at[*at == '.']))
			at++;
		*to++ = '#';
	}
	return to;
}

/* Instants often carry a measurement, so those that differ only in their numbers count together. */
static int add_point(struct grtrace_ranges *ranges, const struct grtrace_marker *marker)
{
	bool is_instant = marker->kind == GRTRACE_MARKER_INSTANT;
	char key[GRTRACE_MARKER_TEXT_MAX + 2];
	char *end = is_instant ? put_pattern(key, marker->name) : stpcpy(key, marker->name);
	struct grtrace_range_name *name;

	/* The kind follows the name's NUL. */
	end = mempcpy(end, (char[]){ '\0', is_instant }, 2);
	name = grtrace_hash_find(ranges->points, key, end - key);
	if (!name && HASH_COUNT(ranges->points) >= POINTS_MAX)
		end = mempcpy(stpcpy(key, "(others)"), (char[]){ '\0', is_instant }, 2);
	name = name ?: grtrace_hash_get(ranges->points, name, key, end - key);
	if (!name)
		return grtrace_fail_memory();
	name->kind = marker->kind;
	if (!name->points++) {
		name->text = strdup(marker->name);
	} else if (name->text && strcmp(name->text, marker->name) != 0) {
		free(name->text);
		name->text = NULL;
	}
	return 0;
}

static int add_trace_marker(void *data, const struct grtrace_marker *marker)
{
	const struct grtrace_subject subject = grtrace_marker_subject(marker);
	struct making *making = data;
	bool is_selected = grtrace_selection_takes(&making->session->selection, &subject);

	if (marker->kind != GRTRACE_MARKER_RANGE)
		return is_selected ? add_point(making->ranges, marker) : 0;
	return add_range(making, marker->name,
			 (struct grtrace_thread_id){ NULL, (int)marker->pid, (int)marker->tid },
			 marker->time, is_selected);
}

/* A range has no ring or device, so those two select only among the jobs. */
static int add_ranges(struct making *making)
{
	struct grtrace_selection *selection = &making->session->selection, all = *selection;
	int err;

	selection->nr_terms = 0;
	for (size_t i = 0; i < all.nr_terms; i++) {
		if (all.terms[i].kind == GRTRACE_TERM_PID || all.terms[i].kind == GRTRACE_TERM_COMM)
			selection->terms[selection->nr_terms++] = all.terms[i];
	}
	err = grtrace_compute_walk(&making->session->compute, &making->session->profile, add_span,
				   making);
	if (!err && making->ranges->of_markers)
		err = grtrace_markers_walk(&making->session->markers, add_trace_marker, making);
	*selection = all;
	return err;
}

/* A selected range keeps its jobs, even those that ran outside the selected time. */
static int add_launch(void *data, const struct grtrace_job *job)
{
	const struct grtrace_subject owner = { job->pid, .is_thread = job->from_stock };
	const struct making *making = data;
	const struct grtrace_range_item launch = {
		.thread = { job->ring ? job->ring->process : NULL,
			    (int)grtrace_subject_process(&making->session->owners, &owner),
			    job->tid },
		.time = grtrace_instant(job->at_ns[GRTRACE_SUBMIT]),
		.exec_ns = grtrace_job_duration_ns(job, GRTRACE_T_EXEC),
		.exec_bound = grtrace_job_bound(job, GRTRACE_T_EXEC),
		.is_left_out = !grtrace_selection_matches_job(&making->session->selection, job),
	};

	if (grtrace_job_saw(job, GRTRACE_SUBMIT))
		return grtrace_range_items_add(making->items, &launch);
	making->ranges->unplaced_jobs += grtrace_selection_has(&making->session->selection, job);
	return 0;
}

static void count_launch(void *range, const struct grtrace_range_item *launch, int64_t number,
			 bool by_helper)
{
	struct grtrace_range_name *name = range;

	name->has_left_out_job |= launch->is_left_out;
	if (launch->is_left_out || name->last_launch == number)
		return;
	name->last_launch = number;
	name->jobs++;
	name->helper_jobs += by_helper;
	name->gpu_ns += MIN(MAX(launch->exec_ns, 0), INT64_MAX - name->gpu_ns);
	name->gpu_bound |= launch->exec_ns < 0 ? GRTRACE_LOWER : launch->exec_bound;
}

static int by_time(const void *left, const void *right)
{
	const struct grtrace_range_name *a = *(struct grtrace_range_name *const *)left;
	const struct grtrace_range_name *b = *(struct grtrace_range_name *const *)right;

	return GRTRACE_COMPARE(b->durations.sum_ns, a->durations.sum_ns) ?:
		       strverscmp(a->name, b->name);
}

static int by_gpu_time(const void *left, const void *right)
{
	const struct grtrace_range_name *a = *(struct grtrace_range_name *const *)left;
	const struct grtrace_range_name *b = *(struct grtrace_range_name *const *)right;

	return GRTRACE_COMPARE(a->kind, b->kind)	     ?:
		       GRTRACE_COMPARE(b->points, a->points) ?:
		       GRTRACE_COMPARE(b->gpu_ns, a->gpu_ns) ?:
							       by_time(left, right);
}

static int list_names(struct grtrace_ranges *ranges, const struct grtrace_trace *trace)
{
	int err = 0;

	for (struct grtrace_range_name *name = ranges->table; !err && name; name = name->hh.next) {
		grtrace_distribution_finish(&name->durations);
		name->lacks_records = grtrace_quality_lost(&trace->quality);
		name->gpu_bound |= grtrace_bound_of(false, grtrace_trace_lacks_jobs(trace));
		if (!trace->has_jobs)
			name->jobs = name->helper_jobs = name->gpu_ns = GRTRACE_UNKNOWN;
		ranges->lacks_jobs |= name->has_left_out_job;
		ranges->has_helper_jobs |= name->helper_jobs > 0;
		err = grtrace_array_push(ranges->names, ranges->nr_names, name);
	}
	for (struct grtrace_range_name *name = ranges->points; !err && name; name = name->hh.next) {
		name->lacks_records = grtrace_quality_lost(&trace->quality);
		err = grtrace_array_push(ranges->names, ranges->nr_names, name);
	}
	grtrace_array_sort(ranges->names, ranges->nr_names,
			   ranges->of_markers ? by_gpu_time : by_time);
	return err;
}

int grtrace_ranges_make(struct grtrace_ranges *ranges, struct grtrace_session *session)
{
	struct grtrace_range_name unselected = { 0 };
	struct making making = { ranges, session, grtrace_range_items_new(), &unselected };
	int err = making.items ? add_ranges(&making) : -ENOMEM;

	if (!err && ranges->table)
		err = grtrace_job_store_walk(&session->store, add_launch, &making) ?:
			      grtrace_range_items_match(making.items, ranges->of_markers,
							count_launch);
	grtrace_spill_free(making.items);
	return err ?: list_names(ranges, session->trace);
}

void grtrace_ranges_free(struct grtrace_ranges *ranges)
{
	for (struct grtrace_range_name *name = ranges->table; name; name = name->hh.next)
		grtrace_distribution_free(&name->durations);
	for (struct grtrace_range_name *name = ranges->points; name; name = name->hh.next)
		free(name->text);
	GRTRACE_HASH_FREE(ranges->table);
	GRTRACE_HASH_FREE(ranges->points);
	free(ranges->names);
}

/* The lower values are statistics. */
enum { NAME = GRTRACE_NR_STATISTICS, COUNT, JOBS, GPU_TIME, HELPER_JOBS, KIND };

static struct grtrace_cell figure(const void *row, int which)
{
	static const char *const kinds[] = { "range", "counter", "instant" };
	const struct grtrace_range_name *name = *(const struct grtrace_range_name *const *)row;
	enum grtrace_bound lacking = grtrace_bound_of(false, name->lacks_records);
	struct grtrace_cell cell;

	if (name->points && which != NAME && which != COUNT && which != KIND)
		return GRTRACE_NO_CELL;
	switch (which) {
	case NAME:
		return grtrace_cell_long_name(name->text ?: name->name);
	case KIND:
		return grtrace_cell_text(kinds[name->kind]);
	case COUNT:
		return grtrace_cell_bounded(GRTRACE_CELL_COUNT,
					    name->points ?: name->durations.count, lacking);
	case JOBS:
		return grtrace_cell_count(name->jobs);
	case HELPER_JOBS:
		return grtrace_cell_count(name->helper_jobs);
	case GPU_TIME:
		cell = grtrace_cell_bounded(GRTRACE_CELL_DURATION, name->gpu_ns, name->gpu_bound);
		cell.mark = name->helper_jobs > 0 ? "~" : NULL;
		return cell;
	default:
		return grtrace_cell_bounded(
			GRTRACE_CELL_DURATION, grtrace_distribution_get(&name->durations, which),
			which == GRTRACE_SUM || which == GRTRACE_MAX ? lacking : GRTRACE_EXACT);
	}
}

static struct grtrace_cell bounds(const void *row, int unused)
{
	return grtrace_cell_bounds(grtrace_ranges_table(&(struct grtrace_ranges){ 0 }).columns,
				   bounds, row);
}

/* Scripts rely on these columns: add to them, change none. */
static const struct grtrace_column columns[] = {
	{ "name", figure, NAME },
	{ "count", figure, COUNT },
	{ "sum_ns", figure, GRTRACE_SUM },
	{ "mean_ns", figure, GRTRACE_MEAN },
	{ "p50_ns", figure, GRTRACE_P50 },
	{ "p99_ns", figure, GRTRACE_P99 },
	{ "max_ns", figure, GRTRACE_MAX },
	{ "jobs", figure, JOBS },
	{ "gpu_ns", figure, GPU_TIME },
	{ "helper_jobs", figure, HELPER_JOBS },
	{ "bounds", bounds, 0 },
	{ "kind", figure, KIND },
	{ 0 },
};

struct grtrace_table grtrace_ranges_table(const struct grtrace_ranges *ranges)
{
	return GRTRACE_TABLE(columns, ranges->names, ranges->nr_names);
}
