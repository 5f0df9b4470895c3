// SPDX-License-Identifier: GPL-2.0
#include "cli/export/export.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/session/caveats/caveats.h"
#include "cli/cli.h"
#include "cli/options/session.h"
#include "common/names.h"

static int parse_choice(const char *what, const char *name, const char *const *choices)
{
	int choice = grtrace_value_of(choices, name);

	if (choice < 0)
		grtrace_usage_error("there is no %s '%s' to export; choose %s or %s", what, name,
				    choices[0], choices[1]);
	return choice;
}

static void parse(struct grtrace_export_request *request, int argc, char **argv)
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
		for_ctf |= option == 'S' || option == 'K' || option == GRTRACE_OPTION_CPU;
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
		grtrace_usage_error("--schema, --add-kernels and --cpu are for --format ctf");
	if (request->as_ctf && !strcmp(request->output, "-"))
		grtrace_usage_error("a CTF trace is a folder; name one with -o");
}

/* The usage errors that show only once the inputs are recognised. */
static void check_inputs(const struct grtrace_export_request *request)
{
	const struct grtrace_inputs *inputs = &request->session.inputs;
	bool is_named = strcmp(request->output, "-") != 0, only_rocprof = true;
	struct stat st;

	for (size_t i = 0; i < inputs->count; i++)
		only_rocprof &= inputs->list[i].file &&
				inputs->list[i].file->clock == GRTRACE_CLOCK_BOOTTIME;
	if (request->adds_kernels && (!only_rocprof || request->for_trace_compass))
		grtrace_usage_error(
			"--add-kernels takes --rocprof and no other input, and writes the schema grtrace");
	if (!(is_named ? stat(request->output, &st) : fstat(STDOUT_FILENO, &st)) &&
	    grtrace_files_hold(&inputs->files, &st))
		grtrace_usage_error("%s is an input; give -o another name",
				    is_named ? request->output : "standard output");
}

int grtrace_export_fail_empty(const struct grtrace_export_request *request)
{
	const struct grtrace_quality *quality = &request->session.trace->quality;
	char selected[256];

	if (*grtrace_selection_describe(&request->session.selection, selected, sizeof(selected)))
		return grtrace_fail(
			ENOENT,
			"nothing is selected by %s; 'grtrace report' and 'grtrace queues' show what there is",
			selected);
	if (quality->damaged_events && !quality->events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	return grtrace_fail(
		ENOENT,
		"there is no GPU job, KFD queue or HIP call to export; record with 'sudo gpu-ftrace -- PROGRAM', and add --rocm for ROCm");
}

static int run(int argc, char **argv)
{
	struct grtrace_export_request request = { 0 };
	int err;

	grtrace_session_defaults(&request.session);
	parse(&request, argc, argv);
	err = grtrace_inputs_open(&request.session.inputs);
	if (!err) {
		check_inputs(&request);
		err = request.as_ctf ? grtrace_export_ctf(&request) :
				       grtrace_export_perfetto(&request);
	}
	grtrace_session_free(&request.session);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_export = {
	.name = "export",
	.summary = "write jobs, queues, ROCm calls and kernels for Perfetto, or as a CTF trace",
	.help = "usage: grtrace export [-i PATH]... -o OUT [OPTION...]\n"
		"\n"
		"For Perfetto it writes rings with their jobs and depths, arrows for submissions and\n"
		"dependencies, queues, calls and kernels. As CTF it writes every record of the inputs, for\n"
		"Babeltrace and Trace Compass.\n"
		"\n"
		"  -o, --output OUT      a file, or - for standard output; for CTF a folder. An earlier one is\n"
		"                        replaced only once the new one is complete\n"
		"      --format NAME     perfetto (the default), which is Trace Event JSON; or ctf\n"
		"      --schema NAME     of CTF: grtrace (the default), as the run-time tracer writes it; or\n"
		"                        tracecompass, for the ROCm analysis of Trace Compass\n"
		"      --add-kernels     add the kernels of --rocprof to the run-time CTF trace OUT\n"
		"\n" GRTRACE_INPUT_HELP(
			GRTRACE_SOURCES_BESIDE_TRACE) "\n" GRTRACE_SELECTION_HELP "\n"
						      "Examples:\n"
						      "  grtrace export -i trace.dat --format perfetto -o trace.json\n"
						      "  grtrace export -i gpu-ftrace-20260101-120000 --relative --from 2 --to 3 -o part.json\n"
						      "  grtrace export -i trace.dat --rocprof profile/ --format ctf -o trace-ctf\n",
	.run = run,
};
