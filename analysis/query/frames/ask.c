// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/ask.h"

#include <errno.h>

struct asking {
	grtrace_frame_ask_fn ask;
	void *data;
	struct grtrace_thread_time *questions;
};

static int ask_about_frame(void *data, int64_t time_ns, const void *frame)
{
	const struct asking *asking = data;

	return asking->ask(asking->data, asking->questions, frame);
}

int grtrace_frames_ask(struct grtrace_spill *frames, struct grtrace_session *session,
		       grtrace_frame_ask_fn ask, grtrace_thread_piece_fn take, void *data)
{
	struct asking asking = { ask, data, NULL };
	int err;

	if (!session->threads.nr_switches)
		return 0;
	asking.questions = grtrace_thread_time_new(session);
	if (!asking.questions)
		return -ENOMEM;
	err = grtrace_spill_walk(frames, ask_about_frame, &asking);
	err = err ?: grtrace_thread_time_answer(asking.questions, take, data);
	grtrace_thread_time_free(asking.questions);
	return err;
}
