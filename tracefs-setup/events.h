/* SPDX-License-Identifier: GPL-2.0 */
/* Turns on events, filters and function tracing in an instance. */
#ifndef GRTRACE_SETUP_EVENTS_H
#define GRTRACE_SETUP_EVENTS_H

#include <stdbool.h>

#include "tracefs-setup/config.h"

struct tracefs_instance;

#define GRTRACE_SYSTEM "grtrace"

struct grtrace_events {
	/* Unless this is NULL, the scheduler's events go here, whichever instance is named. */
	struct tracefs_instance *sched;
	/* Those enabled, as SYSTEM/EVENT: a libtracefs list, or NULL. */
	char **paths;
	/* A filter hides some of our own. */
	bool filtered;
	/* A filter hides some of those from which threads' states are made. */
	bool sched_filtered;
};

/* The scheduler's events that a capture records, as patterns. NULL ends the list. */
extern const char *const grtrace_sched_events[];
/* Whether the @len bytes at @name are the name of one of these. */
bool grtrace_is_sched_event(const char *name, size_t len);

/* Enables ours, as far as the level goes, and those selected. Free @events even after failure. */
int grtrace_events_enable(struct grtrace_events *events, struct tracefs_instance *instance,
			  const struct grtrace_config *config, bool with_ours);
int grtrace_events_select(struct grtrace_events *events, struct tracefs_instance *instance,
			  const struct grtrace_event_choice *selection, int level);
/* Returns one that has gone with its module, which makes the kernel erase the buffer; or NULL. */
const char *grtrace_events_find_unloaded(const struct grtrace_events *events,
					 struct tracefs_instance *instance);
int grtrace_events_drop_unloaded(struct grtrace_events *events, struct tracefs_instance *instance);
void grtrace_events_free(struct grtrace_events *events);

int grtrace_functions_enable(struct tracefs_instance *instance,
			     const struct grtrace_config *config);

#endif
