// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/write.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/output/report/hangs.h"
#include "analysis/output/report/report.h"
#include "common/units.h"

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
		(double)ran.from_ns / GRTRACE_NS_PER_S, (double)ran.to_ns / GRTRACE_NS_PER_S);
	return buf;
}

static void warn_no_jobs(const struct grtrace_session *session)
{
	const struct grtrace_quality *quality = &session->trace->quality;

	if (quality->thinning.ways & GRTRACE_THIN_JOBS)
		grtrace_warn("no GPU jobs; the settings kept none");
	else if (quality->tsg_events)
		grtrace_warn("no GPU jobs; NVIDIA's driver shows none, so see 'grtrace queues'");
	else if (quality->kfd_events || quality->no_modules ||
		 !grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_EVENTS))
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

	if (session->trace->nr_spans)
		grtrace_warn("no job is selected; %s",
			     grtrace_report_advise(session, advice, sizeof(advice)));
	else
		warn_no_jobs(session);
}

static int write_jobs(FILE *out, struct grtrace_session *session, enum grtrace_format format)
{
	size_t count;
	int err;

	grtrace_quality_caveats(&session->trace->quality, grtrace_warn_sentence, NULL);
	err = grtrace_report_put_jobs(out, format, &session->store, &session->selection, &count);
	if (!err && !count)
		warn_none_shown(session);
	return err;
}

static void put_summary(FILE *out, const struct grtrace_summary *summary,
			const struct grtrace_report_options *options)
{
	enum grtrace_report_view view = options->view;

	if (options->format != GRTRACE_FORMAT_TEXT)
		grtrace_hangs_describe(&summary->hangs, grtrace_warn_sentence, NULL);
	/* The text summary includes the caveats. */
	if (options->format != GRTRACE_FORMAT_TEXT || view == GRTRACE_VIEW_HISTOGRAM ||
	    view == GRTRACE_VIEW_ACTIVITY) {
		grtrace_quality_caveats(&summary->trace->quality, grtrace_warn_sentence, NULL);
		if (view == GRTRACE_VIEW_SUMMARY || view == GRTRACE_VIEW_ACTIVITY)
			grtrace_busy_caveats(summary, grtrace_warn_sentence, NULL);
	}
	if (view == GRTRACE_VIEW_HISTOGRAM)
		grtrace_report_put_histograms(out, options->format, summary, options->duration);
	else if (view == GRTRACE_VIEW_ACTIVITY)
		grtrace_report_put_activity(out, options->format, summary);
	else
		grtrace_report_put_summary(out, options->format, summary,
					   view == GRTRACE_VIEW_LATENCY);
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
	if (!session->trace->nr_spans && session->trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (options->view == GRTRACE_VIEW_JOBS)
		return write_jobs(out, session, options->format);
	return write_summary(out, session, options);
}
