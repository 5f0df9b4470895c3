// SPDX-License-Identifier: GPL-2.0
#include "cli/input/history.h"

#include <stdlib.h>

#include "cli/input/live.h"

static int add_event(void *data, const struct grtrace_event *event)
{
	struct grtrace_history *history = data;
	int err = grtrace_trace_add(&history->trace, event);

	return err ? err : grtrace_waits_add(&history->waits, event);
}

int grtrace_history_read(struct grtrace_history *history, const struct grtrace_inputs *inputs)
{
	int err = grtrace_trace_init(&history->trace);

	for (size_t i = 0; !err && i < inputs->nr_traces; i++) {
		err = grtrace_read_jobs_or_live(inputs->traces[i].path, add_event, history);
		if (!err)
			err = grtrace_trace_end_input(&history->trace);
		if (!err)
			err = grtrace_waits_end_input(&history->waits);
	}
	if (!err)
		err = grtrace_waits_finish(&history->waits);
	if (!err)
		err = grtrace_trace_finish(&history->trace);
	return err ? err :
		     grtrace_phase_list_make(&history->phase_list, &history->trace,
					     &history->waits);
}

int grtrace_history_select(struct grtrace_history *history,
			   const struct grtrace_selection *selection, int64_t first_ns)
{
	const struct grtrace_phase_list *phase_list = &history->phase_list;

	history->selected = calloc(phase_list->nr_jobs + 1, sizeof(struct grtrace_job_phases *));
	if (!history->selected)
		return grtrace_fail_memory();
	for (size_t i = 0; i < phase_list->nr_jobs; i++) {
		if (selection->relative)
			history->trace.jobs[i]->clock_offset_ns -= first_ns;
		if (grtrace_selection_has(selection, phase_list->jobs[i].job))
			history->selected[history->nr_selected++] = &phase_list->jobs[i];
	}
	return 0;
}

const struct grtrace_job_phases *grtrace_history_find_trigger(const struct grtrace_history *history,
							      const struct grtrace_trigger *trigger)
{
	const struct grtrace_job_phases *found = NULL;

	/* They are in the order of time, and a key may come again. */
	for (size_t i = 0; i < history->phase_list.nr_jobs; i++) {
		const struct grtrace_job_phases *phases = &history->phase_list.jobs[i];

		if (phases->job->ctx == trigger->ctx && phases->job->seqno == trigger->seqno &&
		    phases->from_ns <= trigger->time_ns)
			found = phases;
	}
	return found;
}

void grtrace_history_free(struct grtrace_history *history)
{
	free(history->selected);
	grtrace_phase_list_free(&history->phase_list);
	grtrace_waits_free(&history->waits);
	grtrace_trace_free(&history->trace);
}
