// SPDX-License-Identifier: GPL-2.0
/* The inputs are parsed once here. KernelShark parses a trace.dat again, for its own rows and
 * table. */
#include "plugins/kernelshark/view/view.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/session/caveats/caveats.h"
#include "analysis/query/tracks/tracks.h"
#include "common/array.h"
#include "common/units.h"
#include "plugins/kernelshark/load.h"
#include "plugins/kernelshark/view/launch.h"

/* KernelShark needs a nanosecond for each pixel. */
#define MIN_SHOWN_NS 10000

/* The time of each line of KernelShark's table, which has one for each record and each loss. */
struct lines {
	int64_t *stamps_ns;
	size_t count;
};

static int note_line(void *data, const struct grtrace_event *event)
{
	struct lines *lines = data;

	if (!event->name && event->type != GRTRACE_EVENT_LOST)
		return 0;
	return grtrace_array_push(lines->stamps_ns, lines->count, event->stamp_ns);
}

/* *@found stays as it is if there is no trace. */
static int find_trace(struct grtrace_inputs *inputs, struct grtrace_input **found)
{
	grtrace_inputs_for_each(trace, inputs, GRTRACE_CONTENT_EVENTS)
		*found = trace;
	if (grtrace_inputs_count(inputs, GRTRACE_CONTENT_EVENTS) < 2)
		return 0;
	return grtrace_fail(
		EINVAL,
		"KernelShark shows one trace at a time; name one, or use 'grtrace export --format perfetto' and another viewer");
}

/* From the first thing on the GPU's rows to the last. It is empty if there is none. */
static struct grtrace_interval find_activity(const struct grtrace_shark_rows *rows)
{
	struct grtrace_interval all = GRTRACE_NO_INTERVAL;

	for (size_t i = 0; i < rows->nr_rows; i++) {
		for (int kind = 0; kind < GRTRACE_NR_LAYERS; kind++) {
			const struct grtrace_layer *layer = &rows->rows[i].layers[kind];

			if (!layer->nr_spans || rows->rows[i].is_context ||
			    kind == GRTRACE_LAYER_LINES)
				continue;
			grtrace_interval_widen(&all, layer->spans[0].from_ns);
			grtrace_interval_widen(&all, layer->spans[layer->nr_spans - 1].to_ns);
		}
	}
	return all;
}

/* A profile often has a few kernels of a warm-up, long before the rest. */
static struct grtrace_interval without_outliers(const struct grtrace_shark_rows *rows,
						struct grtrace_interval all)
{
	size_t few = rows->nr_lines / 50;
	struct grtrace_interval most;
	int64_t length_ns;

	if (!few || !rows->alone)
		return all;
	most.from_ns = rows->lines[few].time_ns;
	most.to_ns = rows->lines[rows->nr_lines - 1 - few].time_ns;
	length_ns = most.to_ns - most.from_ns;
	if (length_ns >= (all.to_ns - all.from_ns) / 3)
		return all;
	grtrace_info("opening on the busiest stretch; zoom out to see the few records outside it");
	most.from_ns -= length_ns / 10;
	most.to_ns += length_ns / 10;
	return grtrace_interval_common(most, all);
}

struct search {
	const struct grtrace_job_name *name;
	int64_t clock_offset_ns;
	struct grtrace_interval *time;
};

static int stop_at_kernel(void *data, const struct grtrace_span *span)
{
	const struct search *search = data;

	if (!span->ring || span->ctx != search->name->ctx || span->seqno != search->name->seqno)
		return 0;
	search->time->from_ns = span->field[GRTRACE_SPAN_BEGIN] + search->clock_offset_ns;
	search->time->to_ns = span->field[GRTRACE_SPAN_END] + search->clock_offset_ns;
	return -ECANCELED;
}

/* A job that never ended is shown to the end of the trace. */
static int focus_on_job(struct grtrace_session *session, const struct grtrace_job_name *name,
			int64_t offset_ns, struct grtrace_interval *time)
{
	int err;

	for (size_t i = 0; i < session->nr_selected; i++) {
		const struct grtrace_job *job = session->selected[i]->job;

		if (job->ctx != name->ctx || job->seqno != name->seqno)
			continue;
		time->from_ns = session->selected[i]->from_ns + offset_ns;
		if (grtrace_job_first_ns(job, GRTRACE_END) != GRTRACE_UNKNOWN)
			time->to_ns = grtrace_job_last_ns(job) + offset_ns;
		return 0;
	}
	err = grtrace_session_walk_spans(session, stop_at_kernel,
					 &(struct search){ name, offset_ns, time });
	if (err)
		return err == -ECANCELED ? 0 : err;
	return grtrace_fail(ENOENT, "the %s has no job %s; 'grtrace report --jobs' lists them",
			    session->selection.nr_terms ? "selection" : "trace", name->text);
}

static int choose_time(struct grtrace_session *session, const struct grtrace_job_name *job,
		       struct grtrace_session_file *file)
{
	const struct grtrace_shark_rows *rows = file->rows;
	struct grtrace_interval shown = grtrace_interval_common(rows->recorded, rows->selected);
	int64_t margin_ns = 0;

	if (grtrace_interval_is_empty(shown))
		return grtrace_fail(
			ERANGE,
			"%s runs from %.6f to %.6f, and has nothing between --from and --to; with --relative they count from its start",
			file->name, grtrace_seconds(rows->recorded.from_ns + rows->origin_ns),
			grtrace_seconds(rows->recorded.to_ns + rows->origin_ns));
	if (job->text) {
		int err = focus_on_job(session, job, rows->clock_offset_ns, &shown);

		if (err)
			return err;
		margin_ns = (shown.to_ns - shown.from_ns) / 4;
	} else if (!grtrace_selection_is_timed(&session->selection)) {
		if (!grtrace_interval_is_empty(find_activity(rows)))
			shown = without_outliers(rows, find_activity(rows));
		margin_ns = (shown.to_ns - shown.from_ns) / 100;
	}
	file->shown.from_ns = MAX(shown.from_ns - margin_ns, 0);
	file->shown.to_ns = MAX(shown.to_ns + margin_ns, file->shown.from_ns + MIN_SHOWN_NS);
	return 0;
}

static int check_trace(const struct grtrace_session *session, const struct grtrace_input *trace)
{
	if (!grtrace_shark_opens(trace))
		return 0;
	if (session->trace->quality.file_damaged)
		return grtrace_fail(
			EINVAL,
			"%s is cut short or damaged, which can crash KernelShark; use 'grtrace export --format perfetto' and another viewer",
			trace->name);
	if (!trace->source.records)
		return grtrace_fail(ENODATA, "%s has no events; " GRTRACE_NO_JOBS_REMEDY,
				    trace->name);
	return 0;
}

static void warn_of_no_rows(const struct grtrace_session *session, const char *name)
{
	char selected[256];

	if (*grtrace_selection_describe(&session->selection, selected, sizeof(selected)))
		grtrace_warn(
			"nothing is selected by %s, so only CPUs get rows; 'grtrace report' and 'grtrace queues' show what there is",
			selected);
	else
		grtrace_warn(
			"%s has no GPU jobs or queues, so only CPUs get rows; 'grtrace report' says which events to record",
			name);
}

/* KernelShark cannot open a window on nothing. */
static int fail_empty(struct grtrace_session *session, const char *name)
{
	char selected[256];

	grtrace_session_put_warnings(session, true);
	if (*grtrace_selection_describe(&session->selection, selected, sizeof(selected)))
		return grtrace_fail(
			ENODATA,
			"nothing is selected by %s; 'grtrace report' and 'grtrace queues' show what there is",
			selected);
	return grtrace_fail(
		ENODATA,
		"%s has no GPU jobs, kernels, queues or calls to draw; 'grtrace timeline' lists what it has",
		name);
}

static int prepare(struct grtrace_session *session, const struct grtrace_job_name *job,
		   const struct grtrace_input *trace, struct grtrace_session_file *file)
{
	struct lines lines = { 0 };
	int err;

	session->observer = grtrace_shark_opens(trace) ? note_line : NULL;
	session->observer_data = &lines;
	err = grtrace_tracks_load(session);
	session->observer = NULL;
	session->observer_data = NULL;
	err = err ? err : check_trace(session, trace);
	err = err ? err : grtrace_shark_rows_make(file->rows, session, trace);
	if (!err && !grtrace_interval_is_empty(file->rows->recorded))
		err = choose_time(session, job, file);
	if (!err && file->rows->alone && !file->rows->nr_lines)
		err = fail_empty(session, file->name);
	file->lines_before = (int64_t)grtrace_array_bound(
		file->rows->nr_lines, i, file->rows->lines[i].time_ns < file->shown.from_ns);
	for (size_t i = 0; i < lines.count; i++)
		file->lines_before += lines.stamps_ns[i] < file->shown.from_ns;
	free(lines.stamps_ns);
	if (!err && file->rows->origin_ns && !session->selection.relative)
		grtrace_info("KernelShark shows the wall clock minus %.0f seconds",
			     grtrace_seconds(file->rows->origin_ns));
	if (!err && !file->rows->nr_rows)
		warn_of_no_rows(session, file->name);
	if (!err)
		grtrace_session_put_warnings(session, true);
	return err;
}

int grtrace_view_show(struct grtrace_session *session, const struct grtrace_job_name *job)
{
	struct grtrace_inputs *inputs = &session->inputs;
	struct grtrace_shark_rows rows = { 0 };
	struct grtrace_session_file file = { .rows = &rows };
	struct grtrace_input *trace = NULL;
	struct grtrace_shark shark;
	struct grtrace_files files;
	const char *path = NULL;
	int err = grtrace_inputs_open(inputs) ?: find_trace(inputs, &trace);

	file.name = trace ? trace->name : inputs->nr_named == 1 ? inputs->named->path : "the input";
	err = err ? err : grtrace_shark_find(&shark);
	if (!err && grtrace_shark_opens(trace))
		err = grtrace_file_plain_path(trace->file, &path);
	err = err ? err : prepare(session, job, trace, &file);
	/* The files outlast the session, since the trace may be a temporary copy. */
	files = inputs->files;
	inputs->files = (struct grtrace_files){ 0 };
	grtrace_session_free(session);
	err = err ? err : grtrace_shark_run(&shark, path, &file);
	grtrace_shark_rows_free(&rows);
	grtrace_files_free(&files);
	return err;
}
