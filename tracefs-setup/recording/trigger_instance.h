/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trigger instance finds the flight recorder's triggers. It is a second, small tracefs instance
 * whose ftrace filters pass only triggering events, so the recorder sleeps while all is well.
 * No filter can tell a late frame, so for those it passes on every vblank and flip.
 */
#ifndef GRTRACE_SETUP_RECORDING_TRIGGER_INSTANCE_H
#define GRTRACE_SETUP_RECORDING_TRIGGER_INSTANCE_H

#include "analysis/model/live/flight.h"
#include "analysis/read/display.h"
#include "tracefs-setup/recording/backlog.h"

struct grtrace_trigger_conditions {
	/* 0 for none. */
	int64_t slow_ns;
	bool errors;
	bool evictions;
	bool late_frames;
};

typedef int (*grtrace_display_fn)(void *data, int64_t stamp_ns, int cpu,
				  const struct grtrace_display_record *record);

struct grtrace_trigger_instance {
	struct grtrace_capture capture;
	struct grtrace_backlog backlog;
	/* Readable when there is something to read. */
	int fd;
	/* The interval whose triggers were overwritten before the latest read. */
	struct grtrace_backlog_hole lost;
	struct tep_event *complete, *error, *evict;
	/* By enum grtrace_display_kind, once drm is loaded. */
	struct {
		struct tep_event *event;
		struct grtrace_display_layout layout;
	} displays[GRTRACE_DISPLAY_DELIVERED + 1];
	/* Gets the displays' records during a read, a CPU at a time. Set both after opening. */
	grtrace_display_fn on_display;
	void *data;
};

/* The instance is tracing when this returns. Close it even if this fails. */
int grtrace_trigger_instance_open(struct grtrace_trigger_instance *watch,
				  const struct grtrace_trigger_conditions *conditions);
/* Enables the displays' events if they are wanted and drm has been loaded since the last call. */
int grtrace_trigger_instance_find_displays(struct grtrace_trigger_instance *watch);
/* False once another program has turned it off. */
bool grtrace_trigger_instance_is_live(const struct grtrace_trigger_instance *watch);
int grtrace_trigger_instance_close(struct grtrace_trigger_instance *watch);

/* Both add to an empty list, whose items the caller frees whatever they return. */

/* The triggers since the last call, in no order. A failed job is included however fast it was. */
int grtrace_trigger_instance_read(struct grtrace_trigger_instance *watch,
				  struct grtrace_triggers *found);
/* The oldest job in flight of each context, as if it hung, unless a filter leaves it out. */
int grtrace_oldest_jobs_read(struct grtrace_triggers *found);

#endif
