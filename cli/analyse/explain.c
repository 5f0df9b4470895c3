// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/explain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/output/flight.h"
#include "cli/cli.h"
#include "cli/input/cpu.h"
#include "cli/input/history.h"
#include "cli/options/selection.h"
#include "cli/options/values.h"
#include "common/names.h"

struct request {
	struct grtrace_inputs inputs;
	struct grtrace_selection selection;
	int part;
	/* As it was written, or NULL for the slowest. */
	const char *job;
	uint64_t ctx;
	uint64_t seqno;

	char selected[256];
	struct grtrace_history history;
	struct grtrace_causes causes;
	struct grtrace_explanation explanation;
};

static void take_job(struct request *request, const char *text)
{
	if (!grtrace_parse_job(text, &request->ctx, &request->seqno))
		grtrace_usage_error(
			"'%s' is not a job; give CTX:SEQNO as 'grtrace report --jobs' shows them, like 14:3, and name an input with -i",
			text);
	if (request->job)
		grtrace_usage_error("give one job, not both %s and %s", request->job, text);
	request->job = text;
}

static int parse(struct request *request, int argc, char **argv)
{
	static const struct option longs[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "format", required_argument, NULL, 'F' },
		{ "table", required_argument, NULL, 'T' },
		GRTRACE_CPU_LONG,
		GRTRACE_SELECTION_LONGS,
		{ 0 },
	};
	bool has_table = false;
	int err = 0;

	while (!err && optind < argc) {
		int option = grtrace_next_option(argc, argv, "+:i:", longs);

		if (option == -1 && optind < argc) {
			take_job(request, argv[optind++]);
			/* After "--", getopt would go back to it. */
			if (optind > 2 && !strcmp(argv[optind - 2], "--"))
				break;
		} else if (option == 'T') {
			has_table = true;
			request->part = grtrace_value_of(grtrace_explain_part_names, optarg);
			if (request->part < 0)
				grtrace_usage_error(
					"there is no table '%s'; choose path, reasons, culprits, delays or ioctl",
					optarg);
		} else if (option != -1 &&
			   !grtrace_selection_option(&request->selection, option, optarg)) {
			err = grtrace_inputs_option(&request->inputs, option, optarg);
		}
	}
	if (!err)
		grtrace_expect_no_operands(argc, argv);
	if (!err && has_table && request->inputs.format != GRTRACE_FORMAT_CSV)
		grtrace_usage_error("--table is for --format csv; text and JSON have all tables");
	return err;
}

static const struct grtrace_job_phases *longer(const struct grtrace_job_phases *a,
					       const struct grtrace_job_phases *b)
{
	return !a || b->to_ns - b->from_ns > a->to_ns - a->from_ns ? b : a;
}

static const struct grtrace_job_phases *find_named(struct request *request)
{
	const struct grtrace_phase_list *phase_list = &request->history.phase_list;
	const struct grtrace_job_phases *found = NULL, *selected = NULL;
	size_t count = 0;

	for (size_t i = 0; i < phase_list->nr_jobs; i++) {
		const struct grtrace_job_phases *phases = &phase_list->jobs[i];

		if (phases->job->ctx != request->ctx || phases->job->seqno != request->seqno)
			continue;
		count++;
		found = longer(found, phases);
		if (grtrace_selection_has(&request->selection, phases->job))
			selected = longer(selected, phases);
	}
	if (!count)
		grtrace_fail(ENOENT,
			     "the trace has no job %s%s; 'grtrace report --jobs' lists its %zu",
			     request->job,
			     request->explanation.thinning->ways & GRTRACE_THIN_JOBS ?
				     ", perhaps because it is thinned" :
				     "",
			     phase_list->nr_jobs);
	if (count > 1)
		grtrace_inputs_warn(
			&request->inputs,
			"%zu jobs are named %s, and this is the slowest that is selected; choose with --from and --to",
			count, request->job);
	return selected ? selected : found;
}

/* As in the report, it is one that completed, if any did. */
static const struct grtrace_job_phases *find_slowest(struct request *request)
{
	const struct grtrace_history *history = &request->history;
	const struct grtrace_job_phases *done = NULL, *stuck = NULL, *any = NULL;

	for (size_t i = 0; i < history->nr_selected; i++) {
		const struct grtrace_job_phases *phases = history->selected[i];

		any = longer(any, phases);
		if (grtrace_job_saw(phases->job, GRTRACE_COMPLETE))
			done = longer(done, phases);
		else if (phases->stuck)
			stuck = longer(stuck, phases);
	}
	if (!any)
		grtrace_fail(
			ENOENT,
			"none of the trace's %zu jobs is selected by %s; 'grtrace report' shows what there is",
			history->phase_list.nr_jobs, request->selected);
	if (done && stuck && longer(done, stuck) == stuck)
		grtrace_inputs_warn(
			&request->inputs,
			"job %" PRIu64 ":%" PRIu64
			" is slower still: it had not completed after %s, when the trace ended; name it to see why",
			stuck->job->ctx, stuck->job->seqno,
			grtrace_duration_label(stuck->to_ns - stuck->from_ns).text);
	return done ? done : any;
}

/* The first trigger of a flight recording that has a job; NULL if a selection says what is wanted. */
static const struct grtrace_trigger *trigger_of(const struct request *request)
{
	const struct grtrace_flight *flight = &request->history.trace.quality.flight;

	for (size_t i = 0; grtrace_selection_is_all(&request->selection) && i < flight->nr_triggers;
	     i++) {
		if (grtrace_trigger_has_job(&flight->triggers[i]))
			return &flight->triggers[i];
	}
	return NULL;
}

static int fail_absent(const struct request *request, const struct grtrace_trigger *trigger)
{
	return grtrace_fail(
		ENOENT,
		"%s, but the trace has none of its events: %s; to see another job, name it, or select with --ring or --pid",
		grtrace_trigger_describe(trigger).text,
		request->history.trace.quality.thinning.ways ?
			"the recording is thinned" :
			"they are older than the recording, or --level summary writes none until a job completes");
}

static const struct grtrace_job_phases *find_default(struct request *request)
{
	const struct grtrace_flight *flight = &request->history.trace.quality.flight;
	const struct grtrace_trigger *trigger = trigger_of(request);
	const struct grtrace_job_phases *found;

	if (flight->nr_triggers && flight->triggers[0].kind == GRTRACE_TRIGGER_EVICT)
		grtrace_inputs_warn(
			&request->inputs,
			"an eviction triggered this recording, and 'grtrace queues' tells of that");
	if (!trigger)
		return find_slowest(request);
	found = grtrace_history_find_trigger(&request->history, trigger);
	if (!found)
		fail_absent(request, trigger);
	return found;
}

static void warn_of_unknown(struct request *request, const struct grtrace_job_phases *phases)
{
	const struct grtrace_job *job = phases->job;

	if (request->explanation.thinning->ways & GRTRACE_THIN_JOBS)
		grtrace_inputs_warn(
			&request->inputs,
			"a job that was left out cannot be named: time behind it is unknown, or a fence of no job, so each process's share is a lower bound, and the real culprit may be missing");
	if (!grtrace_job_saw(job, GRTRACE_SUBMIT))
		grtrace_inputs_warn(
			&request->inputs,
			"the job's submission is not in the trace, so only the rest of its life is explained");
	if (job->from_stock && phases->all_waits && !request->history.waits.nr_waits)
		grtrace_inputs_warn(
			&request->inputs,
			"no job in the trace waits for a fence; if the event for that was not recorded (drm_sched_job_wait_dep or drm_sched_job_unschedulable), such waits show as ring_busy or scheduler");
	if (phases->all_waits || !request->explanation.path.sums_ns[GRTRACE_REASON_UNKNOWN])
		return;
	if (job->gpu_wait_ns > 0)
		grtrace_inputs_warn(
			&request->inputs,
			"the job waited %s for fences, and the trace does not have all those waits; record with --level normal, and no filter",
			grtrace_duration_label(job->gpu_wait_ns).text);
	else if (grtrace_job_misses_waits(job))
		grtrace_inputs_warn(
			&request->inputs,
			"this driver does not tell whether a job waits for fences, so its time in the scheduler is not attributed");
	else if (job->from_stock && job->gpu_wait_ns == GRTRACE_UNKNOWN &&
		 phases->until_ns[GRTRACE_SUBMIT] > phases->from_ns)
		grtrace_inputs_warn(
			&request->inputs,
			"the trace does not tell whether the job waited for fences, so its time in the scheduler is not attributed; if the driver uses the DRM scheduler, which i915 and virtio-gpu do not, record with grtrace's modules, or all of gpu_scheduler and dma_fence");
}

static int explain(struct request *request)
{
	struct grtrace_explanation *explanation = &request->explanation;
	struct grtrace_history *history = &request->history;
	const struct grtrace_job_phases *phases;
	int err;

	if (!history->phase_list.nr_jobs && history->trace.quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (!history->phase_list.nr_jobs && trigger_of(request))
		return fail_absent(request, trigger_of(request));
	if (!history->phase_list.nr_jobs)
		return grtrace_fail(
			ENOENT,
			"there is no GPU job to explain; 'grtrace report' on the same input says why");
	explanation->thinning = &history->trace.quality.thinning;
	explanation->quality = &history->trace.quality;
	explanation->selection = grtrace_selection_describe(&request->selection, request->selected,
							    sizeof(request->selected));
	err = grtrace_history_select(history, &request->selection, history->trace.origin_ns);
	if (err)
		return err;
	phases = request->job ? find_named(request) : find_default(request);
	if (!phases)
		return -ENOENT;
	err = grtrace_causes_make(&request->causes, &history->phase_list);
	if (!err)
		err = grtrace_path_make(&explanation->path, &request->causes, phases);
	if (!err)
		err = grtrace_delays_make(&explanation->culprits, &request->causes, &phases, 1);
	if (!err)
		err = grtrace_delays_make(&explanation->delays, &request->causes, history->selected,
					  history->nr_selected);
	if (!err)
		err = grtrace_cpu_inputs_find(&request->inputs, phases->job,
					      &explanation->submission);
	warn_of_unknown(request, phases);
	return err;
}

static void print(struct request *request)
{
	struct grtrace_inputs *inputs = &request->inputs;
	struct grtrace_reason_rows room;
	const char *const *warnings;
	struct grtrace_table table;

	inputs->quality = request->history.trace.quality;
	warnings = grtrace_inputs_warnings(inputs);
	if (inputs->format == GRTRACE_FORMAT_TEXT) {
		grtrace_explain_put_text(stdout, &request->explanation, warnings);
		return;
	}
	for (size_t i = 0; warnings[i]; i++)
		grtrace_warn("%s", warnings[i]);
	if (inputs->format == GRTRACE_FORMAT_JSON) {
		grtrace_explain_put_json(stdout, &request->explanation, warnings);
		return;
	}
	table = grtrace_explain_table(&request->explanation, request->part, &room);
	grtrace_table_put_csv(stdout, &table, true);
}

static int run(int argc, char **argv)
{
	struct request request = { 0 };
	int err;

	grtrace_inputs_init(&request.inputs);
	grtrace_selection_init(&request.selection);
	err = parse(&request, argc, argv);
	if (!err)
		err = grtrace_inputs_need_trace(&request.inputs);
	if (!err)
		err = grtrace_history_read(&request.history, &request.inputs);
	if (!err)
		err = explain(&request);
	if (!err)
		print(&request);
	grtrace_delays_free(&request.explanation.delays);
	grtrace_delays_free(&request.explanation.culprits);
	grtrace_path_free(&request.explanation.path);
	grtrace_causes_free(&request.causes);
	grtrace_history_free(&request.history);
	grtrace_inputs_free(&request.inputs);
	return grtrace_exit_status(err);
}

const struct grtrace_command grtrace_explain = {
	.name = "explain",
	.summary = "show why a job took so long, and which process delayed which",
	.help = "usage: grtrace explain [CTX:SEQNO] [-i FILE]... [OPTION...]\n"
		"\n"
		"Accounts for all of a job's latency, by default the slowest job's, and follows each wait\n"
		"back to the job that caused it. With no -i it reads the live buffer of 'grtrace start'.\n"
		"In a flight recording the default is the job that triggered it.\n"
		"\n"
		"  -i, --input FILE      a trace, or a folder made by gpu-ftrace; repeatable\n" GRTRACE_CPU_HELP
		"      --format NAME     text (the default), csv or json\n"
		"      --table NAME      for CSV: path (the default), reasons, culprits, delays or ioctl\n"
		"\n"
		"These choose the jobs of which the slowest is taken, and whose delays are summed. Any job\n"
		"may still be a culprit.\n" GRTRACE_SELECTION_HELP "\n"
		"Examples:\n"
		"  grtrace explain -i trace.dat --comm game\n"
		"  grtrace explain 14:3 -i trace.dat\n"
		"  grtrace explain -i trace.dat --format csv --table delays\n",
	.run = run,
};
