// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/report.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/output/queues.h"
#include "analysis/output/report/by.h"
#include "analysis/output/report/charts.h"
#include "analysis/output/report/compute.h"
#include "analysis/output/report/hangs.h"
#include "analysis/output/report/json.h"
#include "analysis/output/report/text.h"
#include "analysis/output/report/threads.h"
#include "analysis/output/shared_gpu.h"
#include "analysis/query/columns.h"
#include "analysis/query/ranges/ranges.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/session/caveats/caveats.h"

const char *grtrace_report_advise(const struct grtrace_session *session, char *buf, size_t size)
{
	const struct grtrace_trace *trace = session->trace;
	struct grtrace_interval ran = GRTRACE_NO_INTERVAL;

	for (size_t i = 0; i < trace->nr_inputs; i++) {
		const struct grtrace_trace_input *input = &trace->inputs[i];
		int64_t by_ns = input->clock_offset_ns - session->selection.origin_ns;

		if (grtrace_interval_is_empty(input->span))
			continue;
		grtrace_interval_widen(&ran, input->span.from_ns + by_ns);
		grtrace_interval_widen(&ran, input->span.to_ns + by_ns);
	}
	snprintf(
		buf, size,
		"jobs ran from %.6f to %.6f, and 'grtrace report' without a selection names their rings and processes%s",
		grtrace_seconds(ran.from_ns), grtrace_seconds(ran.to_ns),
		grtrace_selection_is_timed(&session->selection) && !session->selection.relative ?
			"; with --relative, times count from the first record" :
			"");
	return buf;
}

static void warn_no_jobs(const struct grtrace_session *session)
{
	const struct grtrace_quality *quality = &session->trace->quality;

	if (quality->thinning.ways & GRTRACE_THIN_JOBS)
		grtrace_warn("no GPU jobs; the settings kept none");
	else if (quality->tsg_events)
		grtrace_warn(
			"no GPU jobs; NVIDIA's driver shows none, so see 'grtrace queues', or record with 'gpu-ftrace --kernels'");
	else if (!grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS))
		grtrace_warn(
			"no GPU jobs: the inputs have no GPU kernel and no Linux trace. 'grtrace timeline' and 'grtrace queues' show what they have. If an input is an export, give the trace that it was made from");
	else if (quality->no_modules && !quality->kfd_events)
		grtrace_warn(
			"no GPU jobs or GPU kernels were recorded. For jobs, 'grtrace doctor' must list the driver as traced. For GPU kernels, the program must use HIP or CUDA, and run under 'gpu-ftrace --kernels'");
	else if (quality->kfd_events)
		grtrace_warn(
			"no GPU jobs; Linux cannot see ROCm's work, so see 'grtrace queues', or record with 'gpu-ftrace --kernels'");
	else if (quality->other_events && !quality->events && quality->unmarked)
		grtrace_warn(
			"no GPU jobs: the trace has %" PRId64
			" events, none of them grtrace's; record with 'grtrace record', or with 'modprobe grtrace; trace-cmd record -e grtrace'",
			quality->other_events);
	else
		grtrace_warn("no GPU jobs; " GRTRACE_NO_JOBS_REMEDY);
}

static void warn_none_shown(const struct grtrace_session *session)
{
	char advice[256];

	if (session->trace->has_jobs)
		grtrace_warn("no job is selected; %s",
			     grtrace_report_advise(session, advice, sizeof(advice)));
	else
		warn_no_jobs(session);
}

/* clang-format off */
#define COMPUTE_JOB_HEADINGS(ring)								\
	{ "submit_ns", "SUBMITTED" }, { "start_ns", "STARTED" }, { "device", "DEVICE" },	\
	{ "ring", ring }, { "ctx", "CTX" }, { "seqno", "SEQNO" }, { "pid", "PID" },		\
	{ "comm", "COMM" }, { "latency_ns", "LATENCY" }, { "t_queue_ns", "QUEUE" },		\
	{ "t_exec_ns", "EXEC" }

static const struct grtrace_heading compute_job_headings[] = {
	COMPUTE_JOB_HEADINGS("STREAM"), { "kind", "KIND" }, { "name", "NAME" }, { 0 },
};

static const struct grtrace_heading mixed_job_headings[] = {
	COMPUTE_JOB_HEADINGS("RING"), { "status", "STATUS" }, { "state", "STATE" },
	{ "kind", "KIND" }, { "name", "NAME" }, { 0 },
};
/* clang-format on */

static const struct grtrace_heading *job_headings_of(const struct grtrace_session *session)
{
	if (!session->compute.nr_jobs)
		return grtrace_job_headings;
	return session->trace->nr_rings > session->compute.streams.count ? mixed_job_headings :
									   compute_job_headings;
}

struct listing {
	const struct grtrace_selection *selection;
	struct grtrace_rows rows;
	void (*take)(struct grtrace_rows *rows, const void *row);
};

static int list_job(void *data, const struct grtrace_job *job)
{
	struct listing *listing = data;
	struct grtrace_job shown = *job;
	const struct grtrace_job *row = &shown;

	shown.clock_offset_ns -= listing->selection->origin_ns;
	if (grtrace_selection_has(listing->selection, job))
		listing->take(&listing->rows, &row);
	return 0;
}

static int write_jobs(FILE *out, struct grtrace_session *session, enum grtrace_format format)
{
	struct listing listing = { .selection = &session->selection, .take = grtrace_rows_measure };
	int err = 0;

	grtrace_quality_caveats(&session->trace->quality, grtrace_warn_sentence, NULL);
	grtrace_rows_init(&listing.rows, out, format, grtrace_jobs_table(NULL, 0).columns,
			  job_headings_of(session));
	if (format == GRTRACE_FORMAT_TEXT)
		err = grtrace_job_store_walk(&session->store, list_job, &listing);
	listing.take = grtrace_rows_put;
	err = err ? err : grtrace_job_store_walk(&session->store, list_job, &listing);
	if (err)
		return err;
	grtrace_rows_end(&listing.rows);
	if (!listing.rows.nr_put)
		warn_none_shown(session);
	return 0;
}

/* A chart as CSV or JSON, or the rings and the processes as CSV. */
static void put_rows(FILE *out, const struct grtrace_summary *summary,
		     const struct grtrace_report_options *options)
{
	bool latency_only = options->view == GRTRACE_VIEW_LATENCY;
	struct grtrace_rows rows;

	if (options->view == GRTRACE_VIEW_HISTOGRAM) {
		grtrace_rows_init(&rows, out, options->format, grtrace_histogram_columns, NULL);
		grtrace_histograms_put(&rows, summary, options->duration);
	} else if (options->view == GRTRACE_VIEW_ACTIVITY) {
		grtrace_rows_init(&rows, out, options->format, grtrace_activity_columns, NULL);
		grtrace_activity_put(&rows, summary);
	} else {
		struct grtrace_table rings =
			grtrace_groups_table(summary, GRTRACE_BY_RING, latency_only);

		grtrace_rows_init(&rows, out, options->format, rings.columns, NULL);
		grtrace_rows_put_table(&rows, rings);
		grtrace_rows_put_table(&rows, grtrace_groups_table(summary, GRTRACE_BY_PROCESS,
								   latency_only));
	}
	grtrace_rows_end(&rows);
}

static void draw_chart(FILE *out, const struct grtrace_summary *summary,
		       const struct grtrace_report_options *options)
{
	grtrace_report_put_title(out, summary, false);
	if (options->view == GRTRACE_VIEW_ACTIVITY) {
		grtrace_activity_draw(out, summary);
		return;
	}
	for (int scope = 0; scope <= GRTRACE_BY_PROCESS; scope++)
		grtrace_histograms_draw(out, summary, scope, options->duration, SIZE_MAX);
}

/* Programs get every ring, as do people who ask for rings. */
static int summarise(struct grtrace_summary *summary, struct grtrace_session *session,
		     unsigned int options, bool for_people)
{
	int err = grtrace_summary_make(summary, &session->store, &session->selection, options);

	return err || !for_people ? err : grtrace_summary_fold(summary, &session->store);
}

static int put_kernel_jobs(FILE *out, struct grtrace_session *session)
{
	struct grtrace_summary summary;
	int err = summarise(&summary, session, GRTRACE_SUMMARY_NO_COMPUTE_JOBS, true);

	if (!err) {
		fprintf(out,
			"\nThe tables below have only the %" PRId64
			" job%s on the driver's rings.\n",
			summary.jobs, grtrace_plural(summary.jobs));
		grtrace_report_put_tables(out, &summary, false);
	}
	grtrace_summary_free(&summary);
	return err;
}

static int put_compute(FILE *out, struct grtrace_session *session,
		       const struct grtrace_summary *summary, struct grtrace_findings *findings)
{
	int err;

	grtrace_compute_put_gpus(out, summary, &findings->shared);
	if (findings->shared.nr_costs)
		fputc('\n', out);
	grtrace_shared_gpus_put_text(out, &findings->shared);
	if (findings->ranks.nr_communicating > 1) {
		fputc('\n', out);
		grtrace_compute_put_ranks(out, &findings->ranks, false);
	}
	err = grtrace_compute_put_tables(out, summary);
	return err || summary->compute_jobs == summary->jobs ? err : put_kernel_jobs(out, session);
}

static int put_text(FILE *out, struct grtrace_session *session,
		    const struct grtrace_summary *summary, struct grtrace_overview *overview,
		    const struct grtrace_report_options *options)
{
	bool latency_only = !overview;
	int err = 0;

	if (overview)
		grtrace_overview_put_findings(out, overview, options->in_folder);
	grtrace_report_put_title(out, summary, overview);
	if (overview && summary->compute_jobs)
		err = put_compute(out, session, summary, &overview->findings);
	else
		grtrace_report_put_tables(out, summary, latency_only);
	if (overview)
		grtrace_overview_put_tables(out, overview);
	if (!err && overview && !options->omits_queues && !session->compute.nr_jobs)
		err = grtrace_queues_write_brief(out, session);
	if (!summary->jobs && !grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS))
		grtrace_quality_caveats(&summary->trace->quality, grtrace_warn_sentence, NULL);
	else if (!err)
		grtrace_report_put_quality(out, summary, latency_only);
	return err;
}

/* @overview is NULL except for the full summary as text or JSON. */
static int put_summary(FILE *out, struct grtrace_session *session,
		       const struct grtrace_summary *summary, struct grtrace_overview *overview,
		       const struct grtrace_report_options *options)
{
	enum grtrace_report_view view = options->view;
	bool is_entire = view == GRTRACE_VIEW_SUMMARY || view == GRTRACE_VIEW_LATENCY;
	bool is_text = options->format == GRTRACE_FORMAT_TEXT;

	/* All text includes the hangs, and the summary also includes the caveats. */
	if (is_text && is_entire)
		return put_text(out, session, summary, overview, options);
	if (!is_text)
		grtrace_hangs_describe(&summary->hangs, grtrace_warn_sentence, NULL);
	grtrace_quality_caveats(&summary->trace->quality, grtrace_warn_sentence, NULL);
	if (view == GRTRACE_VIEW_SUMMARY || view == GRTRACE_VIEW_ACTIVITY ||
	    (view == GRTRACE_VIEW_BY && options->by != GRTRACE_BY_NAME))
		grtrace_busy_caveats(summary, grtrace_warn_sentence, NULL);
	if (view == GRTRACE_VIEW_HISTOGRAM && summary->compute_jobs &&
	    options->duration != GRTRACE_LATENCY && options->duration != GRTRACE_T_QUEUE &&
	    options->duration != GRTRACE_T_EXEC)
		grtrace_warn("kernels have no %s; they have latency, t_queue and t_exec",
			     grtrace_duration_names[options->duration]);
	if (options->format == GRTRACE_FORMAT_JSON && is_entire)
		grtrace_report_put_json(out, summary, overview);
	else if (view == GRTRACE_VIEW_BY)
		grtrace_report_put_by(out, summary, options->format, options->by);
	else if (is_text)
		draw_chart(out, summary, options);
	else
		put_rows(out, summary, options);
	return 0;
}

static bool is_by(const struct grtrace_report_options *options, int by)
{
	return options->view == GRTRACE_VIEW_BY && options->by == by;
}

static bool has_overview(const struct grtrace_report_options *options)
{
	return options->view == GRTRACE_VIEW_SUMMARY && options->format != GRTRACE_FORMAT_CSV;
}

static int write_summary(FILE *out, struct grtrace_session *session,
			 const struct grtrace_report_options *options)
{
	bool shows_all = has_overview(options) && session->compute.nr_jobs;
	unsigned int parts =
		(shows_all || is_by(options, GRTRACE_BY_NAME) ? GRTRACE_SUMMARY_NAMES : 0) |
		(shows_all || is_by(options, GRTRACE_BY_DEVICE) ? GRTRACE_SUMMARY_DEVICES : 0);
	struct grtrace_overview overview = { 0 };
	struct grtrace_summary summary;
	int err = summarise(&summary, session, parts,
			    options->format == GRTRACE_FORMAT_TEXT &&
				    options->view != GRTRACE_VIEW_BY);

	if (!err && !summary.jobs)
		warn_none_shown(session);
	if (!err && has_overview(options))
		err = grtrace_overview_make(&overview, session, &summary);
	if (!err)
		err = put_summary(out, session, &summary, has_overview(options) ? &overview : NULL,
				  options);
	grtrace_overview_free(&overview);
	grtrace_summary_free(&summary);
	return err;
}

unsigned int grtrace_report_parts(const struct grtrace_report_options *options)
{
	if (is_by(options, GRTRACE_BY_CALL))
		return GRTRACE_LOAD_FOR_CALLS;
	if (is_by(options, GRTRACE_BY_MARKER))
		return GRTRACE_LOAD_FOR_MARKERS;
	if (is_by(options, GRTRACE_BY_THREAD))
		return GRTRACE_LOAD_JOBS | GRTRACE_LOAD_THREADS;
	if (is_by(options, GRTRACE_BY_IDLE) || is_by(options, GRTRACE_BY_IDLE_CAUSE))
		return GRTRACE_LOAD_JOBS | GRTRACE_LOAD_FOR_IDLE;
	if (has_overview(options))
		return GRTRACE_LOAD_JOBS | GRTRACE_LOAD_FOR_FINDINGS;
	return GRTRACE_LOAD_JOBS;
}

int grtrace_report_write(FILE *out, struct grtrace_session *session,
			 const struct grtrace_report_options *options)
{
	if (!session->trace->has_jobs && session->trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (options->view == GRTRACE_VIEW_JOBS)
		return write_jobs(out, session, options->format);
	if (is_by(options, GRTRACE_BY_RANK))
		return grtrace_report_write_ranks(out, session, options->format);
	if (is_by(options, GRTRACE_BY_THREAD))
		return grtrace_report_write_threads(out, session, options->format);
	if (is_by(options, GRTRACE_BY_CALL) || is_by(options, GRTRACE_BY_MARKER))
		return grtrace_report_write_ranges(out, session, options->format,
						   options->by == GRTRACE_BY_MARKER);
	if (is_by(options, GRTRACE_BY_IDLE) || is_by(options, GRTRACE_BY_IDLE_CAUSE))
		return grtrace_report_write_idle(out, session, options->format,
						 options->by == GRTRACE_BY_IDLE_CAUSE);
	return write_summary(out, session, options);
}
