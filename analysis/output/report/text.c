// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/text.h"

#include <inttypes.h>

#include "analysis/output/recording.h"
#include "analysis/output/report/charts.h"
#include "analysis/output/report/hangs.h"
#include "analysis/query/columns.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/session/caveats/caveats.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/text.h"

#define MOST_HISTOGRAMS 4
#define MOST_PROCESSES 40
#define SENTENCE_MAX 1024

const struct grtrace_heading grtrace_ring_headings[] = {
	{ "device", "DEVICE" },
	{ "ring", "RING" },
	{ "engine", "ENGINE" },
	{ "jobs", "JOBS" },
	{ "failed", "FAILED" },
	{ "utilisation_pct", "BUSY" },
	{ "t_exec_p50_ns", "EXEC p50" },
	{ "t_exec_p99_ns", "p99" },
	{ "t_exec_max_ns", "max" },
	{ "latency_p50_ns", "LATENCY p50" },
	{ "latency_p99_ns", "p99" },
	{ "latency_max_ns", "max" },
	{ 0 },
};

const struct grtrace_heading grtrace_process_headings[] = {
	{ "pid", "PID" },
	{ "comm", "COMM" },
	{ "jobs", "JOBS" },
	{ "failed", "FAILED" },
	{ "t_exec_sum_ns", "GPU TIME" },
	{ "t_exec_p50_ns", "EXEC p50" },
	{ "t_exec_p99_ns", "p99" },
	{ "latency_p50_ns", "LATENCY p50" },
	{ "latency_p99_ns", "p99" },
	{ "latency_max_ns", "max" },
	{ 0 },
};

static const struct grtrace_heading mean_headings[] = {
	{ "pid", "PID" },
	{ "comm", "COMM" },
	{ "latency_mean_ns", "LATENCY" },
	{ "t_sched_mean_ns", "SCHED" },
	{ "t_gpu_wait_mean_ns", "(ON FENCES)" },
	{ "t_queue_mean_ns", "QUEUE" },
	{ "t_exec_mean_ns", "EXEC" },
	{ "t_complete_mean_ns", "COMPLETE" },
	{ 0 },
};

static const struct grtrace_heading depth_headings[] = {
	{ "device", "DEVICE" },
	{ "ring", "RING" },
	{ "depth_mean", "MEAN" },
	{ "depth_max", "MAX" },
	{ "on_ring_mean", "MEAN ON THE RING" },
	{ 0 },
};

/* clang-format off */
#define LATENCY_HEADINGS			\
	{ "jobs", "JOBS" },			\
	{ "latency_mean_ns", "MEAN" },		\
	{ "latency_p50_ns", "p50" },		\
	{ "latency_p90_ns", "p90" },		\
	{ "latency_p99_ns", "p99" },		\
	{ "latency_max_ns", "max" }

static const struct grtrace_heading latency_headings[][9] = {
	{ { "device", "DEVICE" }, { "ring", "RING" }, LATENCY_HEADINGS },
	{ { "pid", "PID" }, { "comm", "COMM" }, LATENCY_HEADINGS },
};
/* clang-format on */

const struct grtrace_heading grtrace_job_headings[] = {
	{ "submit_ns", "SUBMITTED" },
	{ "device", "DEVICE" },
	{ "ring", "RING" },
	{ "ctx", "CTX" },
	{ "seqno", "SEQNO" },
	{ "pid", "PID" },
	{ "comm", "COMM" },
	{ "latency_ns", "LATENCY" },
	{ "t_sched_ns", "SCHED" },
	{ "t_gpu_wait_ns", "(ON FENCES)" },
	{ "t_queue_ns", "QUEUE" },
	{ "t_exec_ns", "EXEC" },
	{ "status", "STATUS" },
	{ "state", "STATE" },
	{ 0 },
};

static void put_errors(FILE *out, const struct grtrace_summary *summary)
{
	const struct grtrace_quality *quality = &summary->trace->quality;
	const char *title = grtrace_selection_is_all(summary->selection) ?
				    "\nErrors: " :
				    "\nErrors in the entire trace: ";
	bool any = false;

	for (int kind = 0; kind < GRTRACE_NR_ERRORS; kind++) {
		if (!quality->errors[kind] || !GRTRACE_ERROR_IS_GPUS(kind))
			continue;
		fprintf(out, "%s%" PRId64 " %s", any ? ", " : title, quality->errors[kind],
			grtrace_error_names[kind]);
		any = true;
	}
	if (any)
		fputc('\n', out);
}

static void put_text_caveat(void *out, const char *sentence)
{
	grtrace_text_printf(out, "  Warning: %s.\n", sentence);
}

static void put_bounds(FILE *out, const struct grtrace_summary *summary)
{
	bool only_compute = summary->compute_jobs == summary->jobs;
	const struct {
		int64_t jobs;
		const char *what, *effect;
	} reasons[] = {
		{ only_compute ? summary->shared : 0,
		  "Jobs that overlapped another process's GPU kernels",
		  "Their times may include its turns on the GPU" },
		{ only_compute ? 0 : summary->shared, "Jobs that shared an engine with other work",
		  "Their t_exec includes the turns of others; 'grtrace explain' names them" },
		{ summary->batched, "Jobs that ended in or just after a batch",
		  "One interrupt reported several ends, so the trace cannot divide the time between those jobs" },
		{ summary->with_run_job, "Jobs whose execution may include time in the driver",
		  "They may have ended before the driver's run_job() returned, so their t_exec is an upper bound" },
		{ summary->missed_ends, "Jobs that were not seen to end",
		  "Their latency and queue depth are upper bounds, as is the t_exec of the job behind each" },
	};
	bool any = false;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (reasons[i].jobs)
			fprintf(out, "  %s: %" PRId64 ". %s.\n", reasons[i].what, reasons[i].jobs,
				reasons[i].effect);
		any |= reasons[i].jobs;
	}
	if (any)
		fputs("  <= marks an upper bound, >= a lower bound, and <> a figure that may be too high or too low.\n",
		      out);
}

/* It says nothing if events are known to be missing, as a warning then does. */
static const char *completeness_of(const struct grtrace_quality *quality)
{
	if (grtrace_quality_lost(quality) || quality->cut_short || quality->filtered ||
	    grtrace_quality_undecoded(quality) || quality->stock.ragged)
		return "";
	if (quality->unmarked)
		return " The file reports no lost events.\n"
		       "  It is not grtrace's own recording, so it may have a filter that leaves no sign in the events.";
	return " No events were lost.";
}

static void put_states(FILE *out, const struct grtrace_summary *summary)
{
	const int64_t *states = summary->states;

	if (!summary->jobs || summary->compute_jobs < summary->jobs)
		fprintf(out,
			"  Jobs: %" PRId64 " complete, %" PRId64 " partial, %" PRId64
			" unfinished.%s\n",
			states[GRTRACE_STATE_COMPLETE], states[GRTRACE_STATE_PARTIAL],
			states[GRTRACE_STATE_UNFINISHED],
			completeness_of(&summary->trace->quality));
	else if (states[GRTRACE_STATE_PARTIAL])
		fprintf(out,
			"  Jobs with no launch call, and so with no QUEUE time: %" PRId64 ".\n",
			states[GRTRACE_STATE_PARTIAL]);
	else
		fputs("  Every job has its launch call.\n", out);
}

void grtrace_report_put_quality(FILE *out, const struct grtrace_summary *summary, bool latency_only)
{
	const struct grtrace_quality *quality = &summary->trace->quality;

	put_errors(out, summary);
	fputs("\nData quality\n", out);
	put_states(out, summary);
	if (summary->inferred_starts)
		fprintf(out,
			"  Jobs whose start is inferred (~) from the end of the job ahead on the ring: %" PRId64
			".\n",
			summary->inferred_starts);
	if (summary->executing && !latency_only)
		fprintf(out,
			"  Jobs that started but have no end in the trace, which BUSY leaves out: %" PRId64
			".\n",
			summary->executing);
	put_bounds(out, summary);
	if (!latency_only && !summary->compute_jobs &&
	    (quality->kfd_events || !quality->shows_user_queues))
		fputs("  BUSY excludes work on user-mode queues (ROCm, CUDA), which Linux cannot see.\n",
		      out);
	grtrace_quality_caveats(quality, put_text_caveat, out);
}

static void put_note(void *out, const char *sentence)
{
	fprintf(out, "  Note: %s.\n", sentence);
}

void grtrace_report_put_title(FILE *out, const struct grtrace_summary *summary, bool after_findings)
{
	char words[SENTENCE_MAX];

	if (grtrace_hangs_put_text(out, &summary->hangs, after_findings))
		fputc('\n', out);
	if (summary->jobs)
		fprintf(out, "%" PRId64 " GPU job%s", summary->jobs, grtrace_plural(summary->jobs));
	else
		fputs("No GPU jobs", out);
	if (summary->jobs && summary->span_ns != GRTRACE_UNKNOWN)
		fprintf(out, " in %s", grtrace_duration_label(summary->span_ns).text);
	if (*grtrace_selection_describe(summary->selection, words, sizeof(words)))
		grtrace_text_printf(out, ", selected from %" PRId64 " by %s", summary->all_jobs,
				    words);
	fputc('\n', out);
	grtrace_flight_put_heading(out, &summary->trace->quality);
	grtrace_thinning_put_heading(out, &summary->trace->quality.thinning);
	if (summary->trace->quality.filtered)
		fputs("FILTERED: the recording lacks jobs, or some of their steps; see the warnings.\n",
		      out);
	if (summary->families.nr_folded)
		fprintf(out,
			"%zu numbered rings are shown together, as NAME*; --ring 'NAME*' shows each.\n",
			summary->families.nr_folded);
}

static void put_text_rings(FILE *out, const struct grtrace_summary *summary)
{
	struct grtrace_table rings = grtrace_groups_table(summary, GRTRACE_BY_RING, false);

	grtrace_table_put_section(out, "Rings", rings, grtrace_ring_headings);
	if (summary->jobs && grtrace_selection_is_timed(summary->selection) &&
	    summary->span_ns != GRTRACE_UNKNOWN)
		fprintf(out,
			"  Note: BUSY is of the %s selected. Jobs that reach into it keep their full durations.\n",
			grtrace_duration_label(summary->span_ns).text);
	grtrace_busy_caveats(summary, put_note, out);
	grtrace_activity_draw(out, summary);
	if (!(summary->thinning & GRTRACE_THIN_SUMS))
		grtrace_table_put_section(out, "Queue depth: jobs submitted and not yet ended",
					  rings, depth_headings);
}

void grtrace_report_put_tables(FILE *out, const struct grtrace_summary *summary, bool latency_only)
{
	struct grtrace_table processes = grtrace_groups_table(summary, GRTRACE_BY_PROCESS, false);
	const struct grtrace_job *slowest[GRTRACE_NR_SLOWEST];

	if (latency_only) {
		grtrace_table_put_section(out, "Latency by ring",
					  grtrace_groups_table(summary, GRTRACE_BY_RING, true),
					  latency_headings[GRTRACE_BY_RING]);
		grtrace_table_put_first(out, "Latency by process", processes,
					latency_headings[GRTRACE_BY_PROCESS], MOST_PROCESSES);
	} else {
		put_text_rings(out, summary);
		grtrace_table_put_first(out, "Processes", processes, grtrace_process_headings,
					MOST_PROCESSES);
	}
	if (!(summary->thinning & GRTRACE_THIN_SPREAD))
		grtrace_table_put_first(out, "Where a job's time went, on average", processes,
					mean_headings, MOST_PROCESSES);
	grtrace_histograms_draw(out, summary, GRTRACE_BY_RING, GRTRACE_LATENCY, MOST_HISTOGRAMS);
	grtrace_table_put_section(out, "Slowest jobs", grtrace_slowest_table(summary, slowest),
				  grtrace_job_headings);
}
