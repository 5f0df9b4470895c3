// SPDX-License-Identifier: GPL-2.0
#include "plugins/kernelshark/view/view.h"

#include <errno.h>

#include "cli/cli.h"
#include "cli/options/session.h"
#include "cli/options/values.h"

struct request {
	struct grtrace_view_request view;
	const char *job;
	uint64_t ctx;
	uint64_t seqno;
};

/* A job that never ended is shown to the end of the trace. */
static int focus_on_job(const struct grtrace_view_request *view, struct grtrace_interval *time)
{
	const struct request *request = (const struct request *)view;
	const struct grtrace_session *session = &view->session;

	for (size_t i = 0; i < session->nr_selected; i++) {
		const struct grtrace_job *job = session->selected[i]->job;

		if (job->ctx != request->ctx || job->seqno != request->seqno)
			continue;
		time->from_ns = session->selected[i]->from_ns + session->clock_offset_ns;
		if (grtrace_job_first_ns(job, GRTRACE_END) != GRTRACE_UNKNOWN)
			time->to_ns = grtrace_job_last_ns(job) + session->clock_offset_ns;
		return 0;
	}
	return grtrace_fail(ENOENT, "the %s has no job %s; 'grtrace report --jobs' lists them",
			    session->selection.nr_terms ? "selection" : "trace", request->job);
}

static void take_job(struct request *request, const char *text)
{
	if (!grtrace_parse_job(text, &request->ctx, &request->seqno))
		grtrace_usage_error(
			"'%s' is not a job; write CTX:SEQNO, as 'grtrace report' shows them", text);
	request->job = text;
	request->view.focus = focus_on_job;
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_SESSION_LONGS,
		{ "job", required_argument, NULL, 'J' },
		{ 0 },
	};
	struct grtrace_session *session = &request->view.session;
	int option;

	/* With "-" a path may come before the options, and getopt calls it option 1. */
	while ((option = grtrace_next_option(argc, argv, "-:i:", longs)) != -1) {
		if (option == 'J')
			take_job(request, optarg);
		else
			grtrace_session_option(session, option == 1 ? 'i' : option, optarg);
	}
	while (optind < argc)
		grtrace_session_option(session, 'i', argv[optind++]);
	if (!session->inputs.nr_named)
		grtrace_session_option(session, 'i', "trace.dat");
	if (request->job && grtrace_selection_is_timed(&session->selection))
		grtrace_usage_error("give either --job, or --from and --to");
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };

	grtrace_session_init(&request.view.session);
	parse(&request, argc, argv);
	return grtrace_exit_status(grtrace_view_show(&request.view));
}

/* clang-format off */
const struct grtrace_command grtrace_view = {
	.name = "view",
	.summary = "open a trace in KernelShark, with a row for each ring and KFD queue",
	.help = "usage: grtrace view [PATH]... [OPTION...]\n"
		"\n"
		"Opens a trace in KernelShark, with a row for each ring and queue under the CPUs. A box is a\n"
		"job executing, in its process's colour. Above it, a thin line is a job that waits for\n"
		"the scheduler, and a pale bar one that waits on the ring. Red is failure. The window opens\n"
		"on the selected time. The selection does not apply to KernelShark's own rows and table.\n"
		"\n"
		"      --job CTX:SEQNO   open around this job\n"
		"\n"
		"Inputs, each repeatable; one must be or hold a trace.dat, by default ./trace.dat:\n"
		GRTRACE_INPUT_OPTIONS_HELP(GRTRACE_SOURCES_BESIDE_TRACE)
		"\n"
		GRTRACE_SELECTION_HELP
		"\n"
		"Examples:\n"
		"  grtrace view gpu-ftrace-20260101-120000\n"
		"  grtrace view trace.dat --relative --from 2 --to 2.1\n",
	.run = run,
};
/* clang-format on */
