// SPDX-License-Identifier: GPL-2.0
/* gpu-ftrace, which is this program under another name. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/result/result.h"
#include "cli/cli.h"
#include "cli/options/recording.h"

enum {
	OPTION_IOCTLS = GRTRACE_OPTION_OWN,
	OPTION_KERNELS,
	OPTION_CTF,
	OPTION_HIP,
	OPTION_HSA,
	OPTION_KFD,
	OPTION_COUNTERS,
};

static void add_counters(struct grtrace_tracer_options *tracer, char *list)
{
	size_t before = tracer->nr_counters;
	bool has_option = false;
	char *rest;

	for (char *name = strtok_r(list, ", \t", &rest); name;
	     name = strtok_r(NULL, ", \t", &rest)) {
		if (tracer->nr_counters == GRTRACE_MAX_COUNTERS)
			grtrace_usage_error("more than %d counters", GRTRACE_MAX_COUNTERS);
		has_option |= *name == '-';
		tracer->counters[tracer->nr_counters++] = name;
	}
	if (has_option || tracer->nr_counters == before)
		grtrace_usage_error("--counters takes names such as SQ_WAVES,GRBM_COUNT");
}

/* Returns whether @option is one of the run-time tracer's. */
static bool take_tracer_option(struct grtrace_tracer_options *tracer, int option, char *value)
{
	if (option < OPTION_KERNELS || option > OPTION_COUNTERS)
		return false;
	tracer->enabled = true;
	tracer->kernels |= option == OPTION_KERNELS;
	tracer->calls |= option != OPTION_KERNELS;
	tracer->hip |= option == OPTION_HIP;
	tracer->hsa |= option == OPTION_HSA;
	tracer->kfd |= option == OPTION_KFD;
	if (option == OPTION_COUNTERS)
		add_counters(tracer, value);
	return true;
}

/* Returns whether any option is of no use without the kernel's events. */
static bool take_options(struct grtrace_result_request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_RECORDING_LONGS,
		{ "ioctls", no_argument, NULL, OPTION_IOCTLS },
		{ "kernels", no_argument, NULL, OPTION_KERNELS },
		{ "ctf", no_argument, NULL, OPTION_CTF },
		{ "hip-trace", no_argument, NULL, OPTION_HIP },
		{ "hsa-trace", no_argument, NULL, OPTION_HSA },
		{ "kfd-trace", no_argument, NULL, OPTION_KFD },
		{ "counters", required_argument, NULL, OPTION_COUNTERS },
		{ 0 },
	};
	struct grtrace_recording *rec = &request->recording;
	bool needs_kernel = false;
	int option;

	while ((option = grtrace_setup_next(&rec->config, argc, argv, GRTRACE_RECORDING_SHORTS,
					    longs)) != -1) {
		if (take_tracer_option(&request->tracer, option, optarg))
			continue;
		needs_kernel |= option != 'o' && option != 'd' && option != 'u' && option != 'N';
		if (option == OPTION_IOCTLS)
			request->ioctls = true;
		else if (grtrace_flight_option(&rec->flight.options, option, optarg))
			grtrace_usage_error(
				"a flight recorder makes many files, so its options are for 'grtrace record'");
		else
			grtrace_recording_option(rec, option, optarg);
	}
	for (int key = 0; key < GRTRACE_NR_KEYS; key++)
		needs_kernel |= rec->config.settings[key] != NULL;
	return needs_kernel;
}

static int parse(struct grtrace_result_request *request, int argc, char **argv)
{
	struct grtrace_recording *rec = &request->recording;
	const char *caller = getenv("SUDO_UID");
	const char *option;
	bool ctf, needs_kernel;

	grtrace_recording_defaults(rec);
	rec->config.sched = GRTRACE_SCHED_ON;
	needs_kernel = take_options(request, argc, argv);
	ctf = request->tracer.enabled;
	option = request->tracer.kernels ? "--kernels" : "--ctf";
	grtrace_recording_options_finish(rec, argc, argv);
	if (!rec->command && !rec->duration_ns)
		grtrace_usage_error("name a command after --, or a --duration");
	if (ctf && !rec->command)
		grtrace_usage_error("%s needs a command after --", option);
	if (ctf && rec->container_name)
		grtrace_usage_error(
			"%s cannot reach into a container; run 'gpu-ftrace %s' inside it", option,
			option);
	if (!geteuid()) {
		if (!rec->user && caller && *caller)
			rec->user = grtrace_parse_user(caller);
		request->kernel = ctf && !needs_kernel ? GRTRACE_KERNEL_OPTIONAL :
							 GRTRACE_KERNEL_REQUIRED;
		return 0;
	}
	request->kernel = GRTRACE_KERNEL_UNUSED;
	if (!ctf)
		return grtrace_fail(
			EPERM,
			"tracing needs root; run this again with sudo, or trace ROCm and CUDA kernels with --kernels");
	if (needs_kernel || rec->user)
		return grtrace_fail(
			EPERM,
			"only --kernels, --ctf and its own options, --output and --duration work without root; run this again with sudo");
	return 0;
}

static int run(int argc, char **argv)
{
	char *words[argc];
	struct grtrace_result_request request = { .options = words,
						  .run_grtrace = grtrace_run_subcommand };

	grtrace_log_program = grtrace_gpu_ftrace.name;
	prctl(PR_SET_NAME, grtrace_gpu_ftrace.name);
	/* A shell starts a background job with these ignored, and COMMAND would inherit that. */
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	/* Parsing cuts up the lists in @argv, so machine.txt gets a copy. */
	for (int i = 1; i < argc; i++)
		words[i - 1] = strdupa(argv[i]);
	if (parse(&request, argc, argv))
		return GRTRACE_EXIT_FAILURE;
	words[optind - (strcmp(argv[optind - 1], "--") != 0 ? 1 : 2)] = NULL;
	return grtrace_result_make(&request);
}

const struct grtrace_command grtrace_gpu_ftrace = {
	.name = "gpu-ftrace",
	.help = "usage: sudo gpu-ftrace [OPTION...] -- COMMAND [ARG...]\n"
		"       sudo gpu-ftrace [OPTION...] --duration TIME\n"
		"       gpu-ftrace --kernels [OPTION...] -- COMMAND [ARG...]\n"
		"       gpu-ftrace --ctf [OPTION...] -- COMMAND [ARG...]\n"
		"\n"
		"Traces GPU jobs while COMMAND runs, as the user who called sudo. Prints the report, and leaves\n"
		"that user a folder with trace.dat, its text (ftrace.txt), report.txt, report.html and machine.txt.\n"
		"With --rocm, or if KFD or NVIDIA events were seen, it also has queues.txt and timeline.txt.\n"
		"If grtrace's modules will not load, it records Linux's stock GPU events instead.\n"
		"\n"
		"  -o, --output FOLDER    a new or empty folder (default gpu-ftrace-DATE-TIME)\n" GRTRACE_RECORDING_HELP
		"      --ioctls           also save every DRM and KFD ioctl, as ioctls.txt, and timeline.txt\n"
		"\n"
		"      --kernels          trace COMMAND's ROCm or CUDA kernels, copies, launches, waits and\n"
		"                         ROCTx or NVTX ranges into CTF_trace/, and report them; needs no root\n"
		"      --ctf              trace COMMAND's ROCm calls into CTF_trace/; without root, only those\n"
		"      --hip-trace        only HIP calls, kernels and copies; these four imply --ctf\n"
		"      --hsa-trace        only HSA calls and copies\n"
		"      --kfd-trace        only KFD ioctls; the three can be combined\n"
		"      --counters LIST    add kernels with these counters, from rocprofv3; comma-separated\n"
		"\n"
		"sudo clears most of the environment: use 'sudo -E', or '-- env NAME=VALUE COMMAND'.\n"
		"The exit status is COMMAND's.\n"
		"\n"
		"Examples:\n"
		"  sudo gpu-ftrace -o run -- glxgears\n"
		"  gpu-ftrace --kernels -- python3 train.py\n"
		"  sudo gpu-ftrace --rocm -- python3 train.py\n"
		"  gpu-ftrace --ctf -- python3 train.py\n",
	.more_help = grtrace_settings_help_options,
	.run = run,
};
