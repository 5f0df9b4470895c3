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
	return err ? err : grtrace_lives_make(&history->lives, &history->trace, &history->waits);
}

int grtrace_history_select(struct grtrace_history *history,
			   const struct grtrace_selection *selection, int64_t first_ns)
{
	const struct grtrace_lives *lives = &history->lives;

	history->selected = calloc(lives->nr_lives + 1, sizeof(struct grtrace_life *));
	if (!history->selected)
		return grtrace_fail_memory();
	for (size_t i = 0; i < lives->nr_lives; i++) {
		if (selection->relative)
			history->trace.jobs[i]->clock_offset_ns -= first_ns;
		if (grtrace_selection_has(selection, lives->lives[i].job))
			history->selected[history->nr_selected++] = &lives->lives[i];
	}
	return 0;
}

const struct grtrace_life *grtrace_history_find_trigger(const struct grtrace_history *history,
							const struct grtrace_trigger *trigger)
{
	const struct grtrace_life *found = NULL;

	/* They are in the order of time, and a key may come again. */
	for (size_t i = 0; i < history->lives.nr_lives; i++) {
		const struct grtrace_life *life = &history->lives.lives[i];

		if (life->job->ctx == trigger->ctx && life->job->seqno == trigger->seqno &&
		    life->from_ns <= trigger->time_ns)
			found = life;
	}
	return found;
}

void grtrace_history_free(struct grtrace_history *history)
{
	free(history->selected);
	grtrace_lives_free(&history->lives);
	grtrace_waits_free(&history->waits);
	grtrace_trace_free(&history->trace);
}
