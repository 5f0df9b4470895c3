// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/spans.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/model/runtime/log_calls.h"
#include "analysis/model/runtime/message.h"
#include "analysis/session/clocks.h"

/* The log has no thread ids. Those that are made up begin above the kernel's PID_MAX_LIMIT. */
#define FIRST_MADE_UP_TID 5000000

struct span_loading {
	struct grtrace_profile *profile;
	struct grtrace_notes *notes;
};

static int on_span(void *data, const struct grtrace_span *span)
{
	const struct span_loading *loading = data;

	return grtrace_profile_add(loading->profile, span);
}

static int on_note(void *data, const struct grtrace_profile_note *note)
{
	const struct span_loading *loading = data;

	if (note->pid < 0 && note->rank >= 0)
		grtrace_profile_note_rank(loading->profile, note->rank);
	return grtrace_notes_add(loading->notes, grtrace_profile_run(loading->profile), note);
}

static int load_file(struct grtrace_inputs *inputs, struct grtrace_input *input,
		     struct span_loading *loading)
{
	const struct grtrace_file *file = input->file;

	if (!loading->profile)
		return file->beside_trace ?
			       0 :
			       grtrace_inputs_read_spans(inputs, input, NULL, NULL, NULL);
	return grtrace_profile_begin_file(loading->profile, file->run, file->run_len, file->named_pid) ?:
		       grtrace_inputs_read_spans(inputs, input, on_span, on_note, loading);
}

int grtrace_spans_load(struct grtrace_inputs *inputs, struct grtrace_profile *profile,
		       struct grtrace_notes *notes)
{
	struct span_loading loading = { profile, notes };
	int err = 0;

	/* Files on CLOCK_MONOTONIC go first, since they may tell the offsets that the others need. */
	for (int pass = 0; pass < 2; pass++) {
		grtrace_inputs_for_each(input, inputs, GRTRACE_CONTENT_SPANS) {
			if (!err && !input->was_read &&
			    (pass || input->file->clock == GRTRACE_CLOCK_MONOTONIC))
				err = load_file(inputs, input, &loading);
		}
	}
	return err;
}

struct log_loading {
	struct grtrace_runtime *runtime;
	struct grtrace_profile *profile;
	struct grtrace_log_calls calls;
	/* The first failure to add a call. */
	int err;
};

static void on_call(void *data, const struct grtrace_log_call *call)
{
	struct log_loading *loading = data;
	struct grtrace_span span;

	if (call->to_ns == GRTRACE_UNKNOWN || loading->err)
		return;
	grtrace_span_init(&span, GRTRACE_SPAN_HIP);
	span.name = call->name;
	span.args = call->arguments;
	span.result = call->result;
	span.field[GRTRACE_SPAN_BEGIN] = call->from_ns;
	span.field[GRTRACE_SPAN_END] = call->to_ns;
	span.field[GRTRACE_SPAN_PID] = call->thread->pid;
	span.field[GRTRACE_SPAN_TID] = FIRST_MADE_UP_TID + call->thread->number;
	loading->err = grtrace_profile_add(loading->profile, &span);
}

static int on_log_record(void *data, const struct grtrace_log_record *record)
{
	struct log_loading *loading = data;
	int err = loading->runtime ? grtrace_runtime_add(loading->runtime, record) : 0;
	struct grtrace_log_thread *thread;
	struct grtrace_message message;

	if (err || !loading->profile || record->time_ns == GRTRACE_UNKNOWN)
		return err;
	grtrace_message_parse(&message, record);
	if (message.type != GRTRACE_MESSAGE_API)
		return 0;
	thread = grtrace_log_calls_thread(&loading->calls, record);
	err = thread ? grtrace_log_calls_add(&loading->calls, thread, record) : -ENOMEM;
	return err ? err : loading->err;
}

int grtrace_logs_load(struct grtrace_inputs *inputs, struct grtrace_runtime *runtime,
		      struct grtrace_profile *profile)
{
	struct log_loading loading = { runtime, profile, { .fn = on_call, .data = &loading }, 0 };
	int err = 0;

	grtrace_inputs_for_each(log, inputs, GRTRACE_CONTENT_LOG) {
		if (profile)
			err = grtrace_profile_begin_file(profile, log->file->path,
							 strlen(log->file->path), GRTRACE_UNKNOWN);
		if (!err)
			err = grtrace_inputs_read_log(inputs, log, on_log_record, &loading);
		grtrace_log_calls_end(&loading.calls);
		if (!err && runtime)
			err = grtrace_runtime_end_input(runtime);
		if (err)
			return err;
	}
	return 0;
}

static void warn_of_spans(struct grtrace_warnings *warnings, const struct grtrace_profile *profile)
{
	if (profile->within_evictions)
		grtrace_warnings_add(
			warnings,
			"%" PRId64
			" kernels begin and end within one eviction, so none of their time is counted as evicted; unless they are at its very edge, the clocks differ",
			profile->within_evictions);
	if (profile->dropped_counters)
		grtrace_warnings_add(
			warnings,
			"%" PRId64
			" values are left out, as their dispatch has that counter already; name one pass's file to see its values, or keep each run's files in a folder of their own",
			profile->dropped_counters);
	if (profile->unpaired)
		grtrace_warnings_add(
			warnings,
			"the counters of %" PRId64
			" dispatches are left out, because rocprof's kernel_trace file has a different number of GPU kernels for their launch; give each file of the run complete, and once",
			profile->unpaired);
}

int grtrace_spans_finish(struct grtrace_inputs *inputs, struct grtrace_profile *profile,
			 struct grtrace_evicted *evicted, const struct grtrace_queues *queues,
			 const struct grtrace_owners *owners, struct grtrace_compute *compute)
{
	bool on_traces_clock = grtrace_clocks_check_profiles(inputs);
	int err = grtrace_evicted_learn(evicted, queues);

	grtrace_inputs_for_each(trace, inputs, GRTRACE_CONTENT_EVENTS) {
		if (!err && on_traces_clock)
			err = grtrace_evicted_cover(evicted, trace->times.from_ns,
						    trace->times.to_ns);
	}
	if (!err)
		err = grtrace_profile_finish(profile, owners, evicted, grtrace_compute_survey,
					     compute);
	if (!err)
		warn_of_spans(&inputs->warnings, profile);
	return err;
}
