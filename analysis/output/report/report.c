// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/report.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/output/recording.h"
#include "analysis/output/report/charts.h"
#include "analysis/output/report/hangs.h"
#include "analysis/output/report/text.h"
#include "analysis/query/columns.h"
#include "analysis/query/summary/busy_caveats.h"
#include "analysis/session/caveats/caveats.h"
#include "common/names.h"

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
		"jobs ran from %.6f to %.6f, and 'grtrace report' without a selection names their rings and processes",
		grtrace_seconds(ran.from_ns), grtrace_seconds(ran.to_ns));
	return buf;
}

static void warn_no_jobs(const struct grtrace_session *session)
{
	const struct grtrace_quality *quality = &session->trace->quality;

	if (quality->thinning.ways & GRTRACE_THIN_JOBS)
		grtrace_warn("no GPU jobs; the settings kept none");
	else if (quality->tsg_events)
		grtrace_warn("no GPU jobs; NVIDIA's driver shows none, so see 'grtrace queues'");
	else if (!grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS))
		grtrace_warn(
			"no GPU jobs, as no input is a kernel trace; see 'grtrace timeline' and 'grtrace queues', or for an export give the trace that it was made from");
	else if (quality->kfd_events || quality->no_modules)
		grtrace_warn("no GPU jobs; ROCm's work makes none, so see 'grtrace queues'");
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
			  grtrace_job_headings);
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

static void put_caveat(void *json, const char *sentence)
{
	grtrace_json_text(json, NULL, sentence);
}

static void put_charts(struct grtrace_json *json, const struct grtrace_summary *summary,
		       bool latency_only)
{
	struct grtrace_rows rows;

	grtrace_rows_init_json(&rows, json, "histograms", grtrace_histogram_columns);
	grtrace_histograms_put(&rows, summary, GRTRACE_LATENCY);
	grtrace_rows_end(&rows);
	if (latency_only)
		return;
	grtrace_rows_init_json(&rows, json, "activity", grtrace_activity_columns);
	grtrace_activity_put(&rows, summary);
	grtrace_rows_end(&rows);
}

static void put_quality(struct grtrace_json *json, const struct grtrace_summary *summary,
			bool latency_only)
{
	const struct grtrace_quality *quality = &summary->trace->quality;

	grtrace_json_object(json, "quality", GRTRACE_JSON_ONE_LINE);
	grtrace_json_int(json, "complete", summary->states[GRTRACE_STATE_COMPLETE]);
	grtrace_json_int(json, "partial", summary->states[GRTRACE_STATE_PARTIAL]);
	grtrace_json_int(json, "unfinished", summary->states[GRTRACE_STATE_UNFINISHED]);
	grtrace_json_int(json, "inferred_starts", summary->inferred_starts);
	grtrace_json_int(json, "lost_events", quality->lost_events);
	grtrace_json_bool(json, "lost_uncounted", quality->lost_uncounted);
	if (quality->unmarked && !quality->filtered)
		grtrace_json_null(json, "filtered");
	else
		grtrace_json_bool(json, "filtered", quality->filtered);
	grtrace_json_array(json, "warnings", GRTRACE_JSON_ONE_LINE);
	grtrace_quality_caveats(quality, put_caveat, json);
	if (!latency_only)
		grtrace_busy_caveats(summary, put_caveat, json);
	grtrace_json_close(json);
	grtrace_json_close(json);
}

static void put_json(FILE *out, const struct grtrace_summary *summary, bool latency_only)
{
	const struct grtrace_quality *quality = &summary->trace->quality;
	const struct grtrace_job *slowest[GRTRACE_NR_SLOWEST];
	struct grtrace_json json;
	char words[1024];

	grtrace_selection_describe(summary->selection, words, sizeof(words));
	grtrace_json_start(&json, out);
	grtrace_json_object(&json, NULL, GRTRACE_JSON_LINES);
	grtrace_table_put_json(&json, "hangs", grtrace_hangs_table(&summary->hangs));
	grtrace_json_int(&json, "jobs", summary->jobs);
	grtrace_json_count(&json, "span_ns", summary->span_ns);
	grtrace_json_text(&json, "selection", *words ? words : NULL);
	grtrace_thinning_put_json(&json, &quality->thinning);
	grtrace_flight_put_json(&json, quality);
	grtrace_table_put_json(&json, "rings",
			       grtrace_groups_table(summary, GRTRACE_BY_RING, latency_only));
	grtrace_table_put_json(&json, "processes",
			       grtrace_groups_table(summary, GRTRACE_BY_PROCESS, latency_only));
	grtrace_table_put_json(&json, "slowest", grtrace_slowest_table(summary, slowest));
	put_charts(&json, summary, latency_only);
	grtrace_json_object(&json, "errors", GRTRACE_JSON_ONE_LINE);
	for (int kind = 0; kind < GRTRACE_NR_ERRORS; kind++)
		grtrace_json_int(&json, grtrace_error_names[kind], quality->errors[kind]);
	grtrace_json_close(&json);
	put_quality(&json, summary, latency_only);
	grtrace_json_finish(&json);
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
	grtrace_report_put_title(out, summary);
	if (options->view == GRTRACE_VIEW_ACTIVITY) {
		grtrace_activity_draw(out, summary);
		return;
	}
	for (int scope = 0; scope < GRTRACE_NR_SCOPES; scope++)
		grtrace_histograms_draw(out, summary, scope, options->duration, SIZE_MAX);
}

static void put_summary(FILE *out, const struct grtrace_summary *summary,
			const struct grtrace_report_options *options)
{
	enum grtrace_report_view view = options->view;
	bool is_chart = view == GRTRACE_VIEW_HISTOGRAM || view == GRTRACE_VIEW_ACTIVITY;
	bool is_text = options->format == GRTRACE_FORMAT_TEXT;

	/* All text includes the hangs, and the summary also includes the caveats. */
	if (is_text && !is_chart) {
		grtrace_report_put_text(out, summary, view == GRTRACE_VIEW_LATENCY);
		return;
	}
	if (!is_text)
		grtrace_hangs_describe(&summary->hangs, grtrace_warn_sentence, NULL);
	grtrace_quality_caveats(&summary->trace->quality, grtrace_warn_sentence, NULL);
	if (view == GRTRACE_VIEW_SUMMARY || view == GRTRACE_VIEW_ACTIVITY)
		grtrace_busy_caveats(summary, grtrace_warn_sentence, NULL);
	if (is_text)
		draw_chart(out, summary, options);
	else if (options->format == GRTRACE_FORMAT_JSON && !is_chart)
		put_json(out, summary, view == GRTRACE_VIEW_LATENCY);
	else
		put_rows(out, summary, options);
}

static int write_summary(FILE *out, struct grtrace_session *session,
			 const struct grtrace_report_options *options)
{
	struct grtrace_summary summary;
	int err = grtrace_summary_make(&summary, &session->store, &session->selection, false);

	/* Programs get every ring, as do people who ask for rings. */
	if (!err && options->format == GRTRACE_FORMAT_TEXT &&
	    !grtrace_selection_has_kind(&session->selection, GRTRACE_TERM_RING))
		err = grtrace_summary_fold(&summary, &session->store);
	if (!err && !summary.jobs)
		warn_none_shown(session);
	if (!err)
		put_summary(out, &summary, options);
	grtrace_summary_free(&summary);
	return err;
}

int grtrace_report_write(FILE *out, struct grtrace_session *session,
			 const struct grtrace_report_options *options)
{
	if (!session->trace->has_jobs && session->trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (options->view == GRTRACE_VIEW_JOBS)
		return write_jobs(out, session, options->format);
	return write_summary(out, session, options);
}
