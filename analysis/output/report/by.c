// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/by.h"

#include <inttypes.h>

#include "analysis/output/idle.h"
#include "analysis/output/report/compute.h"
#include "analysis/output/report/text.h"
#include "analysis/query/columns.h"
#include "analysis/query/ranges/ranges.h"
#include "analysis/query/summary/device_columns.h"
#include "analysis/session/caveats/caveats.h"

const char *const grtrace_by_names[] = { "ring",       "process", "name",   "device",
					 "rank",       "call",	  "marker", "idle",
					 "idle_cause", "thread",  NULL };

/* clang-format off */
static const struct grtrace_heading range_headings[] = {
	{ "count", "COUNT" }, { "sum_ns", "TOTAL" }, { "mean_ns", "MEAN" }, { "p99_ns", "p99" },
	{ "max_ns", "max" }, { "jobs", "JOBS" }, { "gpu_ns", "GPU TIME" }, { "name", "NAME" },
	{ 0 },
};
/* clang-format on */

static const struct grtrace_heading *headings_of(const struct grtrace_summary *summary, int by)
{
	bool only_compute = summary->jobs && summary->compute_jobs == summary->jobs;

	if (by == GRTRACE_BY_RING)
		return only_compute ? grtrace_stream_headings : grtrace_ring_headings;
	if (by == GRTRACE_BY_PROCESS)
		return only_compute ? grtrace_compute_process_headings : grtrace_process_headings;
	return by == GRTRACE_BY_NAME ? grtrace_name_headings : grtrace_device_headings;
}

void grtrace_report_put_by(FILE *out, const struct grtrace_summary *summary,
			   enum grtrace_format format, int by)
{
	if (format == GRTRACE_FORMAT_TEXT) {
		grtrace_report_put_title(out, summary, false);
		fputc('\n', out);
	}
	grtrace_table_put(out, format,
			  by == GRTRACE_BY_DEVICE ? grtrace_devices_table(&summary->devices) :
						    grtrace_groups_table(summary, by, false),
			  headings_of(summary, by));
}

int grtrace_report_write_ranks(FILE *out, struct grtrace_session *session,
			       enum grtrace_format format)
{
	struct grtrace_ranks ranks = { 0 };
	int err = grtrace_ranks_make(&ranks, session);

	grtrace_quality_caveats(&session->trace->quality, grtrace_warn_sentence, NULL);
	if (!err && ranks.nr_communicating < 2)
		grtrace_warn("fewer than two processes run NCCL's or RCCL's kernels; %s",
			     grtrace_selection_is_all(&session->selection) ?
				     "give the profiles of all ranks" :
				     "only the selected jobs count, so select more");
	else if (!err && format == GRTRACE_FORMAT_TEXT)
		grtrace_compute_put_ranks(out, &ranks, true);
	else if (!err && !ranks.count)
		grtrace_warn("%s", grtrace_ranks_obstacle(&ranks));
	if (!err && format != GRTRACE_FORMAT_TEXT)
		grtrace_table_put(out, format, grtrace_ranks_table(&ranks), NULL);
	free(ranks.list);
	return err;
}

int grtrace_report_write_idle(FILE *out, struct grtrace_session *session,
			      enum grtrace_format format, bool by_cause)
{
	struct grtrace_idle idle = { 0 };
	int err = grtrace_idle_make(&idle, session);

	grtrace_session_put_warnings(session, true);
	if (!err && !idle.total_ns)
		grtrace_warn(
			"no idle time was found between the first and the last job of any device");
	if (!err && by_cause && idle.lacks_causes)
		grtrace_warn(
			"there are too many causes to count them all, so small ones are missing; select a part with --from and --to, or sum the pieces of 'grtrace explain --table idle'");
	if (!err && by_cause)
		grtrace_table_put(out, format, grtrace_idle_causes_table(&idle),
				  grtrace_idle_cause_headings);
	else if (!err)
		grtrace_table_put(out, format, grtrace_idle_reasons_table(&idle),
				  grtrace_idle_reason_headings);
	grtrace_idle_free(&idle);
	return err;
}

static void warn_of_ranges(const struct grtrace_ranges *ranges, struct grtrace_session *session)
{
	const char *noun = ranges->of_markers ? "marker" : "call";

	grtrace_session_put_warnings(session, true);
	if (ranges->unended)
		grtrace_warn("%ss with no known end are left out: %" PRId64, noun, ranges->unended);
	if (ranges->unplaced_jobs)
		grtrace_warn("jobs whose launch was not recorded count in no %s: %" PRId64, noun,
			     ranges->unplaced_jobs);
	if (ranges->lacks_jobs &&
	    (grtrace_selection_has_kind(&session->selection, GRTRACE_TERM_RING) ||
	     grtrace_selection_has_kind(&session->selection, GRTRACE_TERM_DEVICE)))
		grtrace_warn(
			"--ring and --device select only among the jobs, so they change only the number of jobs and the GPU time of each %s",
			noun);
	if (ranges->nr_names || ranges->unended)
		return;
	if (!grtrace_selection_is_all(&session->selection))
		grtrace_warn("no %s is selected; leave out the selection to see which there are",
			     noun);
	else if (ranges->of_markers)
		grtrace_warn(
			"no markers; mark ranges with torch.profiler.record_function(), NVTX or ROCTx, or write B|PID|NAME and E to trace_marker");
	else
		grtrace_warn(
			"no runtime calls; record with 'gpu-ftrace --kernels -- PROGRAM', or give a profile or a ROCm log that has them");
}

int grtrace_report_write_ranges(FILE *out, struct grtrace_session *session,
				enum grtrace_format format, bool of_markers)
{
	struct grtrace_ranges ranges = { .of_markers = of_markers };
	int err = grtrace_ranges_make(&ranges, session);

	if (!err) {
		warn_of_ranges(&ranges, session);
		grtrace_table_put(out, format, grtrace_ranges_table(&ranges), range_headings);
	}
	if (!err && ranges.has_helper_jobs && format == GRTRACE_FORMAT_TEXT)
		fputs("  ~ includes jobs that another thread launched meanwhile, as in PyTorch's backward pass.\n",
		      out);
	if (!err && ranges.points && format == GRTRACE_FORMAT_TEXT)
		fputs("  Rows with only a count are counters and instants. # stands for a number that varies.\n",
		      out);
	grtrace_ranges_free(&ranges);
	return err;
}
