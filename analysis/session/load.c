// SPDX-License-Identifier: GPL-2.0
/* The order in which a session reads its inputs, builds the model and applies the selection. */
#include <inttypes.h>

#include "analysis/session/needs.h"
#include "analysis/session/selecting.h"
#include "analysis/session/spans.h"
#include "analysis/session/traces.h"
#include "common/units.h"

#define JOB_PARTS (GRTRACE_LOAD_JOBS | GRTRACE_LOAD_PHASES)

/* The parts for which inputs of each content are read during loading, and after it. */
static const struct {
	unsigned int during;
	unsigned int after;
} uses[] = {
	[GRTRACE_CONTENT_EVENTS] = { ~0U, GRTRACE_LOAD_RECORDS },
	[GRTRACE_CONTENT_LOG] = { GRTRACE_LOAD_QUEUES | GRTRACE_LOAD_LOG_CALLS,
				  GRTRACE_LOAD_RECORDS | GRTRACE_LOAD_LOGS_AGAIN },
	[GRTRACE_CONTENT_SPANS] = { GRTRACE_LOAD_SPANS, 0 },
	[GRTRACE_CONTENT_IOCTLS] = { 0, GRTRACE_LOAD_RECORDS | GRTRACE_LOAD_IOCTLS },
};

static bool uses_content(const struct grtrace_session *session, enum grtrace_content content)
{
	return grtrace_session_wants(session, uses[content].during | uses[content].after);
}

static bool reads_twice(const struct grtrace_session *session, const struct grtrace_input *input)
{
	return (grtrace_session_wants(session, uses[input->content].during) ||
		session->selection.relative) &&
	       grtrace_session_wants(session, uses[input->content].after);
}

static int prepare_inputs(struct grtrace_session *session)
{
	struct grtrace_inputs *inputs = &session->inputs;
	int err = grtrace_inputs_open(inputs);
	bool has_trace = grtrace_inputs_count(inputs, GRTRACE_CONTENT_EVENTS);

	if (grtrace_session_wants(session, JOB_PARTS) &&
	    grtrace_inputs_count(inputs, GRTRACE_CONTENT_SPANS))
		session->loaded |= GRTRACE_LOAD_SPANS;
	else if (grtrace_session_wants(session, GRTRACE_LOAD_QUEUE_LIST) && !has_trace)
		session->loaded |= GRTRACE_LOAD_QUEUES;
	inputs->keeps_live_buffer =
		grtrace_session_wants(session, uses[GRTRACE_CONTENT_EVENTS].after);
	for (size_t i = 0; !err && i < inputs->files.count; i++) {
		const struct grtrace_input *input = &inputs->list[i];

		if (reads_twice(session, input))
			err = grtrace_file_keep(input->file);
		if (has_trace && !input->file->in_folder && !uses_content(session, input->content))
			grtrace_session_warn(
				session,
				"%s (%s) adds nothing to this command; 'grtrace timeline' shows it",
				input->name, input->file->format->name);
	}
	if (!err && uses_content(session, GRTRACE_CONTENT_LOG))
		err = grtrace_inputs_find_copies(inputs, GRTRACE_CONTENT_LOG);
	if (!err && uses_content(session, GRTRACE_CONTENT_IOCTLS))
		err = grtrace_inputs_find_copies(inputs, GRTRACE_CONTENT_IOCTLS);
	return err;
}

static struct grtrace_waits *waits_of(struct grtrace_session *session)
{
	struct grtrace_waits *waits = &session->waits;

	waits->logs = grtrace_session_wants(session, GRTRACE_LOAD_WAIT_LOG);
	waits->skips_list = !grtrace_session_wants(session, GRTRACE_LOAD_PHASES);
	return waits->logs || !waits->skips_list ? waits : NULL;
}

static int load_traces(struct grtrace_session *session)
{
	bool only_jobs = !grtrace_session_wants(session, ~(JOB_PARTS | GRTRACE_LOAD_QUEUE_LIST));
	bool indexed = grtrace_session_needs_job_index(session);
	const struct grtrace_trace_models models = {
		.quality = &session->trace->quality,
		.jobs = grtrace_session_wants(session, JOB_PARTS) || indexed ? session->trace :
									       NULL,
		.waits = waits_of(session),
		.queues = grtrace_session_needs_queues(session) ||
					  grtrace_session_wants(session, GRTRACE_LOAD_QUEUE_LIST) ?
				  &session->queues :
				  NULL,
		.queues_skip_jobs = !grtrace_session_needs_queues(session),
		.owners = !only_jobs || session->selection.nr_terms ? &session->owners : NULL,
		.samples = grtrace_session_wants(session, GRTRACE_LOAD_SAMPLES) ?
				   &session->samples :
				   NULL,
		.threads = grtrace_session_wants(session, GRTRACE_LOAD_THREADS) ?
				   &session->threads :
				   NULL,
		.displays = grtrace_session_wants(session, GRTRACE_LOAD_DISPLAYS) ?
				    &session->displays :
				    NULL,
		.markers = grtrace_session_wants(session, GRTRACE_LOAD_MARKERS) ?
				   &session->markers :
				   NULL,
		.job_index = indexed ? &session->job_index : NULL,
		.times = !only_jobs || session->selection.relative,
		.observer = session->observer,
		.job_observer = session->job_observer,
		.observer_data = session->observer_data,
	};
	int err = grtrace_job_store_init(&session->store, GRTRACE_JOB_STORE_MEMORY);

	session->owners.learns_contexts = grtrace_session_wants(session, GRTRACE_LOAD_RECORDS);
	if (!err)
		err = grtrace_queues_init(&session->queues);
	grtrace_inputs_for_each(trace, &session->inputs, GRTRACE_CONTENT_EVENTS)
		err = err ? err : grtrace_trace_load(&session->inputs, trace, &models);
	grtrace_inputs_for_each(trace, &session->inputs, GRTRACE_CONTENT_EVENTS) {
		session->clock_offset_ns = trace->clock_offset_ns;
		break;
	}
	return err;
}

static void note_missing_records(struct grtrace_session *session)
{
	struct grtrace_quality *quality = &session->trace->quality;

	quality->dropped_records = session->compute.notes.dropped;
	quality->lost_events += quality->dropped_records;
	grtrace_inputs_for_each(input, &session->inputs, GRTRACE_CONTENT_SPANS)
		quality->profile_lacks_records |= input->file->lacks_records;
}

static void warn_of_stock_evictions(struct grtrace_session *session)
{
	if (session->queues.only_ttm_evictions)
		grtrace_session_warn(
			session,
			"evictions are from the driver's amdkfd events, which show only those for GPU memory (ttm), and not who caused them; record with 'grtrace record --rocm' to see all");
	if (session->queues.damaged_stock_events)
		grtrace_session_warn(
			session,
			"%" PRId64
			" amdkfd events could not be decoded and are left out; if this is text, give the trace.dat",
			session->queues.damaged_stock_events);
}

static int load_queues_and_spans(struct grtrace_session *session)
{
	struct grtrace_inputs *inputs = &session->inputs;
	struct grtrace_profile *profile = &session->profile;
	bool queues = grtrace_session_wants(session, GRTRACE_LOAD_QUEUES),
	     spans = grtrace_session_wants(session, GRTRACE_LOAD_SPANS);
	int err = grtrace_runtime_init(&session->runtime);
	bool log_calls;

	if (!err && spans)
		err = grtrace_spans_load(inputs, profile, &session->compute.notes);
	log_calls = grtrace_session_wants(session, GRTRACE_LOAD_LOG_CALLS) &&
		    !profile->has_hip_calls;
	if (!err && (queues || log_calls))
		err = grtrace_logs_load(inputs, queues ? &session->runtime : NULL,
					log_calls ? profile : NULL);
	if (!err)
		err = grtrace_runtime_finish(&session->runtime);
	if (!err)
		err = grtrace_queues_finish(&session->queues, &session->runtime,
					    &session->trace->quality);
	warn_of_stock_evictions(session);
	for (size_t i = 0; !err && i < session->queues.nr_queues; i++)
		err = grtrace_owners_name(&session->owners, session->queues.queues[i]->is.pid,
					  session->queues.queues[i]->is.comm);
	if (err || !spans)
		return err;
	err = grtrace_spans_finish(inputs, profile, &session->evicted, &session->queues,
				   &session->owners, &session->compute);
	if (!err)
		err = grtrace_compute_finish(&session->compute, &session->owners, session->trace);
	note_missing_records(session);
	if (profile->ownerless && (grtrace_inputs_count(inputs, GRTRACE_CONTENT_EVENTS) ||
				   grtrace_selection_names_processes(&session->selection)))
		grtrace_session_warn(
			session,
			"no input names the process of %" PRId64
			" kernels and copies, so --pid does not select them, and no eviction is charged to them; add --hip-trace to rocprofv3, and give all files of the run",
			profile->ownerless);
	return err;
}

static int make_compute_jobs(struct grtrace_session *session)
{
	struct grtrace_compute *compute = &session->compute;
	int err = grtrace_compute_make_jobs(compute, &session->profile, session->trace,
					    waits_of(session), session->clock_offset_ns);

	grtrace_session_warn_of_timeless(session);
	if (compute->streams.omits_pytorch)
		grtrace_session_warn(
			session,
			"a PyTorch profile repeats the kernels of another input, so that profile adds no jobs; calls that are in both count twice, so give the profile alone to see its own figures");
	if (compute->early_jobs)
		grtrace_session_warn(
			session,
			"%" PRId64 " of %" PRId64
			" jobs start before the call that launched them, by up to %s, and are given a t_queue of 0; the profiler's GPU and CPU clocks differ, so every t_queue may be that much too short",
			compute->early_jobs, compute->nr_jobs,
			grtrace_duration_label(compute->most_early_ns).text);
	return err;
}

static int make_phases(struct grtrace_session *session)
{
	int err = grtrace_waits_finish(&session->waits);

	if (!err)
		err = grtrace_job_store_hold(&session->store);
	return err ? err :
		     grtrace_phase_list_make(&session->phase_list, session->trace, &session->waits);
}

int grtrace_session_load(struct grtrace_session *session, unsigned int parts)
{
	int err;

	session->loaded = parts;
	err = prepare_inputs(session);
	if (!err)
		err = load_traces(session);
	if (!err)
		err = load_queues_and_spans(session);
	if (!err && grtrace_session_wants(session, JOB_PARTS) &&
	    !grtrace_session_wants(session, GRTRACE_LOAD_NO_COMPUTE_JOBS))
		err = make_compute_jobs(session);
	if (!err && grtrace_session_wants(session, GRTRACE_LOAD_PHASES))
		err = make_phases(session);
	return err ? err : grtrace_session_apply_selection(session);
}
