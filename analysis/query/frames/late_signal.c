// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/late_signal.h"

#include "analysis/query/frames/ask.h"
#include "analysis/query/frames/frames.h"
#include "common/array.h"
#include "common/units.h"

/* A shorter job does not cost a frame, even at 240 Hz. */
#define LEAST_EXEC_NS (4 * GRTRACE_NS_PER_MS)

static bool seems_slow(const struct grtrace_frame *frame)
{
	int64_t exec_ns = frame->has_job ? grtrace_job_duration_ns(&frame->job, GRTRACE_T_EXEC) : 0;

	return exec_ns >= LEAST_EXEC_NS &&
	       (frame->bound == GRTRACE_FRAME_GPU ||
		(frame->period_ns <= 0 && exec_ns > frame->frame_ns / 2));
}

/* The signaller is known by the thread that it wakes: the commit worker, or else the drawer. */
static int ask_for_waker(void *data, struct grtrace_thread_time *questions,
			 const struct grtrace_frame *frame)
{
	const int64_t *at_ns = frame->job.at_ns;
	struct grtrace_late_signals *signals = data;
	struct grtrace_signaller unknown = { .awake = { at_ns[GRTRACE_START],
							at_ns[GRTRACE_END] } };
	struct grtrace_interval end = { at_ns[GRTRACE_END] - 1, at_ns[GRTRACE_END] };
	size_t index = signals->count;

	if (!seems_slow(frame))
		return 0;
	if (grtrace_array_push(signals->signallers, signals->count, unknown))
		return -ENOMEM;
	if (frame->worker_wait.thread.tid)
		return grtrace_thread_time_ask_task(questions, &frame->worker_wait.thread, end,
						    &index, sizeof(index));
	return grtrace_thread_time_ask(questions, &frame->drawn_by, end, &index, sizeof(index));
}

static struct grtrace_signaller *signaller_of(void *signals,
					      const struct grtrace_thread_piece *piece)
{
	return &((struct grtrace_late_signals *)signals)->signallers[*(const size_t *)piece->note];
}

static int take_waker(void *signals, const struct grtrace_thread_piece *piece)
{
	if (piece->reason == GRTRACE_IDLE_SYNC && piece->waker.tid > 0)
		signaller_of(signals, piece)->thread = piece->waker;
	return 0;
}

static int take_state(void *signals, const struct grtrace_thread_piece *piece)
{
	struct grtrace_signaller *signaller = signaller_of(signals, piece);
	bool is_last = piece->time.to_ns == signaller->awake.to_ns;

	if (piece->reason == GRTRACE_IDLE_PREEMPTED && !is_last) {
		signaller->preempted_ns += piece->time.to_ns - piece->time.from_ns;
	} else if (piece->reason != GRTRACE_IDLE_RUNNING) {
		signaller->awake.from_ns = piece->time.to_ns;
		signaller->preempted_ns = 0;
	}
	return 0;
}

static int find_states(struct grtrace_late_signals *signals, struct grtrace_session *session)
{
	struct grtrace_thread_time *questions = grtrace_thread_time_new(session);
	int err = questions ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < signals->count; i++) {
		const struct grtrace_signaller *signaller = &signals->signallers[i];

		if (signaller->thread.tid)
			err = grtrace_thread_time_ask_task(questions, &signaller->thread,
							   signaller->awake, &i, sizeof(i));
	}
	err = err ?: grtrace_thread_time_answer(questions, take_state, signals);
	grtrace_thread_time_free(questions);
	return err;
}

int grtrace_late_signals_find(struct grtrace_late_signals *signals, struct grtrace_spill *frames,
			      struct grtrace_session *session)
{
	int err = grtrace_frames_ask(frames, session, ask_for_waker, take_waker, signals);

	return err ?: find_states(signals, session);
}

void grtrace_late_signals_apply(const struct grtrace_late_signals *signals, size_t *cursor,
				struct grtrace_frame *frame)
{
	const struct grtrace_signaller *signaller;

	if (*cursor == signals->count || !seems_slow(frame))
		return;
	signaller = &signals->signallers[(*cursor)++];
	if (signaller->preempted_ns <= grtrace_job_duration_ns(&frame->job, GRTRACE_T_EXEC) / 2)
		return;
	frame->signaller = *signaller;
	if (frame->bound == GRTRACE_FRAME_GPU)
		frame->bound = GRTRACE_FRAME_CPU;
}
