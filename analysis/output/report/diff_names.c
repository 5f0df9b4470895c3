// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/diff_names.h"

#include "analysis/output/table.h"
#include "analysis/query/summary/change_columns.h"
#include "common/array.h"
#include "common/macros.h"

/* For each table. Rows that exceed a limit are all shown. */
#define MOST_ROWS 15

enum part { DECISIVE, CHANGED, ONE_SIDED, OTHER };

static bool is_exec(const struct grtrace_change *change, enum grtrace_statistic statistic)
{
	return change->metric.kind == GRTRACE_METRIC_DURATION &&
	       change->metric.duration == GRTRACE_T_EXEC && change->metric.statistic == statistic;
}

static bool is_in(const struct grtrace_change *change, enum part part)
{
	if (change->group->scope != GRTRACE_BY_NAME)
		return false;
	if (part == DECISIVE)
		return change->verdict == GRTRACE_VERDICT_EXCEEDED ||
		       (change->verdict == GRTRACE_VERDICT_UNDECIDED && change->doubt);
	if (change->trend == GRTRACE_TREND_GONE || change->trend == GRTRACE_TREND_NEW)
		return part == ONE_SIDED && is_exec(change, GRTRACE_SUM);
	if (!is_exec(change, GRTRACE_P50))
		return false;
	if (change->trend == GRTRACE_TREND_SAME || change->trend == GRTRACE_TREND_NOISE ||
	    change->values[GRTRACE_OLD] == change->values[GRTRACE_NEW])
		return part == OTHER;
	return part == CHANGED;
}

/* About how much GPU time the change gains or loses in all. */
static double weight_of(const struct grtrace_change *change)
{
	double step = (double)llabs(change->values[GRTRACE_NEW] - change->values[GRTRACE_OLD]);

	if (is_exec(change, GRTRACE_SUM))
		return step;
	return step * (double)MAX(change->jobs[GRTRACE_OLD], change->jobs[GRTRACE_NEW]);
}

static int by_weight(const void *left, const void *right)
{
	const struct grtrace_change *a = left, *b = right;

	return GRTRACE_COMPARE(a->verdict != GRTRACE_VERDICT_EXCEEDED, b->verdict != GRTRACE_VERDICT_EXCEEDED) ?:
		       GRTRACE_COMPARE(weight_of(b), weight_of(a)) ?:
		       grtrace_group_compare(a->group, b->group);
}

static void put_part(FILE *out, const struct grtrace_comparison *comparison, enum part part,
		     const char *title)
{
	/* clang-format off */
	static const struct grtrace_heading headings[][9] = {
		[DECISIVE] = { { "metric", "FIGURE" }, { "old", "OLD" }, { "new", "NEW" },
			{ "change_pct", "CHANGE" }, { "trend", "TREND" }, { "limit", "LIMIT" },
			{ "verdict", "VERDICT" }, { "name", "NAME" } },
		[CHANGED] = { { "old_jobs", "OLD JOBS" }, { "new_jobs", "NEW JOBS" }, { "old", "OLD" },
			{ "new", "NEW" }, { "change_pct", "CHANGE" }, { "trend", "TREND" },
			{ "name", "NAME" } },
		[ONE_SIDED] = { { "old_jobs", "OLD JOBS" }, { "new_jobs", "NEW JOBS" },
			{ "old", "OLD" }, { "new", "NEW" }, { "trend", "TREND" }, { "name", "NAME" } },
	};
	/* clang-format on */
	struct grtrace_change *rows = NULL;
	size_t count = 0, shown = 0;

	for (const struct grtrace_change *change = comparison->changes;
	     change < comparison->changes + comparison->nr_group_changes; change++) {
		/* Two limits on one figure give it two rows, which differ only in their verdicts. */
		bool is_repeat = part != DECISIVE && count &&
				 rows[count - 1].group == change->group;

		if (!is_repeat && is_in(change, part) && grtrace_array_push(rows, count, *change))
			break;
	}
	if (part == OTHER && count) {
		fprintf(out,
			"\nGPU kernels whose median execution time is unchanged, or within noise: %zu\n",
			count);
	} else if (count) {
		grtrace_array_sort(rows, count, by_weight);
		while (shown < count &&
		       (shown < MOST_ROWS ||
			(part == DECISIVE && rows[shown].verdict == GRTRACE_VERDICT_EXCEEDED)))
			shown++;
		grtrace_table_put_section(out, title, grtrace_changes_table(rows, shown),
					  headings[part]);
		if (shown < count)
			fprintf(out, "  and %zu more (all: --format csv)\n", count - shown);
	}
	free(rows);
}

void grtrace_diff_put_names(FILE *out, const struct grtrace_comparison *comparison)
{
	if (!comparison->nr_group_changes)
		return;
	put_part(out, comparison, DECISIVE, "GPU kernels that are not within a limit");
	put_part(out, comparison, CHANGED,
		 "Median execution time of each GPU kernel, largest effect first");
	put_part(out, comparison, ONE_SIDED,
		 "GPU kernels in only one trace, with their total execution time");
	put_part(out, comparison, OTHER, NULL);
}
