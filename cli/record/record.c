// SPDX-License-Identifier: GPL-2.0
#include "cli/cli.h"
#include "cli/options/recording.h"

enum { OPTION_ROCM_DIR = GRTRACE_OPTION_OWN };

static int run(int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_RECORDING_LONGS,
		{ "rocm-dir", required_argument, NULL, OPTION_ROCM_DIR },
		{ 0 },
	};
	struct grtrace_recording rec;
	int option;

	grtrace_recording_defaults(&rec);
	rec.output = "trace.dat";
	while ((option = grtrace_setup_next(&rec.config, argc, argv, GRTRACE_RECORDING_SHORTS,
					    longs)) != -1) {
		if (option == OPTION_ROCM_DIR) {
			rec.log.folder = optarg;
			rec.config.rocm = true;
		} else {
			grtrace_recording_option(&rec, option, optarg);
		}
	}
	grtrace_recording_options_finish(&rec, argc, argv);
	return grtrace_recording_run(&rec);
}

const struct grtrace_command grtrace_record = {
	.name = "record",
	.summary = "record GPU jobs into a trace.dat",
	.help = "usage: grtrace record [OPTION...] [-- COMMAND [ARG...]]\n"
		"\n"
		"Records the whole machine's GPU jobs until COMMAND ends, the time is up, or Ctrl-C.\n"
		"Needs root. The exit status is COMMAND's. If grtrace's modules will not load, it records\n"
		"Linux's stock GPU events instead.\n"
		"\n"
		"  -o, --output FILE      default trace.dat; an earlier one becomes FILE.old\n" GRTRACE_RECORDING_HELP
		"      --rocm-dir FOLDER  a new or empty folder for the ROCm logs (default FILE.rocm)\n"
		"\n" GRTRACE_FLIGHT_HELP "\n"
		"Examples:\n"
		"  sudo grtrace record --duration 10\n"
		"  sudo grtrace record --sched --functions amdgpu -- ./app\n"
		"  sudo grtrace record --rocm --container vllm -- python3 bench.py\n"
		"  sudo grtrace record --filter 'latency_ns > 16000000'\n"
		"  sudo grtrace record --on-slow 50ms --on-error -o /var/tmp/gpu.dat\n",
	.more_help = grtrace_settings_help_options,
	.run = run,
};
