// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/displays/scanout.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/log.h"
#include "grtrace_abi.h"

#define MS INT64_C(1000000)
/* No display refreshes faster than this. */
#define LEAST_PERIOD_NS MS
/* A driver may complete a flip in an interrupt of its own, this long after the vblank's. */
#define FLIP_INTERRUPT_NS (3 * MS / 2)
/* Two events this close are one flip and a wait of DRM_IOCTL_CRTC_QUEUE_SEQUENCE, which is not
 * traced. */
#define SAME_FLIP_NS (MS / 4)
/* Without a counter, a new client takes over a display that has had no flip for this long. */
#define TAKEOVER_NS (250 * MS)
#define CLOCK_CREDIT 32
#define NO_FIT INT64_MAX

static int64_t count_since(uint32_t seq, uint32_t earlier)
{
	return (int32_t)(seq - earlier);
}

static bool repeats_vblank(const struct grtrace_crtc *display, int64_t time_ns,
			   const struct grtrace_display_record *record)
{
	return display->has_vblank && record->seq == display->vblank_seq &&
	       record->time_ns == display->vblank_driver_ns &&
	       time_ns - display->vblank_stamp_ns < SAME_FLIP_NS;
}

/* How badly a record continues a display's count. The events name no device, so this must do. */
static int64_t misfit_of_count(const struct grtrace_crtc *display, int64_t time_ns,
			       const struct grtrace_display_record *record)
{
	int64_t count = count_since(record->seq, display->seq);
	int64_t elapsed_ns = time_ns - display->seen_ns;
	int64_t period_ns = grtrace_refresh_current_ns(&display->refresh);
	bool is_vblank = record->kind == GRTRACE_DISPLAY_VBLANK;
	int64_t error_ns;

	if (is_vblank && display->has_vblank && record->seq == display->vblank_seq)
		return repeats_vblank(display, time_ns, record) ? 0 : NO_FIT;
	/* The mode may have changed unseen, and a late interrupt shortens the time. */
	if (count < 0 || count > 4 + elapsed_ns / MAX(period_ns / 4, LEAST_PERIOD_NS))
		return NO_FIT;
	if (!is_vblank && display->has_flip && display->flip.file == record->file)
		return 0;
	error_ns = count < 1000000 ? llabs(elapsed_ns - count * period_ns) : INT64_MAX;
	if ((period_ns > 0 || !count) && error_ns < MAX(period_ns / 8, FLIP_INTERRUPT_NS))
		return 1 + error_ns;
	/* The next count is the likeliest, and of two displays the one that has waited longer. */
	return (count ? count + 2 : 4) * 1000 * MS - MIN(elapsed_ns, 999 * MS);
}

static int64_t misfit(const struct grtrace_crtc *display, int64_t time_ns,
		      const struct grtrace_display_record *record)
{
	if (display->crtc != record->crtc)
		return NO_FIT;
	if (display->has_counter)
		return misfit_of_count(display, time_ns, record);
	if (record->seq || record->kind == GRTRACE_DISPLAY_VBLANK)
		return NO_FIT;
	if (display->flip.file == record->file)
		return 0;
	return time_ns - display->seen_ns > TAKEOVER_NS ? 1 : NO_FIT;
}

/* Returns the display's index, GRTRACE_MAX_DISPLAYS if there are too many, or -ENOMEM. */
static int find_display(struct grtrace_scanout *scanout, int64_t time_ns,
			const struct grtrace_display_record *record)
{
	size_t best = scanout->nr_displays;
	int64_t least = NO_FIT;
	struct grtrace_crtc *display;

	for (size_t i = 0; i < scanout->nr_displays; i++) {
		int64_t value = misfit(scanout->displays[i], time_ns, record);

		if (value < least) {
			least = value;
			best = i;
		}
	}
	if (least != NO_FIT || best == GRTRACE_MAX_DISPLAYS)
		return (int)best;
	display = calloc(1, sizeof(*display));
	if (!display)
		return grtrace_fail_memory();
	display->crtc = record->crtc;
	display->has_counter = record->seq || record->kind == GRTRACE_DISPLAY_VBLANK;
	display->pace.fn = scanout->on_flip;
	display->pace.data = scanout->data;
	scanout->displays[scanout->nr_displays++] = display;
	return (int)best;
}

/* The driver's times are exact even if they are on another clock, unless that clock was set. */
static int64_t time_between(const struct grtrace_crtc_flip *a, const struct grtrace_crtc_flip *b)
{
	int64_t ns = MAX(b->present_ns - a->present_ns, 0);

	if (a->driver_ns <= 0 || b->driver_ns <= a->driver_ns)
		return ns;
	return llabs(b->driver_ns - a->driver_ns - ns) < 1000 * MS ? b->driver_ns - a->driver_ns :
								     ns;
}

static int pass_flip_on(struct grtrace_scanout *scanout, size_t index)
{
	struct grtrace_crtc *display = scanout->displays[index];
	const struct grtrace_crtc_flip *now = &display->flip, *before = &display->previous;
	int64_t vblanks = count_since(now->seq, before->seq);
	struct grtrace_flip flip = {
		.display = index,
		.crtc = display->crtc,
		.seq = now->seq,
		.period_ns = grtrace_refresh_current_ns(&display->refresh) ?: GRTRACE_UNKNOWN,
		.present_ns = now->present_ns,
		.delivered_ns = now->stamp_ns,
		.frame_ns = GRTRACE_UNKNOWN,
		.vblanks = GRTRACE_UNKNOWN,
		.after_loss = display->lost_events,
	};

	/* No lost flip fits between two vblanks in a row. */
	if (display->has_previous && (!display->lost_flips || vblanks == 1)) {
		flip.frame_ns = time_between(before, now);
		if (display->has_counter && vblanks >= 0)
			flip.vblanks = vblanks;
	}
	flip.saw_vblanks = flip.vblanks == 1 ||
			   (flip.vblanks >= 0 && display->nr_vblanks >= flip.vblanks);
	display->nr_vblanks = 0;
	display->awaits_vblank = display->lost_events = display->lost_flips = false;
	return grtrace_pace_add(&display->pace, &flip);
}

static void place_at_vblank(struct grtrace_crtc *display)
{
	display->flip.present_ns = display->vblank_ns;
	display->flip.driver_ns = display->vblank_driver_ns;
}

/*
 * The driver's time has no interrupt latency, but the records may be on another clock. A driver
 * gives the start of scanout, which can be a little later than its interrupt.
 */
static int64_t vblank_time_ns(struct grtrace_crtc *display, int64_t stamp_ns, int64_t driver_ns)
{
	int64_t lag_ns = driver_ns > 0 ? stamp_ns - driver_ns : INT64_MAX;

	if (lag_ns > -2 * MS && lag_ns < MS)
		display->clock_credit = CLOCK_CREDIT;
	else if (display->clock_credit)
		display->clock_credit--;
	return display->clock_credit && lag_ns > -2 * MS && lag_ns < 1000 * MS ? driver_ns :
										 stamp_ns;
}

static int add_vblank(struct grtrace_scanout *scanout, size_t index, int64_t time_ns,
		      const struct grtrace_display_record *record)
{
	struct grtrace_crtc *display = scanout->displays[index];
	int64_t count = display->has_vblank ? count_since(record->seq, display->vblank_seq) : 1;
	int err = 0;

	if (repeats_vblank(display, time_ns, record))
		return 0;
	if (display->has_vblank && record->time_ns > 0 && display->vblank_driver_ns > 0)
		grtrace_refresh_add(&display->refresh, count,
				    record->time_ns - display->vblank_driver_ns, true);
	else if (display->has_vblank)
		grtrace_refresh_add(&display->refresh, count, time_ns - display->vblank_stamp_ns,
				    false);
	display->has_vblank = true;
	display->nr_vblanks++;
	display->vblank_seq = record->seq;
	display->vblank_stamp_ns = time_ns;
	display->vblank_driver_ns = record->time_ns;
	display->vblank_ns = vblank_time_ns(display, time_ns, record->time_ns);
	if (scanout->on_vblank)
		err = scanout->on_vblank(scanout->data, index, display->vblank_ns,
					 MAX(count - 1, 0));
	if (err)
		return err;
	if (!display->awaits_vblank)
		return grtrace_pace_wait(&display->pace, time_ns);
	if (display->flip.seq == record->seq)
		place_at_vblank(display);
	return pass_flip_on(scanout, index);
}

static int add_flip(struct grtrace_scanout *scanout, size_t index, int64_t time_ns,
		    const struct grtrace_display_record *record)
{
	struct grtrace_crtc *display = scanout->displays[index];
	bool same_count = display->has_flip && display->flip.seq == record->seq;
	bool after_vblank = display->has_vblank && display->vblank_seq == record->seq;
	int err;

	if (same_count && time_ns - display->flip.stamp_ns < SAME_FLIP_NS)
		return 0;
	err = display->awaits_vblank ? pass_flip_on(scanout, index) : 0;
	if (err)
		return err;
	/* The vblank event may be off, while the flips still carry the count. */
	if (display->has_flip && display->has_counter && !display->has_vblank)
		grtrace_refresh_add(&display->refresh, count_since(record->seq, display->flip.seq),
				    time_ns - display->flip.stamp_ns, false);
	display->has_previous = display->has_flip;
	display->previous = display->flip;
	display->has_flip = true;
	display->flip = (struct grtrace_crtc_flip){ record->file, record->seq, time_ns, time_ns,
						    GRTRACE_UNKNOWN };
	/* The vblank's handler sends the events that are due, and then writes its own record. */
	display->awaits_vblank = !after_vblank && (display->has_vblank || (display->has_counter &&
									   !display->has_previous));
	if (display->awaits_vblank)
		return 0;
	/* Any other flip is asynchronous, and is on the screen at once. */
	if (after_vblank && !same_count && time_ns - display->vblank_stamp_ns < FLIP_INTERRUPT_NS)
		place_at_vblank(display);
	return pass_flip_on(scanout, index);
}

static bool answers_wait(struct grtrace_scanout *scanout,
			 const struct grtrace_display_record *record)
{
	for (size_t i = 0; i < GRTRACE_MAX_VBLANK_WAITS; i++) {
		struct grtrace_display_record *wait = &scanout->waits[i];

		if (wait->file == record->file && wait->crtc == record->crtc &&
		    count_since(record->seq, wait->seq) >= 0) {
			wait->file = 0;
			return true;
		}
	}
	return false;
}

static void add_wait(struct grtrace_scanout *scanout, const struct grtrace_display_record *record)
{
	size_t slot = 0;

	while (slot < GRTRACE_MAX_VBLANK_WAITS && scanout->waits[slot].file)
		slot++;
	if (slot == GRTRACE_MAX_VBLANK_WAITS)
		slot = scanout->next_wait++ % GRTRACE_MAX_VBLANK_WAITS;
	scanout->waits[slot] = *record;
}

int grtrace_scanout_add(struct grtrace_scanout *scanout, int64_t time_ns, int cpu,
			const struct grtrace_display_record *record)
{
	int index, err;

	scanout->cpus |= grtrace_scanout_cpu_bits(cpu);
	if (record->kind == GRTRACE_DISPLAY_QUEUED) {
		add_wait(scanout, record);
		return 0;
	}
	if (record->kind == GRTRACE_DISPLAY_DELIVERED &&
	    (!record->file || answers_wait(scanout, record)))
		return 0;
	index = find_display(scanout, time_ns, record);
	if (index < 0)
		return index;
	if (index == GRTRACE_MAX_DISPLAYS) {
		scanout->nr_ignored++;
		return 0;
	}
	err = record->kind == GRTRACE_DISPLAY_VBLANK ? add_vblank(scanout, index, time_ns, record) :
						       add_flip(scanout, index, time_ns, record);
	scanout->displays[index]->seq = record->seq;
	scanout->displays[index]->seen_ns = time_ns;
	return err;
}

void grtrace_scanout_lose(struct grtrace_scanout *scanout, int cpu)
{
	for (size_t i = 0; i < scanout->nr_displays; i++) {
		scanout->displays[i]->lost_events = true;
		scanout->displays[i]->lost_flips |=
			!!(scanout->cpus & grtrace_scanout_cpu_bits(cpu));
	}
}

int grtrace_scanout_finish(struct grtrace_scanout *scanout)
{
	int err = 0;

	for (size_t i = 0; !err && i < scanout->nr_displays; i++) {
		if (scanout->displays[i]->awaits_vblank)
			err = pass_flip_on(scanout, i);
		err = err ?: grtrace_pace_finish(&scanout->displays[i]->pace);
	}
	return err;
}

void grtrace_scanout_free(struct grtrace_scanout *scanout)
{
	for (size_t i = 0; i < scanout->nr_displays; i++)
		free(scanout->displays[i]);
}
