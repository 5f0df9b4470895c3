// SPDX-License-Identifier: GPL-2.0
/* grtrace export --format perfetto. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/perfetto/perfetto.h"
#include "cli/export/export.h"
#include "common/output_file.h"
#include "common/units.h"

#define LARGE_BYTES (256L << 20)

/* The whole second before all that is drawn. */
static int64_t origin_ns(const struct grtrace_export_request *request)
{
	const struct grtrace_queues *queues = &request->session.queues;
	int64_t first_ns = INT64_MAX;

	for (int content = GRTRACE_CONTENT_LOG; content <= GRTRACE_CONTENT_SPANS; content++)
		first_ns = MIN(first_ns,
			       grtrace_inputs_times(&request->session.inputs, content).from_ns);

	if (request->session.nr_selected)
		first_ns = MIN(first_ns, request->session.phase_list.jobs[0].from_ns);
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
	int err = 0;

	grtrace_inputs_for_each(log, inputs, GRTRACE_CONTENT_LOG) {
		rocm->path = log->file->path;
		err = err ? err :
			    grtrace_inputs_read_log(inputs, log, grtrace_perfetto_put_record, rocm);
		grtrace_log_calls_end(&rocm->calls);
	}
	if (rocm->timeless)
		grtrace_warnings_add(
			&inputs->warnings,
			"%" PRId64 " calls and launches of the log have no time, and are left out",
			rocm->timeless);
	return err;
}

static int put_perfetto(struct grtrace_export_request *request, FILE *out)
{
	struct grtrace_session *session = &request->session;
	struct grtrace_inputs *inputs = &session->inputs;
	struct grtrace_json_trace json;
	struct grtrace_perfetto_rocm rocm = { .queues = &session->queues,
					      .owners = &session->owners,
					      .selection = &session->selection,
					      .end_ns = session->queues.end_ns };
	const char *const *warnings;
	int err;

	rocm.json = &json;
	grtrace_json_begin(&json, out, origin_ns(request));
	grtrace_perfetto_put_jobs(&json, &session->phase_list, session->selected,
				  session->nr_selected);
	grtrace_perfetto_put_queues(&rocm);
	grtrace_perfetto_put_tsgs(&rocm);
	err = put_logs(inputs, &rocm);
	if (!err)
		err = grtrace_session_walk_spans(session, grtrace_perfetto_put_span, &rocm);
	grtrace_session_warn_of_timeless(session);
	warnings = grtrace_session_warnings(session, true);
	if (grtrace_json_end(&json, warnings) || err)
		return err ? err : json.err;
	for (; *warnings; warnings++)
		grtrace_warn("%s", *warnings);
	if (ftell(out) > LARGE_BYTES)
		grtrace_warn(
			"the output is over 256 MiB, which may be too much for a browser; narrow it with --from and --to");
	return json.nr_events ? 0 : grtrace_export_fail_empty(request);
}

int grtrace_export_perfetto(struct grtrace_export_request *request)
{
	struct grtrace_output_file file;
	int err = grtrace_output_file_open(&file, request->output, GRTRACE_OUTPUT_PRIVATE);

	if (err)
		return err;
	err = grtrace_session_load(&request->session, GRTRACE_LOAD_PHASES | GRTRACE_LOAD_QUEUES |
							      GRTRACE_LOAD_SPANS |
							      GRTRACE_LOAD_LOGS_AGAIN);
	err = grtrace_output_file_close(&file, err ? err : put_perfetto(request, file.out));
	if (!err && file.is_drafted)
		grtrace_info("wrote %s; open it in ui.perfetto.dev or chrome://tracing",
			     request->output);
	return err;
}
