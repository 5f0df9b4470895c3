// SPDX-License-Identifier: GPL-2.0
#include "capture/flight/late_frames.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"

/* A desktop's effects are shorter. */
#define LONG_ANIMATION_NS (2 * GRTRACE_NS_PER_S)
/* Slower flips may be a cursor's: the console's blinks every 200 ms. */
#define SLOWDOWN_NS (180 * GRTRACE_NS_PER_MS)
/* A CPU hog that starts, or is throttled for a moment, lets a few flips through. */
#define MOST_FLIPS_IN_FREEZE 6

struct grtrace_late_frames_record {
	int64_t stamp_ns;
	/* Keeps the order of records that have one stamp. */
	size_t place;
	int cpu;
	struct grtrace_display_record display;
};

int grtrace_late_frames_add(void *data, int64_t stamp_ns, int cpu,
			    const struct grtrace_display_record *record)
{
	struct grtrace_late_frames *frames = data;

	return grtrace_array_push(frames->records, frames->nr_records,
				  { stamp_ns, frames->nr_records, cpu, *record });
}

void grtrace_late_frames_lose(struct grtrace_late_frames *frames, int64_t time_ns)
{
	grtrace_scanout_lose(&frames->scanout, GRTRACE_UNKNOWN);
	frames->lost_ns = time_ns;
}

static bool is_late(const struct grtrace_late_frames *frames, const struct grtrace_flip *flip)
{
	if (!frames->frame_ns && flip->missed_vblanks != GRTRACE_UNKNOWN)
		return flip->missed_vblanks > 0;
	return flip->in_animation && flip->frame_ns >= (frames->frame_ns ?: GRTRACE_LATE_FRAME_NS);
}

static int add_trigger(const struct grtrace_late_frames *frames, const struct grtrace_flip *flip)
{
	struct grtrace_trigger *trigger =
		grtrace_array_add(frames->found->items, frames->found->count);

	if (!trigger)
		return grtrace_fail_memory();
	*trigger = grtrace_trigger_make(GRTRACE_TRIGGER_FRAME, flip->present_ns);
	trigger->age_ns = flip->frame_ns;
	/* Each display has its own run of triggers, as each ring has. */
	trigger->ring_id = (int64_t)flip->display;
	trigger->frame.crtc = flip->crtc;
	trigger->frame.missed_vblanks = flip->missed_vblanks;
	trigger->frame.period_ns = flip->period_ns;
	return 0;
}

/*
 * The flips cannot tell a freeze or a lasting slowdown from a program that has less to draw. So
 * these trigger only if the user gave a time. An animation that had run for long is taken for a
 * game, which should have gone on.
 */
static bool was_late(const struct grtrace_late_frames *frames,
		     const struct grtrace_late_frames_display *display,
		     const struct grtrace_flip *next)
{
	if (!frames->frame_ns || display->animated_ns < LONG_ANIMATION_NS ||
	    display->latest.in_animation || display->latest.frame_ns < frames->frame_ns)
		return false;
	return next->in_animation || (next->frame_ns >= 0 && next->frame_ns < SLOWDOWN_NS);
}

/*
 * If the user's time is as long as a pause, a gap between any two animations can trigger. The gap
 * may hold a few flips, and the longest of those frames is the one that is judged.
 */
static int add_to_gap(const struct grtrace_late_frames *frames,
		      struct grtrace_late_frames_display *display, const struct grtrace_flip *flip)
{
	bool was_frozen = display->has_animated && frames->frame_ns >= GRTRACE_PACE_PAUSE_NS &&
			  display->nr_between <= MOST_FLIPS_IN_FREEZE &&
			  display->longest.frame_ns >= frames->frame_ns;
	int err = flip->in_animation && was_frozen ? add_trigger(frames, &display->longest) : 0;

	if (flip->in_animation) {
		display->has_animated = true;
		display->longest.frame_ns = display->nr_between = 0;
	} else if (display->nr_between <= MOST_FLIPS_IN_FREEZE) {
		display->nr_between++;
		if (flip->frame_ns > display->longest.frame_ns)
			display->longest = *flip;
	}
	return err;
}

static int add_flip(void *data, const struct grtrace_flip *flip)
{
	struct grtrace_late_frames *frames = data;
	struct grtrace_late_frames_display *display = &frames->displays[flip->display];
	int err = 0;

	if (was_late(frames, display, flip)) {
		err = add_trigger(frames, &display->latest);
		display->longest.frame_ns = 0;
	}
	err = err ?: add_to_gap(frames, display, flip);
	if (!display->latest.in_animation)
		display->animated_ns = 0;
	if (flip->in_animation)
		display->animated_ns += flip->frame_ns;
	display->latest = *flip;
	return !err && is_late(frames, flip) ? add_trigger(frames, flip) : err;
}

static int by_stamp(const void *left, const void *right)
{
	const struct grtrace_late_frames_record *a = left, *b = right;

	return GRTRACE_COMPARE(a->stamp_ns, b->stamp_ns) ?: GRTRACE_COMPARE(a->place, b->place);
}

/* The CPUs are read in turn, so a record after @until_ns may be ahead of one that is still unread. */
static int pass_records_on(struct grtrace_late_frames *frames, int64_t until_ns)
{
	struct grtrace_late_frames_record *records = frames->records;
	size_t count = frames->nr_records;
	int err = 0;

	grtrace_array_sort(records, count, by_stamp);
	frames->records = NULL;
	frames->nr_records = 0;
	for (size_t i = 0; !err && i < count; i++) {
		const struct grtrace_late_frames_record *at = &records[i];

		if (at->stamp_ns > until_ns)
			err = grtrace_late_frames_add(frames, at->stamp_ns, at->cpu, &at->display);
		else if (at->stamp_ns >= frames->lost_ns)
			err = grtrace_scanout_add(&frames->scanout, at->stamp_ns, at->cpu,
						  &at->display);
	}
	free(records);
	return err;
}

int grtrace_late_frames_judge(struct grtrace_late_frames *frames, int64_t until_ns,
			      struct grtrace_triggers *found)
{
	struct grtrace_scanout *scanout = &frames->scanout;
	int err;

	scanout->on_flip = add_flip;
	scanout->data = frames;
	frames->found = found;
	err = pass_records_on(frames, until_ns);
	if (until_ns == INT64_MAX)
		return err ? err : grtrace_scanout_finish(scanout);
	/* A flip that is held back must not wait for the next, which may come hours later. */
	for (size_t i = 0; !err && i < scanout->nr_displays; i++)
		err = grtrace_pace_wait(&scanout->displays[i]->pace, until_ns);
	return err;
}

bool grtrace_late_frames_pending(const struct grtrace_late_frames *frames)
{
	for (size_t i = 0; i < frames->scanout.nr_displays; i++) {
		if (frames->scanout.displays[i]->pace.nr_held)
			return true;
	}
	return frames->nr_records;
}

void grtrace_late_frames_free(struct grtrace_late_frames *frames)
{
	grtrace_scanout_free(&frames->scanout);
	free(frames->records);
}
