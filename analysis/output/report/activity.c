// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "analysis/output/report/charts.h"
#include "analysis/query/columns.h"
#include "common/units.h"

struct slice_row {
	const struct grtrace_group *group;
	int slice;
};

struct picture_row {
	const struct grtrace_group *group;
	char text[GRTRACE_NR_SLICES + 1];
};

static int64_t busy_ns(const struct grtrace_group *group, int slice)
{
	if (group->occupancy.busy_ns == GRTRACE_UNKNOWN ||
	    !group->summary->slicing.slices[slice].span_ns)
		return GRTRACE_UNKNOWN;
	return group->occupancy.activity[slice].busy_ns;
}

static const char *meaning_of_blank(const struct grtrace_summary *summary)
{
	if (summary->jobs_missing || summary->ragged || summary->selection->nr_terms)
		return "no job seen";
	return summary->executing || summary->missed_ends ? "idle, or in a job with no end" :
							    "idle";
}

static void paint(struct picture_row *row, const struct grtrace_group *group)
{
	const struct grtrace_slicing *slicing = &group->summary->slicing;

	*row = (struct picture_row){ .group = group };
	for (int i = 0; group->occupancy.busy_ns != GRTRACE_UNKNOWN && i < slicing->nr_slices;
	     i++) {
		int64_t ns = busy_ns(group, i);

		if (ns == GRTRACE_UNKNOWN)
			row->text[i] = '?';
		else if (!ns)
			row->text[i] = '_';
		else
			row->text[i] = ".:+##"[4 * ns / slicing->slices[i].span_ns];
	}
}

static struct grtrace_cell picture(const void *row, int unused)
{
	return grtrace_cell_text(((const struct picture_row *)row)->text);
}

static double seconds(const struct grtrace_summary *summary, int64_t time_ns)
{
	return grtrace_seconds(time_ns + summary->clock_offset_ns);
}

void grtrace_activity_draw(FILE *out, const struct grtrace_summary *summary)
{
	static const struct grtrace_column columns[] = {
		GRTRACE_GROUP_NAME_COLUMNS,
		{ "picture", picture, 0 },
		{ 0 },
	};
	const struct grtrace_time_slice *slices = summary->slicing.slices;
	int count = summary->slicing.nr_slices, len;
	char axis[GRTRACE_NR_SLICES + 1];
	const struct grtrace_heading headings[] = {
		{ "device", "DEVICE" }, { "ring", "RING" }, { "picture", axis }, { 0 }
	};
	struct grtrace_rows rows;
	struct picture_row row;
	bool any = false, gaps = false;

	grtrace_rows_init(&rows, out, GRTRACE_FORMAT_TEXT, columns, headings);
	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_RING]; i++) {
		paint(&row, summary->groups[GRTRACE_BY_RING][i]);
		grtrace_rows_measure(&rows, &row);
		any |= *row.text;
		gaps |= !!strchr(row.text, '?');
	}
	if (!any)
		return;
	len = snprintf(axis, sizeof(axis), "%.6f ", seconds(summary, slices->time.from_ns));
	snprintf(axis + len, sizeof(axis) - len, "%*.6f", MAX(count - len, 0),
		 seconds(summary, slices[count - 1].time.to_ns));
	fprintf(out, "\nActivity%s; each character is %s\n",
		summary->trace->user_queues ? " without KFD's user queues" : "",
		grtrace_duration_label(slices->time.to_ns - slices->time.from_ns).text);
	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_RING]; i++) {
		paint(&row, summary->groups[GRTRACE_BY_RING][i]);
		grtrace_rows_put(&rows, &row);
	}
	fprintf(out, "  _ %s   . under 25%% busy   : under 50%%   + under 75%%   # more%s\n",
		meaning_of_blank(summary), gaps ? "   ? not traced" : "");
}

enum { FROM, TO, SPAN, BUSY, UTILISATION, DEPTH };

static struct grtrace_cell slice_fact(const void *data, int which)
{
	const struct slice_row *row = data;
	const struct grtrace_group *group = row->group;
	const struct grtrace_time_slice *slice = &group->summary->slicing.slices[row->slice];

	switch (which) {
	case FROM:
	case TO:
		return grtrace_cell_time((which == FROM ? slice->time.from_ns : slice->time.to_ns) +
					 group->summary->clock_offset_ns);
	case SPAN:
		return grtrace_cell_duration(slice->span_ns);
	case BUSY:
		return grtrace_cell_bounded(GRTRACE_CELL_DURATION, busy_ns(group, row->slice),
					    group->busy_bound);
	case UTILISATION:
		return grtrace_cell_bounded(GRTRACE_CELL_BASIS_POINTS,
					    grtrace_utilisation(busy_ns(group, row->slice),
								slice->span_ns),
					    group->busy_bound);
	default:
		return grtrace_cell_bounded(
			GRTRACE_CELL_HUNDREDTHS,
			grtrace_group_mean_depth(group,
						 group->occupancy.activity[row->slice].depth_ns,
						 slice->span_ns),
			group->depth_bound);
	}
}

static struct grtrace_cell slice_bounds(const void *row, int unused)
{
	return grtrace_cell_bounds(grtrace_activity_columns, slice_bounds, row);
}

const struct grtrace_column grtrace_activity_columns[] = {
	{ "device", grtrace_group_cell, GRTRACE_FACT_DEVICE },
	{ "ring", grtrace_group_cell, GRTRACE_FACT_RING },
	{ "from_ns", slice_fact, FROM },
	{ "to_ns", slice_fact, TO },
	{ "span_ns", slice_fact, SPAN },
	{ "busy_ns", slice_fact, BUSY },
	{ "utilisation_pct", slice_fact, UTILISATION },
	{ "depth_mean", slice_fact, DEPTH },
	{ "busy_excludes", grtrace_group_cell, GRTRACE_GROUP_EXCLUDES },
	{ "bounds", slice_bounds, 0 },
	{ 0 },
};

void grtrace_activity_put(struct grtrace_rows *rows, const struct grtrace_summary *summary)
{
	for (size_t i = 0; i < summary->nr_groups[GRTRACE_BY_RING]; i++) {
		struct slice_row row = { .group = summary->groups[GRTRACE_BY_RING][i] };

		for (; row.slice < summary->slicing.nr_slices; row.slice++)
			grtrace_rows_put(rows, &row);
	}
}
