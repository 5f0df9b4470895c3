/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the vblanks and flips that the trigger instance passes on into triggers. It does no I/O. */
#ifndef GRTRACE_CAPTURE_FLIGHT_LATE_FRAMES_H
#define GRTRACE_CAPTURE_FLIGHT_LATE_FRAMES_H

#include "analysis/model/displays/scanout.h"
#include "analysis/model/live/flight.h"

/* Set the first member in a zeroed one. */
struct grtrace_late_frames {
	/* From this time a frame is late; 0 to go by the vblanks that it missed. */
	int64_t frame_ns;

	struct grtrace_scanout scanout;
	struct grtrace_late_frames_display {
		/* The length of the animation that the latest flip is in, or comes right after. */
		int64_t animated_ns;
		struct grtrace_flip latest;
		/* The flips since the last animation, and the longest of them that has not
		 * triggered. */
		int nr_between;
		struct grtrace_flip longest;
		bool has_animated;
	} displays[GRTRACE_MAX_DISPLAYS];
	/* The records that have not been judged yet. */
	struct grtrace_late_frames_record *records;
	size_t nr_records;
	/* Records up to this time may have gaps between them. */
	int64_t lost_ns;
	struct grtrace_triggers *found;
};

/* A grtrace_display_fn, whose data is the struct. Records may come in any order. */
int grtrace_late_frames_add(void *data, int64_t stamp_ns, int cpu,
			    const struct grtrace_display_record *record);
/* Some records up to @time_ns were lost. */
void grtrace_late_frames_lose(struct grtrace_late_frames *frames, int64_t time_ns);
/* All records up to @until_ns, or INT64_MAX at the end, are in. Adds the late frames to @found. */
int grtrace_late_frames_judge(struct grtrace_late_frames *frames, int64_t until_ns,
			      struct grtrace_triggers *found);
/* Whether judging again can find a late frame even if no further record comes. */
bool grtrace_late_frames_pending(const struct grtrace_late_frames *frames);
void grtrace_late_frames_free(struct grtrace_late_frames *frames);

#endif
