// SPDX-License-Identifier: GPL-2.0
#include "cli/record/flight_blame.h"

#include "analysis/output/explain/blame.h"
#include "cli/input/history.h"
#include "common/log.h"

void grtrace_flight_blame(char *path, const struct grtrace_trigger *trigger)
{
	struct grtrace_input input = { .path = path };
	const struct grtrace_inputs inputs = { .traces = &input, .nr_traces = 1 };
	struct grtrace_history history = { 0 };
	struct grtrace_causes causes = { 0 };
	struct grtrace_delays delays = { 0 };
	struct grtrace_path pieces = { 0 };
	const struct grtrace_job_phases *phases = NULL;
	struct grtrace_sentence verdict = { "" };

	if (!grtrace_history_read(&history, &inputs))
		phases = grtrace_history_find_trigger(&history, trigger);
	if (phases && !grtrace_causes_make(&causes, &history.phase_list) &&
	    !grtrace_path_make(&pieces, &causes, phases) &&
	    !grtrace_delays_make(&delays, &causes, &phases, 1))
		verdict = grtrace_blame_describe(&pieces, &delays, trigger->age_ns);
	if (*verdict.text)
		grtrace_info("culprit: %s", verdict.text);
	grtrace_delays_free(&delays);
	grtrace_path_free(&pieces);
	grtrace_causes_free(&causes);
	grtrace_history_free(&history);
}
