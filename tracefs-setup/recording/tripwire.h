/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the flight recorder's triggers. A second, small instance has only the events that can be
 * one, behind ftrace filters, so nothing is read or woken while all is well.
 */
#ifndef GRTRACE_SETUP_RECORDING_TRIPWIRE_H
#define GRTRACE_SETUP_RECORDING_TRIPWIRE_H

#include "tracefs-setup/recording/backlog.h"

struct grtrace_trips {
	/* 0 for none. */
	int64_t slow_ns;
	bool errors;
	bool evictions;
};

struct grtrace_triggers {
	struct grtrace_trigger *items;
	size_t count;
};

struct grtrace_tripwire {
	struct grtrace_capture capture;
	struct grtrace_backlog backlog;
	/* Readable when there is something to read. */
	int fd;
	/* When the latest read lacked triggers, because they had been overwritten. */
	struct grtrace_backlog_hole lost;
	struct tep_event *complete, *error, *evict;
};

/* It is live when this returns. Close it even if this fails. */
int grtrace_tripwire_open(struct grtrace_tripwire *wire, const struct grtrace_trips *trips);
/* False once another program has turned it off. */
bool grtrace_tripwire_is_live(const struct grtrace_tripwire *wire);
int grtrace_tripwire_close(struct grtrace_tripwire *wire);

/* Both add to an empty list, whose items the caller frees whatever they return. */

/* What has come since the last call, in the order of time. A failed job is in it however fast. */
int grtrace_tripwire_read(struct grtrace_tripwire *wire, struct grtrace_triggers *found);
/* The oldest job in flight of each context, as if it hung, unless a filter leaves it out. */
int grtrace_oldest_jobs_read(struct grtrace_triggers *found);

#endif
