// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/queues/queues.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/model/stock/stock.h"
#include "cli/cli.h"
#include "cli/input/profiles.h"
#include "common/names.h"

struct request {
	struct grtrace_inputs inputs;
	int part;
	struct grtrace_queues queues;
	struct grtrace_runtime runtime;
	struct grtrace_profile_inputs profiles;
	/* Only with profiles, for their pids. */
	struct grtrace_timeline timeline;
};

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = { GRTRACE_INPUT_LONGS,
					       GRTRACE_ROCPROF_LONG,
					       { "table", required_argument, NULL, 'T' },
					       { 0 } };
	int option, err = 0;

	while (!err &&
	       (option = grtrace_next_option(argc, argv, "+:" GRTRACE_INPUT_SHORTS, longs)) != -1) {
		if (option != 'T')
			err = grtrace_inputs_option(&request->inputs, option, optarg);
		else if ((request->part = grtrace_value_of(grtrace_part_names, optarg)) < 0)
			grtrace_usage_error(
				"there is no table '%s'; choose queues, evictions, dispatches, kcqs, faults, totals, kernels, counters, copies, evicted_kernels, tsgs, xids or tsg_counts",
				optarg);
	}
	if (!err && optind < argc)
		grtrace_usage_error("unexpected '%s'; name an input with -i or --amd-log",
				    argv[optind]);
	if (!err && request->part && request->inputs.format != GRTRACE_FORMAT_CSV)
		grtrace_usage_error("--table is for --format csv; text and JSON have all tables");
	return err;
}

static int add_event(void *data, const struct grtrace_event *event)
{
	struct request *request = data;
	/* Jobs are only counted here, and must keep their place among KFD's events. */
	int source = event->function ? GRTRACE_SOURCE_FTRACE : GRTRACE_SOURCE_KFD;
	int64_t offset_ns =
		request->inputs.offsets_ns[event->type == GRTRACE_EVENT_TSG ? GRTRACE_SOURCE_NVIDIA :
									      source];
	struct grtrace_event shifted;
	struct grtrace_kfd_record kfd;
	struct grtrace_tsg_record tsg;

	if (grtrace_inputs_have_profiles(&request->inputs) && !event->from_stock) {
		int err = grtrace_timeline_learn(&request->timeline, event);

		if (err)
			return err;
	}
	if (!offset_ns)
		return grtrace_queues_add(&request->queues, event);
	shifted = *event;
	shifted.stamp_ns = MAX(MIN(event->stamp_ns, INT64_MAX / 2) + offset_ns, 0);
	if (event->type <= GRTRACE_EVENT_KFD)
		shifted.field[GRTRACE_FIELD_TIME] =
			MAX(event->field[GRTRACE_FIELD_TIME] + offset_ns, 0);
	if (event->type == GRTRACE_EVENT_KFD) {
		kfd = *event->kfd;
		kfd.time_ns = shifted.field[GRTRACE_FIELD_TIME];
		shifted.kfd = &kfd;
	}
	if (event->type == GRTRACE_EVENT_TSG) {
		tsg = *event->tsg;
		tsg.time_ns = shifted.field[GRTRACE_FIELD_TIME];
		shifted.tsg = &tsg;
	}
	return grtrace_queues_add(&request->queues, &shifted);
}

/* With AMD's DKMS scheduler, only stock events tell of the jobs on KCQs. */
static int read_trace(struct request *request, struct grtrace_input *trace)
{
	struct grtrace_inputs *inputs = &request->inputs;
	struct grtrace_source shifted;
	struct grtrace_stock *stock;
	int err = grtrace_stock_open(&stock, add_event, request);

	if (!err)
		err = grtrace_stock_close(stock, grtrace_inputs_study(inputs, trace,
								      grtrace_stock_add, stock));
	shifted = trace->source;
	shifted.last_stamp_ns =
		MIN(shifted.last_stamp_ns, INT64_MAX / 2) + inputs->offsets_ns[GRTRACE_SOURCE_KFD];
	return err ? err : grtrace_queues_end_input(&request->queues, &shifted);
}

static int add_span(void *data, const struct grtrace_rocm_span *span)
{
	struct request *request = data;
	int64_t pid = request->inputs.pid;

	if (grtrace_profile_is_second_view(&request->profiles.profile, span) ||
	    (pid != GRTRACE_UNKNOWN && pid != span->field[GRTRACE_SPAN_PID] &&
	     pid != span->field[GRTRACE_SPAN_HOST_PID]))
		return 0;
	return grtrace_kernels_add(&request->queues.kernels, span);
}

static int read_profiles(struct request *request)
{
	struct grtrace_profile_inputs *profiles = &request->profiles;
	int err = grtrace_profile_inputs_read(profiles, &request->inputs);

	request->timeline.workload_ns = request->queues.workload_ns;
	if (!err)
		err = grtrace_profile_inputs_finish(profiles, &request->inputs, &request->timeline,
						    &request->queues, 0);
	err = err ? err : grtrace_profile_walk(&profiles->profile, add_span, request);
	return err ? err : grtrace_kernels_finish(&request->queues.kernels);
}

static int read_inputs(struct request *request)
{
	struct grtrace_inputs *inputs = &request->inputs;
	int err = grtrace_inputs_open(inputs, false, false);

	for (size_t i = 0; !err && i < inputs->nr_traces; i++)
		err = read_trace(request, &inputs->traces[i]);
	for (size_t i = 0; !err && i < inputs->nr_logs; i++) {
		err = grtrace_inputs_read_log(inputs, &inputs->logs[i], grtrace_runtime_add,
					      &request->runtime);
		if (!err)
			err = grtrace_runtime_end_input(&request->runtime);
	}
	if (!err)
		err = grtrace_runtime_finish(&request->runtime);
	if (!err)
		err = grtrace_queues_finish(&request->queues, &request->runtime, &inputs->quality);
	return err || !grtrace_inputs_have_profiles(inputs) ? err : read_profiles(request);
}

static void warn_of_joins(struct grtrace_inputs *inputs, const struct grtrace_queues *queues)
{
	int64_t by_time = 0, proxies = 0, unjoined = 0, in_trace = 0, twice = 0;

	for (size_t i = 0; i < queues->nr_queues; i++) {
		by_time += queues->queues[i]->join == GRTRACE_JOIN_TIME;
		proxies += queues->queues[i]->join == GRTRACE_JOIN_PROXY;
		unjoined += !queues->queues[i]->in_trace && !queues->queues[i]->maybe_twice;
		twice += queues->queues[i]->maybe_twice;
		in_trace += queues->queues[i]->in_trace;
	}
	if (by_time)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" queues are joined by time alone, as function tracing shows no addresses",
			by_time);
	if (proxies)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" queues are joined by process, size and time: the log gives them other addresses than the kernel, as it does under a profiler",
			proxies);
	if (queues->ambiguous)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" queues of the log fit several of the kernel's, and are listed apart, but not counted; a log from the program's start, with pids (level 5, or a file for each process), tells them apart",
			queues->ambiguous);
	if (twice > queues->ambiguous)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" rows are only the rings of other rows' queues, and are not counted: this ROCm's log names a queue in two ways, which only a trace can join",
			twice - queues->ambiguous);
	if (queues->repeats.count)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" events lie within the time of an earlier trace, and are left out as repeats; look at traces of different machines or boots one by one",
			queues->repeats.count);
	if (queues->repeats.out_of_order)
		grtrace_inputs_warn(
			inputs,
			"the traces are not in time order, so a queue that is in several is listed for each; name the oldest first");
	if (in_trace && unjoined)
		grtrace_inputs_warn(
			inputs,
			"%" PRId64
			" queues of the log match none in the trace, and are listed by themselves",
			unjoined);
}

static int print(struct request *request)
{
	struct grtrace_inputs *inputs = &request->inputs;
	struct grtrace_queues *queues = &request->queues;
	const char *const *warnings;
	struct grtrace_table table;

	if (!queues->nr_queues && !inputs->quality.events && inputs->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (!queues->nr_queues && !queues->nr_dispatches && !queues->nvidia.seen &&
	    (inputs->nr_traces || !request->profiles.profile.nr_spans))
		grtrace_inputs_warn(
			inputs,
			"no user queues were found; record with 'sudo gpu-ftrace --rocm -- PROGRAM', or give a log made with AMD_LOG_LEVEL=3 or more");
	else if (!queues->nr_queues && !queues->kernels.table && inputs->pid != GRTRACE_UNKNOWN &&
		 request->profiles.profile.nr_spans)
		grtrace_inputs_warn(inputs,
				    "no kernel or copy belongs to pid %" PRId64
				    "; leave out --pid to see whose there are",
				    inputs->pid);
	warn_of_joins(inputs, queues);
	if (inputs->pid != GRTRACE_UNKNOWN && (queues->nr_queues || queues->nvidia.seen)) {
		grtrace_queues_select(queues, inputs->pid);
		if (!queues->nr_queues && !queues->nvidia.nr_tsgs)
			grtrace_inputs_warn(inputs,
					    "no queue belongs to pid %" PRId64
					    "; leave out --pid to see whose there are",
					    inputs->pid);
	}
	warnings = grtrace_inputs_warnings(inputs);
	if (inputs->format == GRTRACE_FORMAT_TEXT) {
		grtrace_queues_put_text(stdout, queues, warnings);
		return 0;
	}
	for (const char *const *warning = warnings; *warning; warning++)
		grtrace_warn("%s", *warning);
	if (inputs->format == GRTRACE_FORMAT_CSV && !request->part && queues->nvidia.nr_tsgs)
		grtrace_info("this table has KFD's queues; for NVIDIA's TSGs add --table tsgs");
	if (inputs->format == GRTRACE_FORMAT_CSV && !request->part && queues->kernels.nr_kernels)
		grtrace_info("this table has KFD's queues; for the kernels add --table kernels");
	table = grtrace_queues_table(queues, request->part);
	if (inputs->format == GRTRACE_FORMAT_JSON)
		grtrace_queues_put_json(stdout, queues, warnings);
	else
		grtrace_table_put_csv(stdout, &table, true);
	return 0;
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int err;

	grtrace_inputs_init(&request.inputs);
	request.inputs.takes_ctf = true;
	err = parse(&request, argc, argv);
	if (!err)
		err = grtrace_queues_init(&request.queues);
	if (!err)
		err = grtrace_runtime_init(&request.runtime);
	if (!err)
		err = read_inputs(&request);
	if (!err)
		err = print(&request);
	grtrace_queues_free(&request.queues);
	grtrace_profile_inputs_free(&request.profiles);
	grtrace_timeline_free(&request.timeline);
	grtrace_runtime_free(&request.runtime);
	grtrace_inputs_free(&request.inputs);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_queues_command = {
	.name = "queues",
	.summary =
		"show ROCm's queues: creation, MQDs, evictions and dispatches; and NVIDIA's TSGs",
	.help = "usage: grtrace queues [-i FILE]... [--amd-log FILE]... [OPTION...]\n"
		"\n"
		"Shows each KFD queue's life, from a trace, from the ROCm log, or from both joined, and\n"
		"each NVIDIA TSG's. With no input it reads the live buffer of 'grtrace start'.\n"
		"With a profile it also sums up kernels, counters and copies, and finds the evicted kernels.\n"
		"\n" GRTRACE_INPUT_HELP GRTRACE_ROCPROF_HELP
		"      --table NAME      for CSV: queues (the default), evictions, dispatches, kcqs,\n"
		"                        faults or totals; for NVIDIA, tsgs, xids or tsg_counts; for a profile,\n"
		"                        kernels, counters, copies or evicted_kernels\n"
		"\n"
		"Examples:\n"
		"  grtrace queues -i gpu-ftrace-20260101-120000\n"
		"  grtrace queues -i trace.dat --amd-log vllm.log --format csv --table evictions\n"
		"  grtrace queues -i trace.dat --rocprof profile/\n",
	.run = run,
};
