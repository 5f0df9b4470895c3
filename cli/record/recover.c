// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "capture/trace_file/finish.h"
#include "cli/cli.h"

static int run(int argc, char **argv)
{
	static const struct option longs[] = { { "output", required_argument, NULL, 'o' }, { 0 } };
	const char *output = NULL, *folder = NULL;

	while (optind < argc) {
		if (grtrace_next_option(argc, argv, "+:o:", longs) == 'o')
			output = optarg;
		else if (!folder && optind < argc)
			folder = argv[optind++];
		else
			grtrace_expect_no_operands(argc, argv);
	}
	if (!folder)
		grtrace_usage_error("no folder of parts was named");
	return grtrace_exit_status(grtrace_recover_recording(folder, output));
}

const struct grtrace_command grtrace_recover = {
	.name = "recover",
	.summary = "finish the file of a recording that was killed or ran out of disk",
	.help = "usage: grtrace recover FOLDER [-o FILE]\n"
		"\n"
		"Makes a trace from the folder that 'grtrace record' left, then removes the folder.\n"
		"The trace gets the name that it was recorded for, or the next free one, such as\n"
		"trace-2.dat. No file is overwritten.\n"
		"\n"
		"  -o, --output FILE   write FILE instead; an earlier one becomes FILE.old, or FILE.old-2\n"
		"\n"
		"Examples:\n"
		"  sudo grtrace recover trace.dat.parts-Ab12Cd\n"
		"  sudo grtrace recover trace.dat.parts-Ab12Cd -o /var/tmp/trace.dat\n",
	.run = run,
};
