// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/flight_blame.h"

#include "analysis/output/explain/blame.h"
#include "analysis/query/explain/explanation.h"

void grtrace_flight_blame(char *path, const struct grtrace_trigger *trigger)
{
	struct grtrace_explanation explanation = { 0 };
	struct grtrace_sentence verdict = { "" };
	struct grtrace_session session;

	if (trigger->kind > GRTRACE_TRIGGER_HANG)
		return;
	grtrace_session_init(&session);
	if (!grtrace_inputs_name(&session.inputs, path, NULL) &&
	    !grtrace_session_load(&session, GRTRACE_LOAD_PHASES) &&
	    !grtrace_explanation_of_trigger(&explanation, &session, trigger))
		verdict = grtrace_blame_describe(&explanation.path, &explanation.culprits,
						 trigger->age_ns);
	if (*verdict.text)
		grtrace_info("culprit: %s", verdict.text);
	grtrace_explanation_free(&explanation);
	grtrace_session_free(&session);
}
