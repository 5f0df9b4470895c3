/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trigger instance finds the flight recorder's triggers. It is a second, small tracefs instance
 * whose ftrace filters pass only triggering events, so the recorder sleeps while all is well.
 */
#ifndef GRTRACE_SETUP_RECORDING_TRIGGER_INSTANCE_H
#define GRTRACE_SETUP_RECORDING_TRIGGER_INSTANCE_H

#include "tracefs-setup/recording/backlog.h"

struct grtrace_trigger_conditions {
	/* 0 for none. */
	int64_t slow_ns;
	bool errors;
	bool evictions;
};

struct grtrace_triggers {
	struct grtrace_trigger *items;
	size_t count;
};

struct grtrace_trigger_instance {
	struct grtrace_capture capture;
	struct grtrace_backlog backlog;
	/* Readable when there is something to read. */
	int fd;
	/* The interval whose triggers were overwritten before the latest read. */
	struct grtrace_backlog_hole lost;
	struct tep_event *complete, *error, *evict;
};

/* The instance is tracing when this returns. Close it even if this fails. */
int grtrace_trigger_instance_open(struct grtrace_trigger_instance *watch,
				  const struct grtrace_trigger_conditions *conditions);
/* False once another program has turned it off. */
bool grtrace_trigger_instance_is_live(const struct grtrace_trigger_instance *watch);
int grtrace_trigger_instance_close(struct grtrace_trigger_instance *watch);

/* Both add to an empty list, whose items the caller frees whatever they return. */

/* The triggers since the last call, in time order. A failed job is included however fast it was. */
int grtrace_trigger_instance_read(struct grtrace_trigger_instance *watch,
				  struct grtrace_triggers *found);
/* The oldest job in flight of each context, as if it hung, unless a filter leaves it out. */
int grtrace_oldest_jobs_read(struct grtrace_triggers *found);

#endif
