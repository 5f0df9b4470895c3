// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "analysis/query/columns.h"
#include "analysis/output/html/page.h"
#include "analysis/output/report/by.h"
#include "analysis/output/report/report.h"
#include "cli/cli.h"
#include "cli/options/session.h"
#include "cli/options/values.h"
#include "common/names.h"

static void take_view(struct grtrace_report_options *options, enum grtrace_report_view view,
		      const char *value)
{
	int duration = view == GRTRACE_VIEW_HISTOGRAM ?
			       grtrace_value_of(grtrace_duration_names, value) :
			       0;
	int by = view == GRTRACE_VIEW_BY ? grtrace_value_of(grtrace_by_names, value) : 0;

	if (options->view && (options->view != view || value))
		grtrace_usage_error(
			"give only one of --by, --jobs, --latency-only, --histogram and --activity");
	if (duration < 0)
		grtrace_usage_error(
			"there is no duration '%s'; choose latency, t_sched, t_gpu_wait, t_queue, t_exec or t_complete",
			value);
	if (by < 0)
		grtrace_usage_error(
			"cannot report by '%s'; choose device, name, call, marker, rank, ring, process, thread, idle or idle_cause",
			value);
	options->view = view;
	options->by = by;
	options->duration = duration;
}

static void parse(struct grtrace_session *session, struct grtrace_report_options *options, int argc,
		  char **argv)
{
	static const struct option longs[] = {
		GRTRACE_SESSION_LONGS,
		{ "format", required_argument, NULL, 'F' },
		{ "by", required_argument, NULL, GRTRACE_VIEW_BY },
		{ "jobs", no_argument, NULL, GRTRACE_VIEW_JOBS },
		{ "latency-only", no_argument, NULL, GRTRACE_VIEW_LATENCY },
		{ "histogram", required_argument, NULL, GRTRACE_VIEW_HISTOGRAM },
		{ "activity", no_argument, NULL, GRTRACE_VIEW_ACTIVITY },
		{ 0 },
	};
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:i:", longs)) != -1) {
		if (option == 'F')
			options->format = grtrace_parse_report_format(optarg);
		else if (!grtrace_session_option(session, option, optarg))
			take_view(options, option, optarg);
	}
	if (optind < argc)
		grtrace_usage_error("unexpected '%s'; name an input with -i", argv[optind]);
	if (options->format == GRTRACE_FORMAT_HTML && options->view)
		grtrace_usage_error(
			"the page is the full summary; leave out --by, --jobs, --latency-only, --histogram and --activity, or choose another format");
	if (options->format == GRTRACE_FORMAT_HTML && isatty(STDOUT_FILENO))
		grtrace_usage_error("the page is for a browser; save it by adding '> report.html'");
}

static int write_report(struct grtrace_session *session,
			const struct grtrace_report_options *options)
{
	int err;

	if (options->format == GRTRACE_FORMAT_HTML)
		return grtrace_page_load(session) ?: grtrace_page_write(stdout, session, false);
	err = grtrace_session_load(session, grtrace_report_parts(options));
	if (err)
		return err;
	grtrace_warn_all(grtrace_warnings_take(&session->inputs.warnings));
	err = grtrace_report_write(stdout, session, options);
	grtrace_warn_all(grtrace_warnings_take(&session->inputs.warnings));
	return err;
}

static int run(int argc, char **argv)
{
	struct grtrace_report_options options = { 0 };
	struct grtrace_session session;
	int err;

	grtrace_session_defaults(&session);
	parse(&session, &options, argc, argv);
	err = write_report(&session, &options);
	grtrace_session_free(&session);
	return grtrace_exit_status(err);
}

/* clang-format off */
const struct grtrace_command grtrace_report = {
	.name = "report",
	.summary = "show where the jobs' time went, by GPU, kernel, ring, process or job",
	.help = "usage: grtrace report [-i PATH]... [OPTION...]\n"
		"\n"
		"Begins with what stands out, and the command that shows more of each finding. Then shows where\n"
		"the jobs' time went, by ring and by process, and why the GPU was idle. For ROCm and CUDA kernels\n"
		"it shows each GPU's busy and idle time, and the kernels that took longest.\n"
		"\n"
		"      --format NAME     text (the default), csv or json; or html, one page with a timeline\n"
		"\n"
		"Instead of the full summary:\n"
		"      --by WHAT         one table, by device, name (of each kernel), call (of the runtime),\n"
		"                        marker (the program's own ranges), rank, ring, process or thread; or idle\n"
		"                        time by its reason (idle) or by its thread and culprit (idle_cause)\n"
		"      --jobs            a row for each job\n"
		"      --latency-only    latency, where it went and its histograms; no utilisation\n"
		"      --histogram NAME  for each ring and process, one of latency, t_sched, t_gpu_wait,\n"
		"                        t_queue, t_exec or t_complete\n"
		"      --activity        how busy each ring was over time\n"
		"\n" GRTRACE_INPUT_HELP(GRTRACE_SOURCES_BESIDE_TRACE)
		"\n" GRTRACE_SELECTION_HELP
		"\n"
		"Examples:\n"
		"  grtrace report -i trace.dat\n"
		"  grtrace report -i trace.dat --comm glxgears --ring 'gfx*' --relative --from 2 --to 5\n"
		"  grtrace report -i profile.json.gz --by name\n"
		"  grtrace report -i trace.dat --format html > report.html\n"
		"  grtrace report -i trace.dat --jobs --format csv > jobs.csv\n",
	.run = run,
};
/* clang-format on */
