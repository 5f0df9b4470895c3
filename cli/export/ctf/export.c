// SPDX-License-Identifier: GPL-2.0
/* grtrace export --format ctf. */
#include "cli/export/export.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/output/ctf/output.h"
#include "analysis/read/ctf.h"
#include "analysis/session/clocks.h"
#include "analysis/session/records.h"
#include "cli/export/ctf/folder.h"

struct writing {
	struct grtrace_export_request *request;
	struct grtrace_ctf_output output;
	grtrace_span_fn take_span;
};

static int put_record(void *output, const struct grtrace_session_record *record)
{
	if (record->event)
		return grtrace_ctf_put_event(output, &record->row, record->event);
	if (record->log)
		return grtrace_ctf_put_log_record(output, &record->row, record->log);
	return grtrace_ctf_put_ioctl(output, record->ioctl, record->call);
}

static int put_span(void *data, const struct grtrace_rocm_span *span)
{
	struct writing *writing = data;
	const struct grtrace_export_request *request = writing->request;

	if (span->field[GRTRACE_SPAN_BEGIN] < 0 ||
	    (request->adds_kernels && (span->kind != GRTRACE_SPAN_KERNEL || span->is_activity)))
		return 0;
	/* That schema has one kind of event for both. */
	if (request->for_trace_compass &&
	    grtrace_profile_is_second_view(&request->session.profile, span))
		return 0;
	return writing->take_span(&writing->output, span);
}

static int put_spans(struct writing *writing)
{
	struct grtrace_session *session = &writing->request->session;
	int err = 0;

	writing->output.counters =
		grtrace_profile_counters(&session->profile, &writing->output.nr_counters);
	writing->take_span = grtrace_ctf_put_span;
	if (writing->request->for_trace_compass) {
		writing->take_span = grtrace_ctf_study_compass_span;
		err = grtrace_session_walk_spans(session, put_span, writing);
		writing->take_span = grtrace_ctf_put_compass_span;
	}
	return err && err != -ECANCELED ? err :
					  grtrace_session_walk_spans(session, put_span, writing);
}

static int put_all(struct writing *writing)
{
	struct grtrace_export_request *request = writing->request;
	int err =
		grtrace_session_walk_records(&request->session, true, put_record, &writing->output);

	err = err ? err : put_spans(writing);
	if (err)
		return err;
	grtrace_session_warn_of_timeless(&request->session);
	grtrace_session_put_warnings(&request->session, false);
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
	if (request->session.inputs.boot_offset.known)
		environment += sprintf(environment, "\tboot_minus_mono_ns = %" PRId64 ";\n",
				       request->session.inputs.boot_offset.ns);
	/* Trace Compass knows the schema by this. */
	if (request->for_trace_compass)
		sprintf(environment, "\trocprofiler_version = \"2.0.0\";\n");
}

static void take_boot_offset(struct grtrace_export_request *request, const char *metadata)
{
	int64_t offset_ns = grtrace_ctf_metadata_boot_offset_ns(metadata);

	if (offset_ns != INT64_MIN)
		grtrace_inputs_note_boot_offset(&request->session.inputs, offset_ns);
	else if (!request->session.inputs.has_offset[GRTRACE_SOURCE_ROCPROF])
		grtrace_session_warn(&request->session, GRTRACE_NO_BOOT_OFFSET);
}

int grtrace_export_ctf(struct grtrace_export_request *request)
{
	struct grtrace_ctf_folder folder;
	struct writing writing = { .request = request,
				   .output = { folder.path.text, request->output } };
	int err = request->adds_kernels ? grtrace_ctf_folder_open_to_add(&folder, request->output) :
					  grtrace_ctf_folder_open(&folder, request->output);
	char environment[256];

	if (err)
		return err;
	if (request->adds_kernels)
		take_boot_offset(request, folder.metadata);
	err = grtrace_session_load(&request->session, GRTRACE_LOAD_RECORDS | GRTRACE_LOAD_SPANS |
							      GRTRACE_LOAD_LOG_CALLS);
	err = err ? err : put_all(&writing);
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
