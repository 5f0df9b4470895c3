// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "cli/cli.h"
#include "cli/record/finish.h"

static int run(int argc, char **argv)
{
	static const struct option longs[] = { { "output", required_argument, NULL, 'o' }, { 0 } };
	const char *output = "trace.dat", *folder = NULL;
	struct grtrace_parts parts;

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
	if (grtrace_parts_check_output(output) || grtrace_parts_open(&parts, folder, output))
		return GRTRACE_EXIT_FAILURE;
	return grtrace_exit_status(grtrace_write_recording(&parts, output, -1U, -1U));
}

const struct grtrace_command grtrace_recover = {
	.name = "recover",
	.summary = "finish the file of a recording that was killed or ran out of disk",
	.help = "usage: grtrace recover FOLDER [-o FILE]\n"
		"\n"
		"Makes a trace from the folder that 'grtrace record' left, then removes the folder.\n"
		"\n"
		"  -o, --output FILE   default trace.dat; an earlier one becomes FILE.old\n"
		"\n"
		"Example:\n"
		"  sudo grtrace recover trace.dat.parts-Ab12Cd -o /var/tmp/trace.dat\n",
	.run = run,
};
