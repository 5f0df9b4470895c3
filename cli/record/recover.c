// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record/finish.h"
#include "tracefs-setup/mount.h"

/* Its own name, or the next that is free. */
static int write_beside(struct grtrace_parts *parts)
{
	char name[PATH_MAX];
	struct grtrace_new_file file = { .first_name = name };
	int err;

	grtrace_parts_name_output(parts, name);
	err = grtrace_parts_assemble_new(parts, &file, grtrace_recipient_of(NULL));
	return grtrace_check_recording(parts, file.name, err);
}

/* Cleaning up after a killed run adds its last events to its parts. */
static void sweep(void)
{
	if (geteuid() || !grtrace_state_exists() || grtrace_mount_use() || grtrace_state_lock())
		return;
	grtrace_captures_sweep(false);
	grtrace_state_unlock();
}

static int recover(const char *folder, const char *output)
{
	struct grtrace_parts parts;
	int err = output ? grtrace_parts_check_output(output) : grtrace_parts_check_writer();

	if (err)
		return err;
	sweep();
	err = grtrace_parts_open(&parts, folder, output);
	if (err)
		return err;
	return output ? grtrace_write_recording(&parts, output, grtrace_recipient_of(NULL)) :
			write_beside(&parts);
}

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
	return grtrace_exit_status(recover(folder, output));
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
