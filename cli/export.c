// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "analysis/output/perfetto.h"
#include "cli/cli.h"
#include "cli/history.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "common/units.h"

#define LARGE_BYTES (256L << 20)

struct request {
	struct grtrace_inputs inputs;
	struct grtrace_selection selection;
	const char *output;

	struct grtrace_history history;
	struct grtrace_queues queues;
	struct grtrace_runtime runtime;
	struct grtrace_timeline timeline;
	/* The selection's clock less CLOCK_MONOTONIC. */
	int64_t clock_offset_ns;
};

static bool is_same_file(const char *path, const char *name, const struct stat *file)
{
	char whole[PATH_MAX];
	struct stat st;

	snprintf(whole, sizeof(whole), "%s%s", path, name);
	return !stat(whole, &st) && st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

static void refuse_to_replace(const char *output, const struct grtrace_input *list, size_t count)
{
	struct stat st;

	for (size_t i = 0; i < count && !stat(output, &st) && S_ISREG(st.st_mode); i++) {
		if (is_same_file(list[i].path, "", &st) ||
		    is_same_file(list[i].path, "/trace.dat", &st))
			grtrace_usage_error("%s is an input; give -o another name", output);
	}
}

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "amd-log", required_argument, NULL, 'A' },
		{ "clock-offset", required_argument, NULL, 'O' },
		{ "format", required_argument, NULL, 'F' },
		{ "output", required_argument, NULL, 'o' },
		GRTRACE_SELECTION_LONGS,
		{ 0 },
	};
	struct grtrace_inputs *inputs = &request->inputs;
	int option, err = 0;

	while (!err && (option = grtrace_next_option(argc, argv, "+:i:o:", longs)) != -1) {
		if (option == 'F' && strcmp(optarg, "perfetto") != 0)
			grtrace_usage_error("there is no format '%s' to export; choose perfetto",
					    optarg);
		if (option == 'O' && strncmp(optarg, "rocm=", strlen("rocm=")) != 0)
			grtrace_usage_error(
				"only the log can be moved; write --clock-offset rocm=NS");
		if (option == 'o')
			request->output = optarg;
		else if (option != 'F' &&
			 !grtrace_selection_option(&request->selection, option, optarg))
			err = grtrace_inputs_option(inputs, option, optarg);
	}
	if (err)
		return err;
	if (optind < argc)
		grtrace_usage_error(
			"unexpected '%s'; name an input with -i, and the output with -o",
			argv[optind]);
	if (!request->output)
		grtrace_usage_error("name the output with -o FILE, or -o - for standard output");
	refuse_to_replace(request->output, inputs->traces, inputs->nr_traces);
	refuse_to_replace(request->output, inputs->logs, inputs->nr_logs);
	return 0;
}

static int add_event(void *data, const struct grtrace_event *event)
{
	struct request *request = data;
	int err = grtrace_queues_add(&request->queues, event);

	return err ? err : grtrace_timeline_learn(&request->timeline, event);
}

static int read_queues(struct request *request)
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

static int read_inputs(struct request *request)
{
	const struct grtrace_trace *trace = &request->history.trace;
	struct grtrace_inputs *inputs = &request->inputs;
	int err = grtrace_inputs_open(inputs, true, true);
	int64_t first_ns;

	err = err ? err : grtrace_history_read(&request->history, inputs);
	err = err ? err : read_queues(request);
	if (err)
		return err;
	/* This one knows what stock events lack. Of the clock there is a warning already. */
	inputs->quality = trace->quality;
	inputs->quality.foreign_clock = false;
	request->clock_offset_ns = trace->nr_jobs ? trace->jobs[0]->clock_offset_ns : 0;
	first_ns = trace->nr_jobs ? trace->origin_ns : inputs->trace_times.first_ns;
	if (inputs->log_times.first_ns != INT64_MAX)
		first_ns = MIN(first_ns, inputs->log_times.first_ns + request->clock_offset_ns);
	if (request->selection.relative)
		request->clock_offset_ns -= first_ns;
	return grtrace_history_select(&request->history, &request->selection, first_ns);
}

/* The whole second before all that is drawn. */
static int64_t origin_ns(const struct request *request)
{
	const struct grtrace_queues *queues = &request->queues;
	int64_t first_ns = request->inputs.log_times.first_ns;

	if (request->history.nr_selected)
		first_ns = MIN(first_ns, request->history.lives.lives[0].from_ns);
	for (size_t i = 0; i < queues->nr_queues; i++) {
		if (queues->queues[i]->first_ns >= 0)
			first_ns = MIN(first_ns, queues->queues[i]->first_ns);
	}
	for (size_t i = 0; i < queues->nr_faults; i++)
		first_ns = MIN(first_ns, queues->faults[i].time_ns);
	for (size_t i = 0; i < queues->nvidia.nr_spans; i++)
		first_ns = MIN(first_ns, queues->nvidia.spans[i].from_ns);
	return first_ns == INT64_MAX ? 0 : first_ns - first_ns % GRTRACE_NS_PER_S;
}

static int put_logs(struct grtrace_inputs *inputs, struct grtrace_perfetto_rocm *rocm)
{
	size_t nr_warnings = inputs->nr_warnings;
	int err = 0;

	for (size_t i = 0; !err && i < inputs->nr_logs; i++) {
		rocm->path = inputs->logs[i].path;
		err = grtrace_inputs_read_log(inputs, &inputs->logs[i], grtrace_perfetto_put_record,
					      rocm);
		grtrace_perfetto_end_log(rocm);
	}
	/* The first reading gave them. */
	for (; inputs->nr_warnings > nr_warnings; inputs->nr_warnings--)
		free(inputs->warnings[inputs->nr_warnings - 1]);
	if (rocm->timeless)
		grtrace_inputs_warn(inputs,
				    "%" PRId64
				    " calls and launches of the log have no time, and are left out",
				    rocm->timeless);
	return err;
}

static int fail_empty(const struct request *request)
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

static int put_perfetto(struct request *request, FILE *out)
{
	const struct grtrace_history *history = &request->history;
	struct grtrace_inputs *inputs = &request->inputs;
	struct grtrace_json_trace json;
	struct grtrace_perfetto_rocm rocm = { .json = &json,
					      .queues = &request->queues,
					      .timeline = &request->timeline,
					      .selection = &request->selection,
					      .clock_offset_ns = request->clock_offset_ns,
					      .end_ns = inputs->trace_times.last_ns };
	const char *const *warnings;
	int err;

	grtrace_json_begin(&json, out, origin_ns(request));
	grtrace_perfetto_put_jobs(&json, &history->lives, history->selected, history->nr_selected);
	grtrace_perfetto_put_queues(&rocm);
	grtrace_perfetto_put_tsgs(&rocm);
	err = put_logs(inputs, &rocm);
	warnings = grtrace_inputs_warnings(inputs);
	if (grtrace_json_end(&json, warnings) || err)
		return err ? err : json.err;
	for (; *warnings; warnings++)
		grtrace_warn("%s", *warnings);
	if (ftell(out) > LARGE_BYTES)
		grtrace_warn(
			"the output is over 256 MiB, which may be too much for a browser; narrow it with --from and --to");
	return json.nr_events ? 0 : fail_empty(request);
}

static int export(struct request *request)
{
	struct grtrace_output_file file;
	int err = grtrace_output_file_open(&file, request->output);

	if (err)
		return err;
	err = read_inputs(request);
	err = grtrace_output_file_close(&file, err ? err : put_perfetto(request, file.out));
	if (!err && file.target[0])
		grtrace_info("wrote %s; open it in ui.perfetto.dev or chrome://tracing",
			     request->output);
	return err;
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int err;

	grtrace_inputs_init(&request.inputs);
	grtrace_selection_init(&request.selection);
	err = parse(&request, argc, argv);
	if (!err)
		err = export(&request);
	grtrace_timeline_free(&request.timeline);
	grtrace_queues_free(&request.queues);
	grtrace_runtime_free(&request.runtime);
	grtrace_history_free(&request.history);
	grtrace_inputs_free(&request.inputs);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_export = {
	.name = "export",
	.summary = "write jobs, queues and ROCm calls for Perfetto or chrome://tracing",
	.help = "usage: grtrace export [-i FILE]... [--amd-log FILE]... -o FILE [OPTION...]\n"
		"\n"
		"Writes rings with their jobs and depths, arrows for submissions and dependencies, KFD queues\n"
		"and HIP calls. With no input it reads the live buffer of 'grtrace start'.\n"
		"\n"
		"  -o, --output FILE     replaced only once the new one is whole; - is standard output\n"
		"      --format NAME     perfetto (the default): Trace Event JSON\n"
		"  -i, --input FILE      a trace, or a folder made by gpu-ftrace with its logs; repeatable\n"
		"      --amd-log FILE    the output of AMD_LOG_LEVEL, or a folder of such files; repeatable\n"
		"      --clock-offset rocm=NS\n"
		"                        add NS to the times of the logs\n"
		"\n"
		"These choose queues and calls too, which are on no ring or device.\n" GRTRACE_SELECTION_HELP
		"\n"
		"Examples:\n"
		"  grtrace export -i trace.dat --format perfetto -o trace.json\n"
		"  grtrace export -i gpu-ftrace-20260101-120000 --relative --from 2 --to 3 -o part.json\n",
	.run = run,
};
