// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/output/export.h"
#include "cli/cli.h"
#include "cli/options/session.h"
#include "common/names.h"

struct request {
	struct grtrace_session session;
	const char *output;
	bool as_ctf;
	bool for_trace_compass;
	bool adds_kernels;
};

static int parse_choice(const char *what, const char *name, const char *const *choices)
{
	int choice = grtrace_value_of(choices, name);

	if (choice < 0)
		grtrace_usage_error("there is no %s '%s' to export; choose %s or %s", what, name,
				    choices[0], choices[1]);
	return choice;
}

static void parse(struct request *request, int argc, char **argv)
{
	static const char *const formats[] = { "perfetto", "ctf", NULL };
	static const char *const schemas[] = { "grtrace", "tracecompass", NULL };
	static const struct option longs[] = {
		GRTRACE_SESSION_LONGS,
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "schema", required_argument, NULL, 'S' },
		{ "add-kernels", no_argument, NULL, 'K' },
		{ 0 },
	};
	bool for_ctf = false;
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:i:o:", longs)) != -1) {
		for_ctf |= option == 'S' || option == 'K';
		if (option == 'o')
			request->output = optarg;
		else if (option == 'F')
			request->as_ctf = parse_choice("format", optarg, formats);
		else if (option == 'S')
			request->for_trace_compass = parse_choice("schema", optarg, schemas);
		else if (option == 'K')
			request->adds_kernels = true;
		else
			grtrace_session_option(&request->session, option, optarg);
	}
	if (optind < argc)
		grtrace_usage_error(
			"unexpected '%s'; name an input with -i, and the output with -o",
			argv[optind]);
	if (!request->output)
		grtrace_usage_error("name the output with -o FILE, or -o - for standard output");
	if (for_ctf && !request->as_ctf)
		grtrace_usage_error("--schema and --add-kernels are for --format ctf");
	if (request->adds_kernels && request->for_trace_compass)
		grtrace_usage_error("--add-kernels writes the schema grtrace; leave out --schema");
	if (request->as_ctf && !strcmp(request->output, "-"))
		grtrace_usage_error("a CTF trace is a folder; name one with -o");
}

static int export(struct request *request)
{
	enum grtrace_ctf_mode schema = request->for_trace_compass ? GRTRACE_CTF_TRACE_COMPASS :
								    GRTRACE_CTF_OWN_SCHEMA;

	if (!request->as_ctf)
		return grtrace_perfetto_export(&request->session, request->output);
	return grtrace_ctf_export(&request->session, request->output,
				  request->adds_kernels ? GRTRACE_CTF_ADD_KERNELS : schema);
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int err;

	grtrace_session_defaults(&request.session);
	parse(&request, argc, argv);
	err = grtrace_export_open_inputs_early(&request.session, request.output);
	err = err ? err : export(&request);
	grtrace_session_free(&request.session);
	return err == -GRTRACE_EXPORT_MISUSE ? GRTRACE_EXIT_USAGE : grtrace_exit_status(err);
}

/* clang-format off */
const struct grtrace_command grtrace_export = {
	.name = "export",
	.summary = "write jobs, queues, calls and kernels for Perfetto, or as a CTF trace",
	.help = "usage: grtrace export [-i PATH]... -o OUT [OPTION...]\n"
		"\n"
		"For Perfetto it writes rings with their jobs and depths, queues, calls and kernels, with arrows\n"
		"for submissions, launches and dependencies; and frames, vblanks, idle time, markers and CPU\n"
		"scheduling. As CTF it writes every record of the inputs, for Babeltrace and Trace Compass.\n"
		"\n"
		"  -o, --output OUT      a file, or - for standard output; for CTF a folder. An earlier one is\n"
		"                        replaced only once the new one is complete. A name that ends in\n"
		"                        .gz gives a compressed file, which both viewers open\n"
		"      --format NAME     perfetto (the default), which is Trace Event JSON; or ctf\n"
		"      --schema NAME     of CTF: grtrace (the default), as the run-time tracer writes it; or\n"
		"                        tracecompass, for the ROCm analysis of Trace Compass\n"
		"      --add-kernels     add the kernels of --rocprof to the run-time CTF trace OUT\n"
		"\n" GRTRACE_INPUT_HELP(GRTRACE_SOURCES_BESIDE_TRACE)
		"\n" GRTRACE_SELECTION_HELP
		"\n"
		"Examples:\n"
		"  grtrace export -i trace.dat --format perfetto -o trace.json\n"
		"  grtrace export -i gpu-ftrace-20260101-120000 --relative --from 2 --to 3 -o part.json\n"
		"  grtrace export -i trace.dat --rocprof profile/ --format ctf -o trace-ctf\n",
	.run = run,
};
/* clang-format on */
