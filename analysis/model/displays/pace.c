// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/displays/pace.h"

#include <sys/param.h>

#include "grtrace_abi.h"

/* A frame is quick if it would keep up 15 frames a second. */
#define QUICK_NS 70000000
/* So many quick frames show the pace, and the first flips are held until then. */
#define SETTLED 8
/* One quick frame does not pay for a stall: it may be just an update that took two flips. */
#define STALL_COST 2
#define MOST_CREDIT 4

static bool is_quick(const struct grtrace_flip *flip)
{
	return flip->frame_ns <= QUICK_NS || flip->vblanks == 1;
}

/* The vblanks that a frame usually takes, or GRTRACE_UNKNOWN if this is no animation. */
static int64_t usual_vblanks(const struct grtrace_pace *pace)
{
	size_t count = MIN(pace->nr_quick, GRTRACE_PACE_HISTORY), latest = 0, so_far = 0;
	uint8_t frames_of[UINT8_MAX + 1] = { 0 };
	int64_t usual = 0;

	for (size_t i = 0; i < count; i++) {
		uint8_t vblanks = pace->history[(pace->nr_quick - 1 - i) % GRTRACE_PACE_HISTORY];

		frames_of[vblanks]++;
		latest += i < 4 && vblanks == 1;
	}
	if (latest >= 3 || (count >= 2 && frames_of[1] * 4U >= count))
		return 1;
	if (count < 4)
		return GRTRACE_UNKNOWN;
	/* The upper quartile, as 24 frames a second take two and three vblanks in turn at 60 Hz. */
	while (so_far * 4 < count * 3)
		so_far += frames_of[++usual];
	return usual;
}

/* The first @nr_animated held flips are followed by a quick frame, or are one. */
static int release(struct grtrace_pace *pace, size_t nr_animated, int64_t missed_otherwise)
{
	size_t nr_held = pace->nr_held;
	int64_t usual = nr_animated ? usual_vblanks(pace) : GRTRACE_UNKNOWN;
	int err = 0;

	pace->nr_held = 0;
	for (size_t i = 0; !err && i < nr_held; i++) {
		struct grtrace_flip *flip = &pace->held[i];

		flip->in_animation = i < nr_animated && usual != GRTRACE_UNKNOWN;
		flip->pace = flip->missed_vblanks = GRTRACE_UNKNOWN;
		if (flip->vblanks != GRTRACE_UNKNOWN && flip->in_animation) {
			flip->pace = usual;
			flip->missed_vblanks = MAX(flip->vblanks - usual, 0);
		} else if (flip->vblanks != GRTRACE_UNKNOWN) {
			flip->missed_vblanks = i < nr_animated ? 0 : missed_otherwise;
		}
		err = pace->fn(pace->data, flip);
	}
	return err;
}

static int end_animation(struct grtrace_pace *pace, int64_t missed_otherwise)
{
	size_t nr_animated = pace->nr_held;
	int err;

	while (nr_animated && !is_quick(&pace->held[nr_animated - 1]))
		nr_animated--;
	err = release(pace, nr_animated, missed_otherwise);
	pace->nr_quick = 0;
	pace->credit = 0;
	return err;
}

static bool holds_stall(const struct grtrace_pace *pace)
{
	return pace->nr_held && !is_quick(&pace->held[pace->nr_held - 1]);
}

static bool may_be_stall(const struct grtrace_pace *pace, const struct grtrace_flip *flip)
{
	return flip->frame_ns < GRTRACE_PACE_PAUSE_NS &&
	       (pace->credit >= STALL_COST || holds_stall(pace));
}

int grtrace_pace_add(struct grtrace_pace *pace, const struct grtrace_flip *flip)
{
	bool unknown = flip->frame_ns == GRTRACE_UNKNOWN;
	int err = pace->nr_held == GRTRACE_PACE_HELD ? end_animation(pace, 0) : 0;

	if (!err && (unknown || (!is_quick(flip) && !may_be_stall(pace, flip)))) {
		err = end_animation(pace, unknown ? GRTRACE_UNKNOWN : 0);
		pace->held[pace->nr_held++] = *flip;
		return err ?: release(pace, 0, 0);
	}
	if (err)
		return err;
	if (!is_quick(flip) && !holds_stall(pace))
		pace->credit -= STALL_COST;
	pace->held[pace->nr_held++] = *flip;
	if (!is_quick(flip))
		return 0;
	pace->credit = MIN(pace->credit + 1, MOST_CREDIT);
	pace->history[pace->nr_quick++ % GRTRACE_PACE_HISTORY] =
		MIN(MAX(flip->vblanks, 1), UINT8_MAX);
	return pace->nr_quick < SETTLED ? 0 : release(pace, pace->nr_held, 0);
}

int grtrace_pace_wait(struct grtrace_pace *pace, int64_t now_ns)
{
	if (!pace->nr_held ||
	    now_ns - pace->held[pace->nr_held - 1].delivered_ns < GRTRACE_PACE_PAUSE_NS)
		return 0;
	return end_animation(pace, 0);
}

int grtrace_pace_finish(struct grtrace_pace *pace)
{
	/* Nothing tells whether the animation went on after a stall at the very end. */
	return end_animation(pace, GRTRACE_UNKNOWN);
}
