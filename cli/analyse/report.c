// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "analysis/query/columns.h"
#include "analysis/output/report/hangs.h"
#include "analysis/output/report/report.h"
#include "cli/cli.h"
#include "cli/input/stored.h"
#include "cli/options/selection.h"
#include "cli/options/values.h"
#include "common/names.h"

/* Each but the first is its option. */
enum view { SUMMARY, JOBS = 'J', LATENCY = 'L', HISTOGRAM = 'H', ACTIVITY = 'A' };

struct request {
	const char **inputs;
	size_t nr_inputs;
	struct grtrace_selection selection;
	enum grtrace_format format;
	enum view view;
	int duration;
};

static void take_view(struct request *request, enum view view, const char *value)
{
	if (request->view != SUMMARY && (request->view != view || view == HISTOGRAM))
		grtrace_usage_error(
			"give only one of --jobs, --latency-only, --histogram and --activity");
	request->view = view;
	if (view == HISTOGRAM)
		request->duration = grtrace_value_of(grtrace_duration_names, value);
	if (request->duration < 0)
		grtrace_usage_error(
			"there is no duration '%s'; choose latency, t_sched, t_gpu_wait, t_queue, t_exec or t_complete",
			value);
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "format", required_argument, NULL, 'F' },
		{ "jobs", no_argument, NULL, JOBS },
		{ "latency-only", no_argument, NULL, LATENCY },
		{ "histogram", required_argument, NULL, HISTOGRAM },
		{ "activity", no_argument, NULL, ACTIVITY },
		GRTRACE_SELECTION_LONGS,
		{ 0 },
	};
	int option;

	grtrace_selection_init(&request->selection);
	while ((option = grtrace_next_option(argc, argv, "+:i:", longs)) != -1) {
		if (option == 'i')
			request->inputs[request->nr_inputs++] = optarg;
		else if (option == 'F')
			request->format = grtrace_parse_format(optarg);
		else if (!grtrace_selection_option(&request->selection, option, optarg))
			take_view(request, option, optarg);
	}
	if (optind < argc)
		grtrace_usage_error("unexpected '%s'; name an input with -i", argv[optind]);
}

static void warn_no_jobs(const struct grtrace_quality *quality)
{
	if (quality->thinning.ways & GRTRACE_THIN_JOBS)
		grtrace_warn("no GPU jobs; the settings kept none");
	else if (quality->tsg_events)
		grtrace_warn("no GPU jobs; NVIDIA's driver shows none, so see 'grtrace queues'");
	else if (quality->kfd_events || quality->no_modules)
		grtrace_warn("no GPU jobs; ROCm's work makes none, so see 'grtrace queues'");
	else if (quality->other_events && !quality->events)
		grtrace_warn(
			"no GPU jobs: the trace has %" PRId64
			" events, none of them grtrace's; record with 'grtrace record', or with 'modprobe grtrace; trace-cmd record -e grtrace'",
			quality->other_events);
	else
		grtrace_warn("no GPU jobs; " GRTRACE_NO_JOBS_REMEDY);
}

static void warn_none_shown(const struct request *request, const struct grtrace_job_store *store)
{
	char advice[256];

	if (store->trace.nr_spans)
		grtrace_warn("no job is selected; %s",
			     grtrace_store_advise(store, &request->selection, advice,
						  sizeof(advice)));
	else
		warn_no_jobs(&store->trace.quality);
}

static int print_jobs(const struct request *request, struct grtrace_job_store *store)
{
	size_t count;
	int err;

	grtrace_report_caveats(&store->trace.quality, grtrace_report_warn, NULL);
	err = grtrace_report_put_jobs(stdout, request->format, store, &request->selection, &count);
	if (!err && !count)
		warn_none_shown(request, store);
	return err;
}

static void print_summary(const struct request *request, const struct grtrace_summary *summary)
{
	enum view view = request->view;

	if (request->format != GRTRACE_FORMAT_TEXT)
		grtrace_hangs_describe(&summary->hangs, grtrace_report_warn, NULL);
	/* The text summary has them in it. */
	if (request->format != GRTRACE_FORMAT_TEXT || view == HISTOGRAM || view == ACTIVITY) {
		grtrace_report_caveats(&summary->trace->quality, grtrace_report_warn, NULL);
		if (view == SUMMARY || view == ACTIVITY)
			grtrace_report_busy_caveats(summary, grtrace_report_warn, NULL);
	}
	if (view == HISTOGRAM)
		grtrace_report_put_histograms(stdout, request->format, summary, request->duration);
	else if (view == ACTIVITY)
		grtrace_report_put_activity(stdout, request->format, summary);
	else
		grtrace_report_put_summary(stdout, request->format, summary, view == LATENCY);
}

static int summarise(const struct request *request, struct grtrace_job_store *store)
{
	struct grtrace_summary summary;
	int err = grtrace_summary_make(&summary, store, &request->selection, false);

	/* Programs get every ring, as do people who ask for rings. */
	if (!err && request->format == GRTRACE_FORMAT_TEXT &&
	    !grtrace_selection_has_kind(&request->selection, GRTRACE_TERM_RING))
		err = grtrace_summary_fold(&summary, store);
	if (!err && !summary.jobs)
		warn_none_shown(request, store);
	if (!err)
		print_summary(request, &summary);
	grtrace_summary_free(&summary);
	return err;
}

static int run(int argc, char **argv)
{
	const char *inputs[argc];
	struct request request = { .inputs = inputs };
	struct grtrace_job_store store;
	int err;

	parse(&request, argc, argv);
	err = grtrace_store_inputs(&store, inputs, request.nr_inputs, &request.selection);
	if (!err)
		err = request.view == JOBS ? print_jobs(&request, &store) :
					     summarise(&request, &store);
	grtrace_job_store_free(&store);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_report = {
	.name = "report",
	.summary = "show where the jobs' time went, by ring, process or job",
	.help = "usage: grtrace report [-i FILE]... [OPTION...]\n"
		"\n"
		"Shows where the jobs' time went, by ring and by process.\n"
		"With no -i it reads the live buffer of 'grtrace start', and leaves it as it is.\n"
		"\n"
		"  -i, --input FILE      a trace.dat, its text, or a folder made by gpu-ftrace; repeatable\n"
		"      --format NAME     text (the default), csv or json\n"
		"\n"
		"Instead of the whole summary:\n"
		"      --jobs            a row for each job\n"
		"      --latency-only    latency, where it went and its histograms; no utilisation\n"
		"      --histogram NAME  for each ring and process, one of latency, t_sched, t_gpu_wait,\n"
		"                        t_queue, t_exec or t_complete\n"
		"      --activity        how busy each ring was over time\n"
		"\n"
		"Selection:\n" GRTRACE_SELECTION_HELP "\n"
		"Examples:\n"
		"  grtrace report -i trace.dat\n"
		"  grtrace report -i trace.dat --comm glxgears --ring 'gfx*' --relative --from 2 --to 5\n"
		"  grtrace report -i trace.dat --jobs --format csv > jobs.csv\n",
	.run = run,
};
