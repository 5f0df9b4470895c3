// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/frames/busy.h"

#include "analysis/query/frames/ask.h"
#include "analysis/query/frames/frames.h"
#include "analysis/query/frames/recent.h"
#include "common/array.h"

/* A busy thread rests for at most one part in this many. */
#define REST_SHARE 10

static struct grtrace_interval cpu_time_of(const struct grtrace_frame *frame)
{
	return (struct grtrace_interval){ frame->present_ns - frame->frame_ns,
					  frame->drawn_by.at_ns[GRTRACE_SUBMIT] };
}

/* Its job was not done at the first vblank, and it was shown as soon as the job was. */
static bool is_in_doubt(const struct grtrace_frame *frame)
{
	int64_t end_ns = grtrace_recent_end_ns(&frame->drawn_by);
	struct grtrace_interval cpu = cpu_time_of(frame);

	return frame->is_confirmed && !frame->missed_vblanks && frame->vblanks > 1 &&
	       cpu.to_ns > cpu.from_ns && end_ns > cpu.from_ns + frame->period_ns &&
	       frame->present_ns - end_ns < 2 * frame->period_ns;
}

static int ask(void *data, struct grtrace_thread_time *questions, const struct grtrace_frame *frame)
{
	struct grtrace_busy_frames *busy = data;
	size_t index = busy->count;
	struct grtrace_interval cpu;

	if (!is_in_doubt(frame))
		return 0;
	cpu = cpu_time_of(frame);
	return grtrace_array_push(busy->allowances_ns, busy->count, (cpu.to_ns - cpu.from_ns) / REST_SHARE) ?:
		       grtrace_thread_time_ask(questions, &frame->drawn_by, cpu, &index,
					       sizeof(index));
}

static int take_piece(void *data, const struct grtrace_thread_piece *piece)
{
	struct grtrace_busy_frames *busy = data;

	if (piece->reason != GRTRACE_IDLE_RUNNING && piece->reason != GRTRACE_IDLE_PREEMPTED &&
	    piece->reason != GRTRACE_IDLE_IO)
		busy->allowances_ns[*(const size_t *)piece->note] -=
			piece->time.to_ns - piece->time.from_ns;
	return 0;
}

int grtrace_busy_frames_find(struct grtrace_busy_frames *busy, struct grtrace_spill *frames,
			     struct grtrace_session *session)
{
	return grtrace_frames_ask(frames, session, ask, take_piece, busy);
}

void grtrace_busy_frames_apply(const struct grtrace_busy_frames *busy, size_t *cursor,
			       struct grtrace_frame *frame)
{
	struct grtrace_interval cpu;

	if (*cursor == busy->count || !is_in_doubt(frame) || busy->allowances_ns[(*cursor)++] < 0)
		return;
	cpu = cpu_time_of(frame);
	frame->missed_vblanks = frame->vblanks - 1;
	frame->after_pause = false;
	frame->bound = grtrace_recent_end_ns(&frame->drawn_by) - cpu.to_ns >
				       cpu.to_ns - cpu.from_ns ?
			       GRTRACE_FRAME_GPU :
			       GRTRACE_FRAME_CPU;
}
