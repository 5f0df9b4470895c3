// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/selecting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/model/queues/select.h"
#include "analysis/model/stock/stock.h"
#include "analysis/session/needs.h"
#include "analysis/session/spans.h"

/* Threads write a log a little out of order. Its earliest record is among this many. */
#define LOG_OPENING 10000

static int count_down(void *left, const struct grtrace_log_record *record)
{
	return record->time_ns != GRTRACE_UNKNOWN && !--*(int *)left ? -ECANCELED : 0;
}

/*
 * Relative times count from the same record in every command, so inputs that this one does not read
 * are looked into. A result folder counts from its trace, which spares reading its other files.
 */
static int find_origin(struct grtrace_session *session, int64_t *origin_ns)
{
	struct grtrace_inputs *inputs = &session->inputs;
	int err = grtrace_session_wants(session, GRTRACE_LOAD_SPANS) ?
			  0 :
			  grtrace_spans_load(inputs, NULL, NULL);

	for (size_t i = 0; !err && i < inputs->count; i++) {
		struct grtrace_input *input = &inputs->list[i];
		int left = LOG_OPENING;

		if (input->content != GRTRACE_CONTENT_EVENTS && input->file->beside_trace)
			continue;
		if (!input->was_read && input->content == GRTRACE_CONTENT_LOG)
			err = grtrace_inputs_read_log(inputs, input, count_down, &left);
		else if (!input->was_read && input->content == GRTRACE_CONTENT_IOCTLS)
			err = grtrace_inputs_read_ioctls(inputs, input, NULL, NULL);
		err = err == -ECANCELED ? 0 : err;
		*origin_ns = MIN(*origin_ns, input->times.from_ns);
	}
	return err;
}

static int anchor_selection(struct grtrace_session *session)
{
	struct grtrace_selection *selection = &session->selection;
	int64_t origin_ns = INT64_MAX;
	int err = selection->relative ? find_origin(session, &origin_ns) : 0;

	grtrace_selection_anchor(selection, origin_ns, session->clock_offset_ns);
	if (selection->on_monotonic && !selection->relative && session->clock_offset_ns &&
	    grtrace_selection_is_timed(selection))
		grtrace_session_warn(
			session,
			"--from and --to are on CLOCK_MONOTONIC here, while 'grtrace report' and KernelShark show the trace's clock, which is %+" PRId64
			" ns from it; with --relative all commands count alike",
			session->clock_offset_ns);
	return err;
}

/* Notes what the warnings and the records need to know of each job's place in the selection. */
static int study_job(void *data, const struct grtrace_job *job)
{
	struct grtrace_session *session = data;
	struct grtrace_quality *quality = &session->trace->quality;
	bool matches = grtrace_selection_matches_job(&session->selection, job);
	bool overlaps = grtrace_selection_overlaps_job(&session->selection, job);

	if (matches && overlaps)
		grtrace_stock_findings_count(&quality->selected_stock, job);
	if (overlaps && job->stock_flags & GRTRACE_STOCK_HOLED)
		quality->selected_loss_free = false;
	return grtrace_session_needs_job_index(session) ?
		       grtrace_job_index_add(&session->job_index, job, matches, overlaps) :
		       0;
}

static int study_jobs(struct grtrace_session *session)
{
	const struct grtrace_selection *selection = &session->selection;
	const struct grtrace_trace *trace = session->trace;
	struct grtrace_quality *quality = &session->trace->quality;
	int err;

	quality->has_selected_stock = quality->stock.jobs && !grtrace_selection_is_all(selection);
	if (!trace->nr_inputs ||
	    (!quality->has_selected_stock && !grtrace_session_needs_job_index(session)))
		return 0;
	quality->selected_stock = quality->stock;
	grtrace_stock_findings_clear_jobs(&quality->selected_stock);
	quality->selected_loss_free =
		quality->stock.ragged && trace->nr_inputs == 1 &&
		grtrace_interval_holds(trace->inputs->loss_free,
				       grtrace_selection_range(selection,
							       trace->inputs->clock_offset_ns));
	err = grtrace_job_store_walk(&session->store, study_job, session);
	grtrace_job_index_finish(&session->job_index);
	return err;
}

/* From here on a job's clock_offset_ns gives the times that are shown, relative or not. */
static int select_phases(struct grtrace_session *session)
{
	const struct grtrace_phase_list *phase_list = &session->phase_list;

	session->selected = calloc(phase_list->nr_jobs + 1, sizeof(struct grtrace_job_phases *));
	if (!session->selected)
		return grtrace_fail_memory();
	for (size_t i = 0; i < phase_list->nr_jobs; i++) {
		if (grtrace_selection_has(&session->selection, session->trace->jobs[i]))
			session->selected[session->nr_selected++] = &phase_list->jobs[i];
		session->trace->jobs[i]->clock_offset_ns -= session->selection.origin_ns;
	}
	return 0;
}

int grtrace_session_apply_selection(struct grtrace_session *session)
{
	int err = anchor_selection(session);

	if (!err)
		err = study_jobs(session);
	if (!err && grtrace_session_wants(session, GRTRACE_LOAD_PHASES))
		err = select_phases(session);
	session->queues.end_ns =
		grtrace_inputs_times(&session->inputs, GRTRACE_CONTENT_EVENTS).to_ns;
	/* For the list of queues alone, the traces' times were not gathered. */
	for (size_t i = 0; !grtrace_session_needs_queues(session) && i < session->trace->nr_inputs;
	     i++)
		session->queues.end_ns =
			MAX(session->queues.end_ns, session->trace->inputs[i].end_ns);
	if (!err && grtrace_session_wants(session, GRTRACE_LOAD_QUEUES | GRTRACE_LOAD_QUEUE_LIST))
		grtrace_queues_select(&session->queues, &session->selection);
	return err;
}
