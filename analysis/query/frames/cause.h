/* SPDX-License-Identifier: GPL-2.0 */
/* Follows one frame to its cause: what its thread did, and what its job waited for. */
#ifndef GRTRACE_QUERY_FRAMES_CAUSE_H
#define GRTRACE_QUERY_FRAMES_CAUSE_H

#include "analysis/query/explain/explanation.h"
#include "analysis/query/frames/parts.h"
#include "common/sentence.h"

#define GRTRACE_LOAD_FOR_FRAME_CAUSE \
	(GRTRACE_LOAD_PHASES | GRTRACE_LOAD_DISPLAYS | GRTRACE_LOAD_FOR_THREAD_TIME)

/* All zeros is a valid start. It points into the session. */
struct grtrace_frame_cause {
	struct grtrace_frames frames;
	struct grtrace_frame frame;
	struct grtrace_frame_parts parts;
	/* Only the path and the culprits, and only if the frame has a job. */
	struct grtrace_explanation job;
	/* With no full stop at its end. Names are in it as they are. */
	struct grtrace_sentence sentence;
};

/* As a frame's number: the late frame among a flight recording's triggers. */
#define GRTRACE_FRAME_OF_TRIGGER (-1)

/* With @number 0, the frame is the worst selected one. Free @cause even if this fails. */
int grtrace_frame_cause_make(struct grtrace_frame_cause *cause, struct grtrace_session *session,
			     int64_t number);
void grtrace_frame_cause_free(struct grtrace_frame_cause *cause);
/* Names the job that such a frame waited for, or fails if that is unknown. */
int grtrace_frame_find_job(struct grtrace_session *session, int64_t number,
			   struct grtrace_job_name *name);

#endif
