// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/display.h"

#include "analysis/read/scan.h"
#include "common/names.h"
#include "grtrace_abi.h"

static const char *const event_names[] = {
	[GRTRACE_DISPLAY_VBLANK] = "drm_vblank_event",
	[GRTRACE_DISPLAY_QUEUED] = "drm_vblank_event_queued",
	[GRTRACE_DISPLAY_DELIVERED] = "drm_vblank_event_delivered",
	NULL,
};

bool grtrace_display_layout_find(struct grtrace_display_layout *layout, struct tep_event *event)
{
	int kind = grtrace_value_of(event_names, event->name);

	if (kind < 0)
		return false;
	*layout = (struct grtrace_display_layout){ kind, tep_find_field(event, "crtc"),
						   tep_find_field(event, "seq"),
						   tep_find_field(event, "file"),
						   tep_find_field(event, "time") };
	return true;
}

bool grtrace_display_decode(struct grtrace_display_record *display,
			    const struct grtrace_display_layout *layout,
			    const struct tep_record *record)
{
	int64_t crtc, seq, file = 0, time_ns = GRTRACE_UNKNOWN;

	if (!grtrace_record_number(record, layout->crtc, &crtc) ||
	    !grtrace_record_number(record, layout->seq, &seq))
		return false;
	grtrace_record_number(record, layout->file, &file);
	grtrace_record_number(record, layout->time, &time_ns);
	*display = (struct grtrace_display_record){ layout->kind, (int)crtc, seq, file, time_ns };
	return true;
}

bool grtrace_display_parse(struct grtrace_display_record *display, const char *name,
			   const char *text)
{
	int kind = *name == 'd' ? grtrace_value_of(event_names, name) : -1;
	int64_t crtc, seq, time_ns = GRTRACE_UNKNOWN;
	uint64_t file = 0;

	if (kind < 0 || !scan_decimal(scan_past(text, "crtc="), &crtc) ||
	    !scan_decimal(scan_past(text, "seq="), &seq))
		return false;
	scan_hex(scan_past(text, "file="), &file);
	scan_decimal(scan_past(text, "time="), &time_ns);
	*display = (struct grtrace_display_record){ kind, (int)crtc, seq, file, time_ns };
	return true;
}
