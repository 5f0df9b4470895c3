// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/report/charts.h"
#include "analysis/query/columns.h"
#include "common/text.h"
#include "common/units.h"

static const char bar[] = "##################################################";

struct bin_row {
	const struct grtrace_group *group;
	enum grtrace_duration which;
	int bin;
	int64_t jobs;
};

struct histogram {
	int64_t counts[GRTRACE_NR_BINS];
	int first;
	int last;
	int64_t tallest;
};

static void make(struct histogram *histogram, const struct grtrace_distribution *dist)
{
	*histogram = (struct histogram){ .first = GRTRACE_NR_BINS, .last = -1 };
	grtrace_distribution_bins(dist, histogram->counts);
	for (int bin = 0; bin < GRTRACE_NR_BINS; bin++) {
		if (!histogram->counts[bin])
			continue;
		histogram->first = MIN(histogram->first, bin);
		histogram->last = bin;
		histogram->tallest = MAX(histogram->tallest, histogram->counts[bin]);
	}
}

static void put_name(FILE *out, const struct grtrace_group *group)
{
	const struct grtrace_job *job = &group->sample;

	if (group->scope == GRTRACE_BY_PROCESS) {
		grtrace_text_printf(out, "of %s", *job->comm ? job->comm : "an unknown process");
		if (job->pid != GRTRACE_UNKNOWN)
			fprintf(out, " (pid %d)", job->pid);
		return;
	}
	grtrace_text_printf(out, "on %s",
			    job->ring && *job->ring->name ? job->ring->name : "an unknown ring");
	if (job->ring && *job->ring->device)
		grtrace_text_printf(out, " of %s", grtrace_ring_device_label(job->ring));
}

static void draw(FILE *out, const struct grtrace_group *group, enum grtrace_duration which)
{
	int64_t jobs = group->durations[which].values.count;
	struct histogram histogram;

	make(&histogram, &group->durations[which].values);
	fprintf(out, "\nJobs by %s ", grtrace_duration_names[which]);
	put_name(out, group);
	if (group->durations[which].nr_bounds)
		fprintf(out, "; for %" PRId64 " of the %" PRId64 " jobs it is only a bound",
			group->durations[which].nr_bounds, jobs);
	fputc('\n', out);
	for (int bin = histogram.first; bin <= histogram.last; bin++) {
		int64_t count = histogram.counts[bin];
		/* Rounded up, so that a single slow job shows. */
		int width = (int)howmany(count * (int64_t)(sizeof(bar) - 1), histogram.tallest);

		fprintf(out, "%7s - %-6s  %*" PRId64 "  %5.1f%%%s%.*s\n",
			grtrace_duration_label(grtrace_bin_from_ns(bin)).text,
			grtrace_duration_label(grtrace_bin_from_ns(bin + 1)).text,
			snprintf(NULL, 0, "%" PRId64, histogram.tallest), count,
			100 * (double)count / (double)jobs, count ? "  " : "", width, bar);
	}
}

/* Whether @most others have more jobs, or as many and an earlier place. */
static bool is_outnumbered(struct grtrace_group *const *groups, size_t count, size_t index,
			   enum grtrace_duration which, size_t most)
{
	int64_t jobs = groups[index]->durations[which].values.count;
	size_t ahead = 0;

	for (size_t i = 0; most < count && ahead < most && i < count; i++)
		ahead += groups[i]->durations[which].values.count + (i < index) > jobs;
	return ahead >= most;
}

void grtrace_histograms_draw(FILE *out, const struct grtrace_summary *summary,
			     enum grtrace_scope scope, enum grtrace_duration which, size_t most)
{
	struct grtrace_group *const *groups = summary->groups[scope];
	size_t left_out = 0;

	for (size_t i = 0; i < summary->nr_groups[scope]; i++) {
		if (!groups[i]->durations[which].values.count)
			continue;
		if (is_outnumbered(groups, summary->nr_groups[scope], i, which, most))
			left_out++;
		else
			draw(out, groups[i], which);
	}
	if (left_out)
		fprintf(out,
			"Only the histograms with the most jobs are drawn. To see the other %zu, add --histogram %s.\n",
			left_out, grtrace_duration_names[which]);
}

enum { DURATION, FROM, TO, JOBS, BOUNDS };

static struct grtrace_cell bin_fact(const void *data, int which)
{
	const struct bin_row *row = data;

	if (which == DURATION)
		return grtrace_cell_text(grtrace_duration_names[row->which]);
	if (which == BOUNDS)
		return grtrace_cell_unsigned(row->group->durations[row->which].nr_bounds);
	if (which == JOBS)
		return grtrace_cell_count(row->jobs);
	return grtrace_cell_duration(grtrace_bin_from_ns(row->bin + (which == TO)));
}

const struct grtrace_column grtrace_histogram_columns[] = {
	GRTRACE_GROUP_NAME_COLUMNS,
	{ "duration", bin_fact, DURATION },
	{ "from_ns", bin_fact, FROM },
	{ "to_ns", bin_fact, TO },
	{ "jobs", bin_fact, JOBS },
	{ "bounded_jobs", bin_fact, BOUNDS },
	{ 0 },
};

void grtrace_histograms_put(struct grtrace_rows *rows, const struct grtrace_summary *summary,
			    enum grtrace_duration which)
{
	for (int scope = 0; scope <= GRTRACE_BY_PROCESS; scope++) {
		for (size_t i = 0; i < summary->nr_groups[scope]; i++) {
			struct bin_row row = { .group = summary->groups[scope][i], .which = which };
			struct histogram histogram;

			make(&histogram, &row.group->durations[which].values);
			for (row.bin = histogram.first; row.bin <= histogram.last; row.bin++) {
				row.jobs = histogram.counts[row.bin];
				grtrace_rows_put(rows, &row);
			}
		}
	}
}
