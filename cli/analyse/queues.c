// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/queues.h"
#include "cli/cli.h"
#include "cli/options/session.h"
#include "cli/options/values.h"
#include "common/names.h"

struct request {
	struct grtrace_session session;
	enum grtrace_format format;
	int part;
};

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_SESSION_LONGS,
		{ "format", required_argument, NULL, 'F' },
		{ "table", required_argument, NULL, 'T' },
		{ 0 },
	};
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:i:", longs)) != -1) {
		if (option == 'F')
			request->format = grtrace_parse_format(optarg);
		else if (option == 'T')
			request->part = grtrace_value_of(grtrace_part_names, optarg);
		else
			grtrace_session_option(&request->session, option, optarg);
		if (request->part < 0)
			grtrace_usage_error(
				"there is no table '%s'; choose queues, evictions, dispatches, kcqs, faults, totals, kernels, counters, copies, evicted_kernels, tsgs, xids or tsg_counts",
				optarg);
	}
	if (optind < argc)
		grtrace_usage_error("unexpected '%s'; name an input with -i", argv[optind]);
	if (request->part && request->format != GRTRACE_FORMAT_CSV)
		grtrace_usage_error("--table is for --format csv; text and JSON have all tables");
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int err;

	grtrace_session_defaults(&request.session);
	request.session.selection.on_monotonic = true;
	parse(&request, argc, argv);
	err = grtrace_session_load(&request.session, GRTRACE_LOAD_FOR_QUEUES);
	if (!err)
		err = grtrace_queues_write(stdout, &request.session, request.format, request.part);
	grtrace_session_free(&request.session);
	return grtrace_exit_status(err);
}

/* clang-format off */
const struct grtrace_command grtrace_queues_command = {
	.name = "queues",
	.summary =
		"show ROCm's queues: creation, MQDs, evictions and dispatches; and NVIDIA's TSGs",
	.help = "usage: grtrace queues [-i PATH]... [OPTION...]\n"
		"\n"
		"Shows each KFD queue from its creation to its end, from a trace, from the ROCm log, or from\n"
		"both joined. It shows NVIDIA's TSGs in the same way.\n"
		"With a profile it also sums up kernels, counters and copies, and finds the evicted kernels.\n"
		"\n"
		"      --format NAME     text (the default), csv or json\n"
		"      --table NAME      for CSV: queues (the default), evictions, dispatches, kcqs,\n"
		"                        faults or totals; for NVIDIA, tsgs, xids or tsg_counts; for a profile,\n"
		"                        kernels, counters, copies or evicted_kernels\n"
		"\n" GRTRACE_INPUT_HELP(GRTRACE_ALL_SOURCES)
		"\n" GRTRACE_SELECTION_HELP
		"\n"
		"Examples:\n"
		"  grtrace queues -i gpu-ftrace-20260101-120000\n"
		"  grtrace queues -i trace.dat --amd-log vllm.log --format csv --table evictions\n"
		"  grtrace queues -i trace.dat --rocprof profile/\n",
	.run = run,
};
/* clang-format on */
