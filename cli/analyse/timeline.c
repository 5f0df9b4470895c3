// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/timeline/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/output/timeline/sorter.h"
#include "analysis/query/records/records.h"
#include "analysis/query/records/spans.h"
#include "cli/cli.h"
#include "cli/input/cpu.h"
#include "cli/analyse/follow.h"
#include "cli/input/profiles.h"
#include "cli/options/values.h"
#include "common/units.h"

#define DETAIL_MAX 4096
/* Threads write a log a little out of order. Its earliest record is among this many. */
#define LOG_OPENING 10000

struct request {
	struct grtrace_inputs inputs;
	struct grtrace_times window;
	bool relative;
	bool stats_only;
	struct grtrace_follow_options follow;

	struct grtrace_timeline timeline;
	struct grtrace_profile_inputs profiles;
	/* Only with profiles, for the evictions. */
	struct grtrace_queues queues;
	struct grtrace_sorter *sorter;
	struct grtrace_timeline_output output;
	int64_t origin_ns;
	int64_t log_records;
	int64_t timeless;
	int64_t ownerless;
};

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		GRTRACE_INPUT_LONGS,
		GRTRACE_CPU_LONG,
		GRTRACE_ROCPROF_LONG,
		GRTRACE_FOLLOW_LONGS,
		{ "from", required_argument, NULL, '<' },
		{ "to", required_argument, NULL, '>' },
		{ "relative", no_argument, NULL, 'R' },
		{ "stats-only", no_argument, NULL, 'S' },
		{ 0 },
	};
	static const char shorts[] = "+:" GRTRACE_INPUT_SHORTS GRTRACE_FOLLOW_SHORTS;
	bool for_stored = false;
	int option, err = 0;

	while (!err && (option = grtrace_next_option(argc, argv, shorts, longs)) != -1) {
		if (grtrace_follow_option(&request->follow, option, optarg))
			continue;
		for_stored |= option != 'P' && option != 'F' && option != 'S';
		if (option == '<')
			request->window.first_ns = grtrace_parse_time(optarg, "the timeline");
		else if (option == '>')
			request->window.last_ns = grtrace_parse_time(optarg, "the timeline");
		else if (option == 'R')
			request->relative = true;
		else if (option == 'S')
			request->stats_only = true;
		else
			err = grtrace_inputs_option(&request->inputs, option, optarg);
	}
	if (!err && optind < argc)
		grtrace_usage_error("unexpected '%s'; name an input with -i or --amd-log",
				    argv[optind]);
	if (request->window.first_ns > request->window.last_ns)
		grtrace_usage_error("--from is after --to");
	grtrace_follow_check_options(&request->follow, for_stored);
	return err;
}

/* Makes its time the one that is shown. */
static bool is_wanted(struct request *request, struct grtrace_row *row)
{
	int64_t pid = request->inputs.pid;

	row->time_ns -= request->origin_ns;
	return row->time_ns >= request->window.first_ns &&
	       row->time_ns <= request->window.last_ns &&
	       (pid == GRTRACE_UNKNOWN || grtrace_timeline_is_of(&request->timeline, row, pid));
}

static int take(struct request *request, const struct grtrace_row *row)
{
	return request->stats_only ? grtrace_timeline_count_row(&request->output, row) :
				     grtrace_sorter_add(request->sorter, row);
}

static int add_event(void *data, const struct grtrace_event *event)
{
	struct request *request = data;
	char detail[DETAIL_MAX];
	struct grtrace_row row;

	if (!event->name)
		return 0;
	grtrace_timeline_event_row(&request->timeline, event, &row);
	row.time_ns += request->inputs.offsets_ns[row.source];
	if (!is_wanted(request, &row))
		return 0;
	if (!request->stats_only) {
		grtrace_event_describe(event, detail, sizeof(detail));
		row.detail = detail;
	}
	return take(request, &row);
}

static int add_log_record(void *data, const struct grtrace_log_record *record)
{
	struct request *request = data;
	struct grtrace_row row;

	request->ownerless += record->pid == GRTRACE_UNKNOWN;
	if (record->time_ns == GRTRACE_UNKNOWN) {
		request->timeless++;
		return 0;
	}
	grtrace_timeline_log_row(&request->timeline, record, &row);
	return is_wanted(request, &row) ? take(request, &row) : 0;
}

static int peek_log_record(void *data, const struct grtrace_log_record *record)
{
	struct request *request = data;

	return record->time_ns != GRTRACE_UNKNOWN && ++request->log_records == LOG_OPENING ?
		       -ECANCELED :
		       0;
}

static int add_ioctl(void *data, const struct grtrace_ioctl_record *record,
		     const struct grtrace_ioctl *call)
{
	struct request *request = data;
	char detail[DETAIL_MAX];
	struct grtrace_row row = { record->time_ns, GRTRACE_SOURCE_CPU,
				   record->is_exit ? "ioctl_exit" : "ioctl_enter", record->pid,
				   detail };

	if (!is_wanted(request, &row))
		return 0;
	grtrace_ioctl_describe(record, call, detail, sizeof(detail));
	return take(request, &row);
}

static int add_span(void *data, const struct grtrace_rocm_span *span)
{
	struct request *request = data;
	char detail[GRTRACE_SPAN_DETAIL_MAX];
	struct grtrace_row row;
	int err = 0;

	for (int end = 0; !err && end < 2 && span->field[GRTRACE_SPAN_BEGIN + end] >= 0; end++) {
		grtrace_span_row(span, end, &row, request->stats_only ? NULL : detail);
		if (is_wanted(request, &row))
			err = take(request, &row);
	}
	return err;
}

static int learn(void *data, const struct grtrace_event *event)
{
	struct request *request = data;
	int err = request->queues.state ? grtrace_queues_add(&request->queues, event) : 0;

	return err ? err : grtrace_timeline_learn(&request->timeline, event);
}

static int read_profiles(struct request *request)
{
	static const struct grtrace_runtime no_log;
	struct grtrace_inputs *inputs = &request->inputs;
	int err = grtrace_queues_finish(&request->queues, &no_log, &inputs->quality);

	err = err ? err : grtrace_profile_inputs_read(&request->profiles, inputs);
	if (!err)
		err = grtrace_profile_inputs_finish(&request->profiles, inputs, &request->timeline,
						    &request->queues,
						    inputs->offsets_ns[GRTRACE_SOURCE_KFD]);
	grtrace_profile_inputs_warn_timeless(&request->profiles, inputs);
	return err;
}

static int find_origin(struct request *request)
{
	struct grtrace_inputs *inputs = &request->inputs;
	size_t nr_warnings = inputs->nr_warnings;
	int err = grtrace_cpu_inputs_read(inputs, NULL, NULL);

	if (err)
		return err;
	for (size_t i = 0; i < inputs->nr_logs; i++) {
		request->log_records = 0;
		err = grtrace_inputs_read_log(inputs, &inputs->logs[i], peek_log_record, request);
		if (err && err != -ECANCELED)
			return err;
	}
	/* The full reading gives them again. */
	grtrace_inputs_forget_warnings(inputs, nr_warnings);
	request->origin_ns =
		MIN(inputs->trace_times.first_ns, grtrace_inputs_first_other_ns(inputs));
	return 0;
}

/* Traces are read twice: the first time shows their clocks, and whose contexts and pids are whose. */
static int read_inputs(struct request *request)
{
	struct grtrace_timeline *timeline = &request->timeline;
	struct grtrace_inputs *inputs = &request->inputs;
	int err = grtrace_inputs_open(inputs, true, request->relative);

	if (!err && grtrace_inputs_have_profiles(inputs))
		err = grtrace_queues_init(&request->queues);
	for (size_t i = 0; !err && i < inputs->nr_traces; i++) {
		err = grtrace_inputs_study(inputs, &inputs->traces[i], learn, request);
		if (!err && request->queues.state)
			err = grtrace_queues_end_input(&request->queues, &inputs->traces[i].source);
		if (inputs->traces[i].source.workload_ns)
			timeline->workload_ns = inputs->traces[i].source.workload_ns;
	}
	if (!err && request->queues.state)
		err = read_profiles(request);
	if (!err && request->relative)
		err = find_origin(request);
	for (size_t i = 0; !err && i < inputs->nr_traces; i++) {
		grtrace_timeline_begin(timeline, &inputs->traces[i].source,
				       inputs->traces[i].on_other_clock);
		err = grtrace_inputs_reread(&inputs->traces[i], add_event, request);
	}
	for (size_t i = 0; !err && i < inputs->nr_logs; i++)
		err = grtrace_inputs_read_log(inputs, &inputs->logs[i], add_log_record, request);
	err = err ? err : grtrace_profile_walk(&request->profiles.profile, add_span, request);
	return err ? err : grtrace_cpu_inputs_read(inputs, add_ioctl, request);
}

static int print(struct request *request)
{
	struct grtrace_inputs *inputs = &request->inputs;
	int err = 0;

	if (request->timeless)
		grtrace_inputs_warn(inputs,
				    "%" PRId64 " records of the log have no time, and are left out",
				    request->timeless);
	if (request->ownerless && inputs->pid != GRTRACE_UNKNOWN)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" records of the log have no pid, so --pid leaves them out; log at level 5, or to a file for each process",
			request->ownerless);
	if (inputs->nr_logs && grtrace_timeline_is_unsure(&request->timeline, inputs->pid))
		grtrace_inputs_warn(
			inputs,
			"another container has a process with the same pid inside, so --pid leaves out the log's records; give the pid that the log has");
	for (const char *const *warning = grtrace_inputs_warnings(inputs); *warning; warning++)
		grtrace_warn("%s", *warning);
	if (request->stats_only)
		grtrace_timeline_put_counts(&request->output);
	else
		err = grtrace_sorter_drain(request->sorter, grtrace_timeline_put_row,
					   &request->output);
	if (!err && !request->stats_only)
		grtrace_timeline_end_rows(&request->output);
	if (!err && !request->output.nr_rows)
		grtrace_warn(
			"no record is left to show; --stats-only without --pid, --from and --to tells what there is");
	return err;
}

static int run(int argc, char **argv)
{
	struct request request = { .window = { INT64_MIN, INT64_MAX } };
	int err;

	grtrace_inputs_init(&request.inputs);
	request.inputs.takes_ctf = true;
	grtrace_follow_defaults(&request.follow);
	err = parse(&request, argc, argv);
	if (!err && request.follow.wanted)
		return grtrace_exit_status(grtrace_follow(&request.follow, request.inputs.format,
							  request.inputs.pid, request.stats_only));
	request.output =
		(struct grtrace_timeline_output){ .out = stdout, .format = request.inputs.format };
	request.sorter = err ? NULL : grtrace_sorter_new(GRTRACE_SORTER_MEMORY);
	err = request.sorter ? read_inputs(&request) : -EINVAL;
	if (!err)
		err = print(&request);
	free(request.output.counts);
	grtrace_sorter_free(request.sorter);
	grtrace_profile_inputs_free(&request.profiles);
	grtrace_queues_free(&request.queues);
	grtrace_timeline_free(&request.timeline);
	grtrace_inputs_free(&request.inputs);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_timeline = {
	.name = "timeline",
	.summary = "list the records of traces and ROCm logs in time order",
	.help = "usage: grtrace timeline [-i FILE]... [--amd-log FILE]... [OPTION...]\n"
		"       grtrace timeline --follow [OPTION...]\n"
		"\n"
		"Merges all records on CLOCK_MONOTONIC: GPU jobs, KFD, the ROCm log, CTF traces, rocprof's\n"
		"kernels, ioctls, and any other events and functions. With no input it reads the live buffer\n"
		"of 'grtrace start'.\n"
		"\n" GRTRACE_INPUT_HELP GRTRACE_CPU_HELP GRTRACE_ROCPROF_HELP
		"      --from TIME       leave out what is earlier: seconds as shown, or such as 500ms\n"
		"      --to TIME         leave out what is later\n"
		"      --relative        count time from the inputs' first record, also for --from and --to\n"
		"      --stats-only      just the count, and the first and last time, of each event\n"
		"\n" GRTRACE_FOLLOW_HELP "\n"
		"Examples:\n"
		"  grtrace timeline -i gpu-ftrace-20260101-120000 --relative --to 2 --pid 4242\n"
		"  grtrace timeline -i trace.dat --amd-log vllm.log --stats-only\n"
		"  sudo grtrace timeline --follow --level summary\n",
	.run = run,
};
