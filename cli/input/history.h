/* SPDX-License-Identifier: GPL-2.0 */
/* All the jobs of some traces, with their waits, as explain and export need them. */
#ifndef GRTRACE_CLI_INPUT_HISTORY_H
#define GRTRACE_CLI_INPUT_HISTORY_H

#include "analysis/model/jobs/phases.h"
#include "analysis/model/selection.h"
#include "cli/input/inputs.h"

/* All zeros is a valid start. */
struct grtrace_history {
	struct grtrace_trace trace;
	struct grtrace_waits waits;
	struct grtrace_phase_list phase_list;
	/* In the order of the trace's jobs, after grtrace_history_select(). */
	const struct grtrace_job_phases **selected;
	size_t nr_selected;
};

/* Reads the traces of @inputs, which are open. */
int grtrace_history_read(struct grtrace_history *history, const struct grtrace_inputs *inputs);
/* If @selection is relative, the jobs' times are counted from @first_ns from now on. */
int grtrace_history_select(struct grtrace_history *history,
			   const struct grtrace_selection *selection, int64_t first_ns);
/* The life of @trigger's job, or NULL. */
const struct grtrace_job_phases *grtrace_history_find_trigger(
	const struct grtrace_history *history, const struct grtrace_trigger *trigger);
void grtrace_history_free(struct grtrace_history *history);

#endif
