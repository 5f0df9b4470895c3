/* SPDX-License-Identifier: GPL-2.0 */
/* The events of displays: vblanks and page flips. */
#ifndef GRTRACE_READ_DISPLAY_H
#define GRTRACE_READ_DISPLAY_H

#include "analysis/read/record.h"

struct grtrace_display_record {
	enum grtrace_display_kind {
		GRTRACE_DISPLAY_VBLANK,
		/* A client asked for an event at a later vblank. */
		GRTRACE_DISPLAY_QUEUED,
		/* A client was sent such an event, or told that its flip is complete. */
		GRTRACE_DISPLAY_DELIVERED,
	} kind;
	int crtc;
	/* The CRTC's count of vblanks. */
	uint32_t seq;
	/* Tells the clients apart, and is 0 for the kernel itself. It may be a kernel address. */
	uint64_t file;
	/* The driver's time for a vblank, on CLOCK_MONOTONIC; or GRTRACE_UNKNOWN. */
	int64_t time_ns;
};

/* Where the fields of such an event are in a trace.dat. */
struct grtrace_display_layout {
	enum grtrace_display_kind kind;
	struct tep_format_field *crtc, *seq, *file, *time;
};

/* Each returns false if the event is not a display's, or cannot be decoded. */
bool grtrace_display_layout_find(struct grtrace_display_layout *layout, struct tep_event *event);
bool grtrace_display_decode(struct grtrace_display_record *display,
			    const struct grtrace_display_layout *layout,
			    const struct tep_record *record);
bool grtrace_display_parse(struct grtrace_display_record *display, const char *name,
			   const char *text);

#endif
