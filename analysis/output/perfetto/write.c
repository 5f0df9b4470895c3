// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/perfetto/write.h"

#include "analysis/output/export.h"
#include "analysis/output/perfetto/trace_event.h"
#include "analysis/query/tracks/tracks.h"
#include "common/output_file.h"
#include "common/units.h"

#define LARGE_BYTES (256L << 20)

static int put_tracks(struct grtrace_session *session, FILE *out)
{
	int64_t first_ns = grtrace_tracks_first_ns(session);
	struct grtrace_trace_events events;
	const char *const *warnings;
	int err;

	grtrace_trace_events_begin(
		&events, out, first_ns == INT64_MAX ? 0 : first_ns - first_ns % GRTRACE_NS_PER_S);
	err = grtrace_tracks_put(session, &events.sink);
	warnings = grtrace_session_warnings(session, true);
	grtrace_trace_events_end(&events, warnings);
	if (err)
		return err;
	grtrace_warn_all(warnings);
	if (ftell(out) > LARGE_BYTES)
		grtrace_warn(
			"the output is over 256 MiB, which may be too much for a browser; narrow it with --from and --to");
	return events.nr_events ? 0 : grtrace_export_fail_empty(session);
}

int grtrace_perfetto_export(struct grtrace_session *session, const char *path)
{
	struct grtrace_output_file file;
	int err = grtrace_output_file_open(&file, path, GRTRACE_OUTPUT_PRIVATE);

	if (err)
		return err;
	err = grtrace_export_open_inputs(session, path);
	err = err ? err : grtrace_tracks_load(session);
	err = grtrace_output_file_close(&file, err ? err : put_tracks(session, file.out));
	if (!err && file.is_drafted)
		grtrace_info("wrote %s; open it in ui.perfetto.dev or chrome://tracing", path);
	return err;
}
