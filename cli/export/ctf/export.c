// SPDX-License-Identifier: GPL-2.0
/* grtrace export --format ctf. */
#include "cli/export/export.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/output/ctf/output.h"
#include "analysis/read/ctf.h"
#include "analysis/read/schema.h"
#include "cli/input/cpu.h"
#include "cli/export/ctf/folder.h"
#include "common/macros.h"

/* The log has no thread ids. Those that are made up begin above the kernel's PID_MAX_LIMIT. */
#define FIRST_MADE_UP_TID 5000000

struct job_key {
	uint64_t ctx;
	uint64_t seqno;
};

struct writing {
	struct grtrace_export_request *request;
	struct grtrace_ctf_output output;
	struct grtrace_perfetto_rocm chooser;
	bool takes_all;
	grtrace_span_fn take_span;
	/* Of the selected jobs, in order. */
	struct job_key *keys;
	struct grtrace_log_calls calls;
	int calls_err;
	int64_t timeless;
};

static int by_key(const void *left, const void *right)
{
	const struct job_key *a = left, *b = right;

	return a->ctx != b->ctx ? GRTRACE_COMPARE(a->ctx, b->ctx) :
				  GRTRACE_COMPARE(a->seqno, b->seqno);
}

static int list_jobs(struct writing *writing)
{
	const struct grtrace_history *history = &writing->request->history;

	writing->keys = calloc(history->nr_selected + 1, sizeof(*writing->keys));
	if (!writing->keys)
		return grtrace_fail_memory();
	for (size_t i = 0; i < history->nr_selected; i++)
		writing->keys[i] = (struct job_key){ history->selected[i]->job->ctx,
						     history->selected[i]->job->seqno };
	qsort(writing->keys, history->nr_selected, sizeof(*writing->keys), by_key);
	return 0;
}

static bool wants(const struct writing *writing, int64_t pid, int64_t ns_pid, const char *comm,
		  int64_t time_ns)
{
	return writing->takes_all ||
	       grtrace_perfetto_wants(&writing->chooser, pid, ns_pid,
				      *comm ? comm :
					      grtrace_queues_comm(&writing->request->queues, pid),
				      time_ns, time_ns);
}

/* A job that is selected has all its events, as it is drawn whole for Perfetto. */
static bool wants_event(const struct writing *writing, const struct grtrace_row *row,
			const struct grtrace_event *event)
{
	struct job_key key;

	if (event->type == GRTRACE_EVENT_KFD)
		return wants(writing, row->pid, event->kfd->ns_pid, event->kfd->comm, row->time_ns);
	if (event->type == GRTRACE_EVENT_TSG)
		return wants(writing, row->pid, event->tsg->ns_pid, event->tsg->comm, row->time_ns);
	if (writing->takes_all || event->type >= GRTRACE_NR_JOB_EVENTS ||
	    !grtrace_schema_has(event->type, GRTRACE_FIELD_CTX))
		return wants(writing, row->pid, GRTRACE_UNKNOWN, "", row->time_ns);
	key = (struct job_key){ event->field[GRTRACE_FIELD_CTX],
				event->field[GRTRACE_FIELD_SEQNO] };
	return bsearch(&key, writing->keys, writing->request->history.nr_selected, sizeof(key),
		       by_key) ||
	       wants(writing, row->pid, GRTRACE_UNKNOWN, "", row->time_ns);
}

static int put_event(void *data, const struct grtrace_event *event)
{
	struct writing *writing = data;
	struct grtrace_row row;

	if (!event->name)
		return 0;
	grtrace_timeline_event_row(&writing->request->timeline, event, &row);
	return wants_event(writing, &row, event) ?
		       grtrace_ctf_put_event(&writing->output, &row, event) :
		       0;
}

static int put_ioctl(void *data, const struct grtrace_ioctl_record *record,
		     const struct grtrace_ioctl *call)
{
	struct writing *writing = data;

	return wants(writing, record->pid, GRTRACE_UNKNOWN, record->comm, record->time_ns) ?
		       grtrace_ctf_put_ioctl(&writing->output, record, call) :
		       0;
}

static void add_log_call(void *data, const struct grtrace_log_call *call)
{
	struct writing *writing = data;
	struct grtrace_rocm_span span;

	if (call->to_ns == GRTRACE_UNKNOWN || writing->calls_err)
		return;
	grtrace_span_init(&span, GRTRACE_SPAN_HIP);
	span.name = call->name;
	span.args = call->arguments;
	span.result = call->result;
	span.field[GRTRACE_SPAN_BEGIN] = call->from_ns;
	span.field[GRTRACE_SPAN_END] = call->to_ns;
	span.field[GRTRACE_SPAN_PID] = call->thread->pid;
	span.field[GRTRACE_SPAN_TID] = FIRST_MADE_UP_TID + call->thread->number;
	writing->calls_err = grtrace_profile_add(&writing->request->profiles.profile, &span);
}

static int put_log_record(void *data, const struct grtrace_log_record *record)
{
	struct writing *writing = data;
	struct grtrace_log_thread *thread;
	struct grtrace_row row;
	int err = 0;

	if (record->time_ns == GRTRACE_UNKNOWN) {
		writing->timeless++;
		return 0;
	}
	grtrace_timeline_log_row(&writing->request->timeline, record, &row);
	if (wants(writing, row.pid, record->pid, "", row.time_ns))
		err = grtrace_ctf_put_log_record(&writing->output, &row, record);
	if (err || !writing->calls.fn || strcmp(row.event, "api") != 0)
		return err;
	thread = grtrace_log_calls_thread(&writing->calls, record);
	err = thread ? grtrace_log_calls_add(&writing->calls, thread, record) : -ENOMEM;
	return err ? err : writing->calls_err;
}

/* The logs' calls join the profile, unless that has HIP's calls from a better source. */
static int put_logs(struct writing *writing)
{
	struct grtrace_profile *profile = &writing->request->profiles.profile;
	struct grtrace_inputs *inputs = &writing->request->inputs;
	int err = 0;

	if (!profile->has_hip_calls)
		writing->calls = (struct grtrace_log_calls){ .fn = add_log_call, .data = writing };
	for (size_t i = 0; !err && i < inputs->nr_logs; i++) {
		const char *path = inputs->logs[i].path;

		err = grtrace_profile_begin_file(profile, path, strlen(path), GRTRACE_UNKNOWN);
		err = err ? err : grtrace_export_reread_log(inputs, i, put_log_record, writing);
		grtrace_log_calls_end(&writing->calls);
	}
	if (writing->timeless)
		grtrace_inputs_warn(inputs,
				    "%" PRId64 " records of the log have no time, and are left out",
				    writing->timeless);
	return err;
}

static int put_span(void *data, const struct grtrace_rocm_span *span)
{
	struct writing *writing = data;
	const struct grtrace_export_request *request = writing->request;

	if (!grtrace_perfetto_wants_span(&writing->chooser, span) ||
	    (request->adds_kernels && (span->kind != GRTRACE_SPAN_KERNEL || span->is_activity)))
		return 0;
	/* That schema has one kind of event for both. */
	if (request->for_trace_compass &&
	    grtrace_profile_is_second_view(&request->profiles.profile, span))
		return 0;
	return writing->take_span(&writing->output, span);
}

static int put_spans(struct writing *writing)
{
	struct grtrace_profile *profile = &writing->request->profiles.profile;
	int err = 0;

	writing->output.counters = grtrace_profile_counters(profile, &writing->output.nr_counters);
	writing->take_span = grtrace_ctf_put_span;
	if (writing->request->for_trace_compass) {
		writing->take_span = grtrace_ctf_study_compass_span;
		err = grtrace_profile_walk(profile, put_span, writing);
		writing->take_span = grtrace_ctf_put_compass_span;
	}
	return err && err != -ECANCELED ? err : grtrace_profile_walk(profile, put_span, writing);
}

static int put_all(struct writing *writing)
{
	struct grtrace_export_request *request = writing->request;
	struct grtrace_inputs *inputs = &request->inputs;
	size_t nr_warnings = inputs->nr_warnings;
	int err = list_jobs(writing);

	writing->chooser = grtrace_export_chooser(request);
	for (size_t i = 0; !err && i < inputs->nr_traces; i++) {
		grtrace_timeline_begin(&request->timeline, &inputs->traces[i].source,
				       inputs->traces[i].on_other_clock);
		err = grtrace_inputs_reread(&inputs->traces[i], put_event, writing);
	}
	err = err ? err : grtrace_cpu_inputs_read(inputs, put_ioctl, writing);
	/* The first reading gave them. */
	grtrace_inputs_forget_warnings(inputs, nr_warnings);
	err = err ? err : put_logs(writing);
	err = err ? err : grtrace_export_finish_profiles(request);
	err = err ? err : put_spans(writing);
	if (err)
		return err;
	for (const char *const *warning = grtrace_inputs_warnings(inputs); *warning; warning++)
		grtrace_warn("%s", *warning);
	if (writing->output.nr_events)
		return 0;
	if (!request->adds_kernels)
		return grtrace_export_fail_empty(request);
	return grtrace_fail(
		ENOENT,
		"the profile has no kernel with times to add; run rocprofv3 with --kernel-trace, on a program that launches one");
}

static void describe(const struct grtrace_export_request *request, char *environment)
{
	environment += sprintf(environment, "\t" GRTRACE_CTF_EXPORT_MARK " = 1;\n");
	if (request->profiles.has_boot_offset)
		environment += sprintf(environment, "\tboot_minus_mono_ns = %" PRId64 ";\n",
				       request->profiles.boot_offset_ns);
	/* Trace Compass knows the schema by this. */
	if (request->for_trace_compass)
		sprintf(environment, "\trocprofiler_version = \"2.0.0\";\n");
}

static void take_boot_offset(struct grtrace_export_request *request, const char *metadata)
{
	int64_t offset_ns = grtrace_ctf_metadata_boot_offset_ns(metadata);

	request->profiles.has_boot_offset = offset_ns != INT64_MIN;
	if (request->profiles.has_boot_offset)
		request->profiles.boot_offset_ns = offset_ns;
	else if (!request->inputs.moves_rocprof)
		grtrace_inputs_warn(&request->inputs, GRTRACE_NO_BOOT_OFFSET);
}

int grtrace_export_ctf(struct grtrace_export_request *request)
{
	struct grtrace_ctf_folder folder;
	struct writing writing = { .request = request,
				   .output = { folder.path.text, request->output },
				   .takes_all = grtrace_selection_is_all(&request->selection) };
	int err = request->adds_kernels ? grtrace_ctf_folder_open_to_add(&folder, request->output) :
					  grtrace_ctf_folder_open(&folder, request->output);
	char environment[256];

	if (err)
		return err;
	if (request->adds_kernels)
		take_boot_offset(request, folder.metadata);
	err = grtrace_export_read(request);
	err = err ? err : put_all(&writing);
	free(writing.keys);
	describe(request, environment);
	err = grtrace_ctf_output_close(&writing.output, environment, err);
	err = grtrace_ctf_folder_close(&folder, err);
	if (!err && request->adds_kernels)
		grtrace_info("added %" PRId64 " kernels to %s", writing.output.nr_events,
			     request->output);
	else if (!err)
		grtrace_info("wrote %s; read it with babeltrace2%s", request->output,
			     request->for_trace_compass ? " or Trace Compass" : "");
	return err;
}
