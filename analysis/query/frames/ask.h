/* SPDX-License-Identifier: GPL-2.0 */
/* Asks what threads were doing during some frames, in one pass over all the frames. */
#ifndef GRTRACE_QUERY_FRAMES_ASK_H
#define GRTRACE_QUERY_FRAMES_ASK_H

#include "analysis/query/threads/thread_time.h"

struct grtrace_frame;

/* Adds any questions about @frame to @questions. */
typedef int (*grtrace_frame_ask_fn)(void *data, struct grtrace_thread_time *questions,
				    const struct grtrace_frame *frame);

/*
 * Calls @ask for each struct grtrace_frame in @frames, and then @take for each piece of the
 * answers. It calls neither if the trace has no context switches.
 */
int grtrace_frames_ask(struct grtrace_spill *frames, struct grtrace_session *session,
		       grtrace_frame_ask_fn ask, grtrace_thread_piece_fn take, void *data);

#endif
