// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/cross_check.h"

#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/table.h"
#include "common/macros.h"
#include "common/names.h"

#define MOST_RINGS 24
#define BUG "please report it, with these lines"
#define MORE_WORK \
	"run a GPU program meanwhile, or give one after --. Linux cannot see work on user-mode queues (ROCm, CUDA)"

static const char *const verdicts[GRTRACE_NR_OUTCOMES] = {
	[GRTRACE_AGREED] = "PASS: both sides saw the same jobs, at the same times",
	[GRTRACE_JOBS_DIFFER] = "FAIL: there are jobs that only one side saw; " BUG,
	[GRTRACE_TIMES_DIFFER] = "FAIL: the two sides' times differ; " BUG,
	[GRTRACE_NO_NATIVE] =
		"INCONCLUSIVE: grtrace's own events were not recorded; 'grtrace doctor' says why its modules do not load",
	[GRTRACE_NO_STOCK] =
		"INCONCLUSIVE: no stock event tells of any job, so there is nothing to compare with; load the GPU's driver before the test",
	[GRTRACE_NO_KEYS] =
		"INCONCLUSIVE: the stock events do not name their jobs' fences; record dma_fence_signaled too",
	[GRTRACE_OTHER_CLOCK] =
		"INCONCLUSIVE: the trace's clock counts no nanoseconds; record with -C mono",
	[GRTRACE_THINNED] =
		"INCONCLUSIVE: settings or a filter left out jobs or their steps; 'grtrace status' shows the settings, and 'grtrace config --reset' clears them",
	[GRTRACE_EVENTS_LOST] =
		"INCONCLUSIVE: events were lost, so either side may lack jobs; use a larger --buffer, or a TMPDIR with more room",
	[GRTRACE_NO_WORK] = "INCONCLUSIVE: neither side saw any GPU work; " MORE_WORK,
	[GRTRACE_FEW_JOBS] = "INCONCLUSIVE: too few jobs completed to judge by; " MORE_WORK,
};

static const char *const step_names[GRTRACE_NR_STEPS] = { "submit", "commit", "start", "end",
							  "complete" };

static struct grtrace_cell seen_by(const void *row, int side)
{
	const struct grtrace_cross_check_tally *tally = row;

	return grtrace_cell_count(tally->both + tally->only[side]);
}

static struct grtrace_cell times(const void *row, int unused)
{
	const struct grtrace_cross_check_tally *tally = row;

	if (!tally->both)
		return GRTRACE_NO_CELL;
	return grtrace_cell_text(grtrace_cross_check_times_differ(tally) ? "differ" : "agree");
}

#define TALLY(name, how, member) GRTRACE_MEMBER(name, how, struct grtrace_cross_check_tally, member)

static void put_rings(FILE *out, const struct grtrace_cross_check *check)
{
	static const struct grtrace_column columns[] = {
		TALLY("device", TEXT, ring.device),
		TALLY("ring", TEXT, ring.name),
		{ "native", seen_by, GRTRACE_NATIVE },
		{ "stock", seen_by, GRTRACE_STOCK },
		TALLY("both", COUNT, both),
		TALLY("only_native", COUNT, only[GRTRACE_NATIVE]),
		TALLY("only_stock", COUNT, only[GRTRACE_STOCK]),
		{ "times", times, 0 },
		{ 0 },
	};
	static const struct grtrace_heading headings[] = {
		{ "device", "DEVICE" },
		{ "ring", "RING" },
		{ "native", "NATIVE" },
		{ "stock", "STOCK" },
		{ "both", "BOTH" },
		{ "only_native", "ONLY NATIVE" },
		{ "only_stock", "ONLY STOCK" },
		{ "times", "TIMES" },
		{ 0 },
	};
	const struct grtrace_table table = { columns, check->rings, sizeof(*check->rings),
					     MIN(check->nr_rings, MOST_RINGS) };

	grtrace_table_put_section(out, "Completed jobs", table, headings);
	if (check->nr_rings > MOST_RINGS)
		fprintf(out, "and %zu more rings\n", check->nr_rings - MOST_RINGS);
}

static void put_steps(FILE *out, const struct grtrace_cross_check *check)
{
	static const enum grtrace_statistic shown[] = { GRTRACE_P50, GRTRACE_P99, GRTRACE_MAX };
	const struct grtrace_cross_check_tally *all = &check->all;

	fprintf(out, "\nTime differences (APART: by over %s, or with no native time)\n",
		grtrace_duration_label(GRTRACE_CROSS_CHECK_NS).text);
	fputs("STEP         JOBS    APART      P50      P99      MAX\n", out);
	for (int step = 0; step < GRTRACE_NR_STEPS; step++) {
		fprintf(out, "%-8s %8" PRId64 " %8" PRId64, step_names[step], all->compared[step],
			all->apart[step]);
		for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
			fprintf(out, " %8s",
				grtrace_duration_label(grtrace_distribution_get(
							       &check->differences[step], shown[i]))
					.text);
		fputs(step == GRTRACE_START ? "  inferred, and not judged\n" : "\n", out);
	}
}

static void put_unmatched(FILE *out, const struct grtrace_cross_check *check,
			  enum grtrace_cross_check_side side)
{
	const struct grtrace_job *job = check->first_unmatched[side];

	fprintf(out, "%-13s%" PRId64,
		side == GRTRACE_NATIVE ? "only native:" : "only stock:", check->all.only[side]);
	if (job)
		fprintf(out, "; the first is %" PRIu64 ":%" PRIu64 ", submitted after %s", job->ctx,
			job->seqno,
			grtrace_duration_label(job->at_ns[GRTRACE_SUBMIT] + job->clock_offset_ns -
					       check->span.from_ns)
				.text);
	fputc('\n', out);
}

/* The settings themselves may hold pids and user ids. */
static void put_quality(FILE *out, const struct grtrace_cross_check *check)
{
	const struct grtrace_quality *quality = &check->sides[GRTRACE_NATIVE].trace.quality;
	char ways[GRTRACE_WAYS_MAX];
	bool any = false;

	fprintf(out, "events:      %" PRId64 " native, %" PRId64 " stock, %s%" PRId64 " lost",
		quality->events, check->stock_events, quality->lost_uncounted ? "over " : "",
		quality->lost_events);
	if (quality->damaged_events)
		fprintf(out, ", %" PRId64 " damaged", quality->damaged_events);
	fputs(quality->cut_short ? "; the recording is cut short\n" : "\n", out);
	for (int kind = 0; kind < GRTRACE_NR_ERRORS; kind++) {
		if (!quality->errors[kind])
			continue;
		fprintf(out, "%s%" PRId64 " %s",
			any ? ", " : "errors:      ", quality->errors[kind],
			grtrace_error_names[kind]);
		any = true;
	}
	if (any)
		fputc('\n', out);
	if (quality->thinning.ways)
		fprintf(out, "thinned by:  %s\n",
			grtrace_thinning_name_ways(quality->thinning.ways, ways));
}

void grtrace_cross_check_put_text(FILE *out, const struct grtrace_cross_check *check)
{
	put_rings(out, check);
	if (check->all.both)
		put_steps(out, check);
	fprintf(out, "\nboth saw:    %" PRId64 "\n", check->all.both);
	put_unmatched(out, check, GRTRACE_NATIVE);
	put_unmatched(out, check, GRTRACE_STOCK);
	fprintf(out, "left out:    %" PRId64 " that the recording's beginning or end cut",
		check->at_edges);
	if (check->keyless)
		fprintf(out, ", %" PRId64 " stock ones with no fence", check->keyless);
	fputc('\n', out);
	put_quality(out, check);
	fprintf(out, "verdict:     %s\n", verdicts[check->outcome]);
}
