// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/frames/frames.h"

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
		if (option == 'T') {
			request->part = grtrace_value_of(grtrace_frames_part_names, optarg);
			if (request->part < 0)
				grtrace_usage_error(
					"there is no table '%s'; choose displays or frames",
					optarg);
		} else if (option == 'F') {
			request->format = grtrace_parse_format(optarg);
		} else {
			grtrace_session_option(&request->session, option, optarg);
		}
	}
	if (optind < argc)
		grtrace_usage_error("unexpected '%s'; name an input with -i", argv[optind]);
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int err;

	grtrace_session_defaults(&request.session);
	parse(&request, argc, argv);
	err = grtrace_session_load(&request.session, GRTRACE_LOAD_JOBS | GRTRACE_LOAD_FOR_FRAMES);
	err = err ?: grtrace_frames_write(stdout, &request.session, request.format, request.part);
	grtrace_session_free(&request.session);
	return grtrace_exit_status(err);
}

/* clang-format off */
const struct grtrace_command grtrace_frames_command = {
	.name = "frames",
	.summary = "show each display's frame times, and which frames were late",
	.help = "usage: grtrace frames [-i PATH]... [OPTION...]\n"
		"\n"
		"Shows each display's period, its frame times and the vblanks that it missed. For each late\n"
		"frame it says whether the CPU or the GPU was late, and which job the frame waited for.\n"
		"A frame is a completed page flip. A display that nobody draws on misses nothing.\n"
		"'grtrace explain --frame N' follows a frame to its cause.\n"
		"\n"
		"      --format NAME     text (the default), csv or json\n"
		"      --table NAME      displays (the default) or frames, which lists every frame;\n"
		"                        JSON has both\n"
		"\n" GRTRACE_INPUT_HELP(GRTRACE_SOURCES_BESIDE_TRACE)
		"\n" GRTRACE_SELECTION_HELP
		"\n"
		"A frame is selected by the time at which it was shown, and by its job.\n"
		"\n"
		"Examples:\n"
		"  grtrace frames -i trace.dat\n"
		"  grtrace frames -i trace.dat --format csv --table frames\n",
	.run = run,
};
/* clang-format on */
