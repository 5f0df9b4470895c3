// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/flight_blame.h"

#include "analysis/output/explain/blame.h"
#include "analysis/query/explain/explanation.h"
#include "analysis/query/frames/cause.h"

static void blame_job(struct grtrace_session *session, const struct grtrace_trigger *trigger)
{
	struct grtrace_explanation explanation = { 0 };
	struct grtrace_sentence verdict = { "" };

	if (!grtrace_session_load(session, GRTRACE_LOAD_PHASES) &&
	    !grtrace_explanation_of_trigger(&explanation, session, trigger))
		verdict = grtrace_blame_describe(&explanation.path, &explanation.culprits,
						 trigger->age_ns);
	if (*verdict.text)
		grtrace_info("culprit: %s", verdict.text);
	grtrace_explanation_free(&explanation);
}

static void blame_frame(struct grtrace_session *session)
{
	struct grtrace_frame_cause cause = { 0 };

	if (!grtrace_session_load(session, GRTRACE_LOAD_FOR_FRAME_CAUSE) &&
	    !grtrace_frame_cause_make(&cause, session, GRTRACE_FRAME_OF_TRIGGER))
		grtrace_info("culprit: %s", cause.sentence.text);
	grtrace_frame_cause_free(&cause);
}

void grtrace_flight_blame(char *path, const struct grtrace_trigger *trigger)
{
	struct grtrace_session session;

	grtrace_session_init(&session);
	if (!grtrace_inputs_name(&session.inputs, path, NULL)) {
		if (trigger->kind <= GRTRACE_TRIGGER_HANG)
			blame_job(&session, trigger);
		else if (trigger->kind == GRTRACE_TRIGGER_FRAME)
			blame_frame(&session);
	}
	grtrace_session_free(&session);
}
