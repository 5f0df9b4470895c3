// SPDX-License-Identifier: GPL-2.0
#include "cli/export/export.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/read/rocprof/rocprof.h"
#include "cli/cli.h"
#include "cli/input/cpu.h"
#include "cli/options/selection.h"
#include "common/file.h"
#include "common/names.h"

struct output {
	const char *name;
	struct stat st;
};

/* "-" is standard input. */
static void refuse_path(const struct output *output, const char *path, const char *below)
{
	char whole[PATH_MAX];
	struct stat st;

	snprintf(whole, sizeof(whole), "%s%s", path, below);
	if (!(strcmp(whole, "-") ? stat(whole, &st) : fstat(STDIN_FILENO, &st)) &&
	    grtrace_is_same_file(&st, &output->st))
		grtrace_usage_error("%s is an input; give -o another name", output->name);
}

static void refuse_files(const struct output *output, const struct grtrace_input *list,
			 size_t count)
{
	for (size_t i = 0; i < count && S_ISREG(output->st.st_mode); i++)
		refuse_path(output, list[i].path, "");
}

static int refuse_file(void *output, const char *path)
{
	refuse_files(output, &(struct grtrace_input){ .path = (char *)path }, 1);
	return 0;
}

static void refuse_ctf(const struct output *output, const char *folder)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	char below[NAME_MAX + 2];

	while (dir && (entry = readdir(dir))) {
		snprintf(below, sizeof(below), "/%s", entry->d_name);
		if (strcmp(below, "/..") != 0)
			refuse_path(output, folder, below);
	}
	if (dir)
		closedir(dir);
}

static int refuse_inputs(const struct grtrace_inputs *inputs, const char *name)
{
	bool is_named = strcmp(name, "-") != 0;
	struct output output = { .name = is_named ? name : "standard output" };
	struct stat st;
	int err = 0;

	if (is_named ? stat(name, &output.st) : fstat(STDOUT_FILENO, &output.st))
		return 0;
	refuse_files(&output, inputs->traces, inputs->nr_traces);
	refuse_files(&output, inputs->logs, inputs->nr_logs);
	refuse_files(&output, inputs->cpu_files, inputs->nr_cpu_files);
	refuse_files(&output, inputs->rocprof_paths, inputs->nr_rocprof_paths);
	for (size_t i = 0; !err && i < inputs->nr_rocprof_paths; i++) {
		if (!stat(inputs->rocprof_paths[i].path, &st) && S_ISDIR(st.st_mode))
			err = grtrace_rocprof_find(inputs->rocprof_paths[i].path, refuse_file,
						   &output);
	}
	for (size_t i = 0; i < inputs->nr_ctf_folders; i++)
		refuse_ctf(&output, inputs->ctf_folders[i].path);
	return err;
}

/* Returns whether it is the second. */
static bool is_second(const char *what, const char *name, const char *first, const char *second)
{
	if (strcmp(name, first) != 0 && strcmp(name, second) != 0)
		grtrace_usage_error("there is no %s '%s' to export; choose %s or %s", what, name,
				    first, second);
	return !strcmp(name, second);
}

static void check_offset(const char *text)
{
	static const char *const movable[] = { "rocm", "rocprof", "cpu", NULL };
	char name[16];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, "="), text);
	if (grtrace_value_of(movable, name) < 0)
		grtrace_usage_error(
			"only the log, profiles and ioctls can be moved; write --clock-offset rocm=NS, rocprof=NS or cpu=NS");
}

static void check_usage(const struct grtrace_export_request *request, bool for_ctf)
{
	const struct grtrace_inputs *inputs = &request->inputs;

	if (!request->output)
		grtrace_usage_error("name the output with -o FILE, or -o - for standard output");
	if (for_ctf && !request->as_ctf)
		grtrace_usage_error("--schema, --add-kernels and --cpu are for --format ctf");
	if (request->as_ctf && !strcmp(request->output, "-"))
		grtrace_usage_error("a CTF trace is a folder; name one with -o");
	if (request->adds_kernels &&
	    (!inputs->nr_rocprof_paths || request->for_trace_compass ||
	     inputs->nr_traces + inputs->nr_logs + inputs->nr_cpu_files + inputs->nr_ctf_folders))
		grtrace_usage_error(
			"--add-kernels takes --rocprof and no other input, and writes the schema grtrace");
}

static int parse(struct grtrace_export_request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "amd-log", required_argument, NULL, 'A' },
		{ "clock-offset", required_argument, NULL, 'O' },
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		{ "schema", required_argument, NULL, 'S' },
		{ "add-kernels", no_argument, NULL, 'K' },
		GRTRACE_CPU_LONG,
		GRTRACE_ROCPROF_LONG,
		GRTRACE_SELECTION_LONGS,
		{ 0 },
	};
	struct grtrace_inputs *inputs = &request->inputs;
	bool for_ctf = false;
	int option, err = 0;

	while (!err && (option = grtrace_next_option(argc, argv, "+:i:o:", longs)) != -1) {
		for_ctf |= option == 'S' || option == 'K' || option == 'U';
		if (option == 'O')
			check_offset(optarg);
		if (option == 'o')
			request->output = optarg;
		else if (option == 'F')
			request->as_ctf = is_second("format", optarg, "perfetto", "ctf");
		else if (option == 'S')
			request->for_trace_compass =
				is_second("schema", optarg, "grtrace", "tracecompass");
		else if (option == 'K')
			request->adds_kernels = true;
		else if (!grtrace_selection_option(&request->selection, option, optarg))
			err = grtrace_inputs_option(inputs, option, optarg);
	}
	if (err)
		return err;
	if (optind < argc)
		grtrace_usage_error(
			"unexpected '%s'; name an input with -i, and the output with -o",
			argv[optind]);
	check_usage(request, for_ctf);
	return refuse_inputs(inputs, request->output);
}

static int add_event(void *data, const struct grtrace_event *event)
{
	struct grtrace_export_request *request = data;
	int err = grtrace_queues_add(&request->queues, event);

	return err ? err : grtrace_timeline_learn(&request->timeline, event);
}

static int read_queues(struct grtrace_export_request *request)
{
	struct grtrace_inputs *inputs = &request->inputs;
	struct grtrace_runtime *runtime = &request->runtime;
	int err = grtrace_queues_init(&request->queues);

	err = err ? err : grtrace_runtime_init(runtime);
	for (size_t i = 0; !err && i < inputs->nr_traces; i++) {
		struct grtrace_input *trace = &inputs->traces[i];

		err = grtrace_inputs_study(inputs, trace, add_event, request);
		err = err ? err : grtrace_queues_end_input(&request->queues, &trace->source);
	}
	request->timeline.workload_ns = request->queues.workload_ns;
	for (size_t i = 0; !err && i < inputs->nr_logs; i++) {
		err = grtrace_inputs_read_log(inputs, &inputs->logs[i], grtrace_runtime_add,
					      runtime);
		err = err ? err : grtrace_runtime_end_input(runtime);
	}
	err = err ? err : grtrace_runtime_finish(runtime);
	return err ? err : grtrace_queues_finish(&request->queues, runtime, &inputs->quality);
}

int grtrace_export_read(struct grtrace_export_request *request)
{
	const struct grtrace_trace *trace = &request->history.trace;
	struct grtrace_inputs *inputs = &request->inputs;
	int err = grtrace_inputs_open(inputs, true, true);
	/* CTF has the records as they are, and needs jobs only to choose among them. */
	bool needs_jobs = !request->as_ctf || !grtrace_selection_is_all(&request->selection);
	int64_t first_ns;

	if (!err && needs_jobs)
		err = grtrace_history_read(&request->history, inputs);
	err = err ? err : read_queues(request);
	err = err ? err : grtrace_profile_inputs_read(&request->profiles, inputs);
	if (!err && request->as_ctf)
		err = grtrace_cpu_inputs_read(inputs, NULL, NULL);
	if (err || !needs_jobs)
		return err;
	/* This one knows what stock events lack. Of the clock there is a warning already. */
	inputs->quality = trace->quality;
	inputs->quality.foreign_clock = false;
	request->clock_offset_ns = trace->nr_jobs ? trace->jobs[0]->clock_offset_ns : 0;
	first_ns = trace->nr_jobs ? trace->origin_ns : inputs->trace_times.first_ns;
	if (grtrace_inputs_first_other_ns(inputs) != INT64_MAX)
		first_ns = MIN(first_ns,
			       grtrace_inputs_first_other_ns(inputs) + request->clock_offset_ns);
	if (request->selection.relative)
		request->clock_offset_ns -= first_ns;
	return grtrace_history_select(&request->history, &request->selection, first_ns);
}

int grtrace_export_finish_profiles(struct grtrace_export_request *request)
{
	int err = grtrace_profile_inputs_finish(&request->profiles, &request->inputs,
						&request->timeline, &request->queues, 0);

	grtrace_profile_inputs_warn_timeless(&request->profiles, &request->inputs);
	return err;
}

int grtrace_export_reread_log(struct grtrace_inputs *inputs, size_t index, grtrace_log_fn fn,
			      void *data)
{
	size_t nr_warnings = inputs->nr_warnings;
	int err = grtrace_inputs_read_log(inputs, &inputs->logs[index], fn, data);

	/* The first reading gave them. */
	grtrace_inputs_forget_warnings(inputs, nr_warnings);
	return err;
}

struct grtrace_perfetto_rocm grtrace_export_chooser(const struct grtrace_export_request *request)
{
	return (struct grtrace_perfetto_rocm){ .queues = &request->queues,
					       .timeline = &request->timeline,
					       .selection = &request->selection,
					       .clock_offset_ns = request->clock_offset_ns,
					       .end_ns = request->inputs.trace_times.last_ns };
}

int grtrace_export_fail_empty(const struct grtrace_export_request *request)
{
	const struct grtrace_quality *quality = &request->inputs.quality;
	char selected[256];

	if (*grtrace_selection_describe(&request->selection, selected, sizeof(selected)))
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

	grtrace_inputs_init(&request.inputs);
	request.inputs.takes_ctf = true;
	grtrace_selection_init(&request.selection);
	err = parse(&request, argc, argv);
	if (!err)
		err = request.as_ctf ? grtrace_export_ctf(&request) :
				       grtrace_export_perfetto(&request);
	grtrace_profile_inputs_free(&request.profiles);
	grtrace_timeline_free(&request.timeline);
	grtrace_queues_free(&request.queues);
	grtrace_runtime_free(&request.runtime);
	grtrace_history_free(&request.history);
	grtrace_inputs_free(&request.inputs);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_export = {
	.name = "export",
	.summary = "write jobs, queues, ROCm calls and kernels for Perfetto, or as a CTF trace",
	.help = "usage: grtrace export [-i FILE]... [--amd-log FILE]... [--rocprof PATH]... -o OUT [OPTION...]\n"
		"\n"
		"For Perfetto it writes rings with their jobs and depths, arrows for submissions and\n"
		"dependencies, queues, calls and kernels. As CTF it writes every record of the inputs, for\n"
		"Babeltrace and Trace Compass. With no input it reads the live buffer of 'grtrace start'.\n"
		"\n"
		"  -o, --output OUT      a file, or - for standard output; for CTF a folder. An earlier one is\n"
		"                        replaced only once the new one is whole\n"
		"      --format NAME     perfetto (the default), which is Trace Event JSON; or ctf\n"
		"      --schema NAME     of CTF: grtrace (the default), as the run-time tracer writes it; or\n"
		"                        tracecompass, for the ROCm analysis of Trace Compass\n"
		"      --add-kernels     add the kernels of --rocprof to the run-time CTF trace OUT\n"
		"  -i, --input FILE      a trace, or a folder made by gpu-ftrace with its logs; repeatable\n"
		"      --amd-log FILE    the output of AMD_LOG_LEVEL, or a folder of such files; repeatable\n" GRTRACE_ROCPROF_HELP
		"      --cpu FILE        for CTF: the ioctls that grtrace-bpf-annotate wrote; repeatable\n"
		"      --clock-offset SOURCE=NS\n"
		"                        add NS to the times of rocm, rocprof or cpu; repeatable\n"
		"\n"
		"These choose queues, calls and kernels too, which are on no ring or device.\n" GRTRACE_SELECTION_HELP
		"\n"
		"Examples:\n"
		"  grtrace export -i trace.dat --format perfetto -o trace.json\n"
		"  grtrace export -i gpu-ftrace-20260101-120000 --relative --from 2 --to 3 -o part.json\n"
		"  grtrace export -i trace.dat --rocprof profile/ --format ctf -o trace-ctf\n",
	.run = run,
};
