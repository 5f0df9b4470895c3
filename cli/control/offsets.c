// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kernel/offsets.h"

#include <errno.h>
#include <stddef.h>

#include "cli/cli.h"
#include "tracefs-setup/kernel/layouts.h"
#include "tracefs-setup/kernel/modules.h"

static int supply_adapters(void)
{
	if (!grtrace_module_loaded("grtrace"))
		return grtrace_fail(ENOENT, "grtrace is not loaded; run 'sudo modprobe grtrace'");
	return grtrace_layouts_supply();
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = { { "btf", required_argument, NULL, 'B' },
					       { "adapters", no_argument, NULL, 'A' },
					       { 0 } };
	const char *btf = NULL, *missing;
	bool adapters = false;
	int option;

	while ((option = grtrace_next_option(argc, argv, "+:", longs)) != -1) {
		if (option == 'A')
			adapters = true;
		else
			btf = optarg;
	}
	grtrace_expect_no_operands(argc, argv);
	if (adapters && supply_adapters())
		return GRTRACE_EXIT_FAILURE;
	if (adapters && !btf)
		return GRTRACE_EXIT_OK;
	if (grtrace_offsets_supply(btf))
		return GRTRACE_EXIT_FAILURE;
	if (grtrace_offsets_state(&missing) == GRTRACE_OFFSETS_SET && missing)
		grtrace_warn("the BTF lacks %s, so some fields of KFD events stay unknown",
			     missing);
	return GRTRACE_EXIT_OK;
}

const struct grtrace_command grtrace_offsets = {
	.name = "offsets",
	.summary = "tell the adapters where things are in their drivers' structures",
	.help = "usage: grtrace offsets [--btf FILE] [--adapters]\n"
		"\n"
		"Finds the members of a driver's private structures in its BTF, and tells the modules.\n"
		"For AMD's DKMS driver it first makes the BTF from the installed source, if need be.\n"
		"Loading the modules or amdgpu runs this, as does record. Run it yourself only to use\n"
		"trace-cmd on a driver that has no BTF. It holds until amdgpu is unloaded. Needs root.\n"
		"\n"
		"      --btf FILE   amdgpu's BTF, by itself or in a module (default: the loaded one's)\n"
		"      --adapters   serve the adapters of amdgpu, amd_sched, i915, nouveau and xe, not KFD's\n"
		"\n"
		"Example:\n"
		"  sudo grtrace offsets --btf amdgpu.btf\n",
	.run = run,
};
