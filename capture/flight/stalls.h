/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts the flight recorder's triggers into incidents, each of which gets a file. An incident is
 * open until no trigger has come for a while. One stall can go on for much longer, so what comes
 * later is first held against the earlier ones.
 */
#ifndef GRTRACE_CAPTURE_FLIGHT_STALLS_H
#define GRTRACE_CAPTURE_FLIGHT_STALLS_H

#include "analysis/model/live/flight.h"
#include "common/units.h"

#define GRTRACE_STALLS_REMEMBERED 64
/* An incident ends with a pause this long, or when it has been open for the second. */
#define GRTRACE_STALLS_PAUSE_NS GRTRACE_NS_PER_S
#define GRTRACE_STALLS_LONGEST_NS (5 * GRTRACE_NS_PER_S)

/* Set the first three in a zeroed one. */
struct grtrace_stalls {
	/* From this age a job is slow, or hung; INT64_MAX for never. */
	int64_t slow_ns;
	/* A run ends with a pause this long. It is no shorter than an incident's. */
	int64_t rearm_ns;
	/* A filter leaves jobs out, and those that end with a status have a completion even so. */
	bool filters;

	/* It is open while its count is above 0. Only its triggers are filled in. */
	struct grtrace_flight incident;
	int64_t opened_ns;
	int64_t latest_ns;
	/* It is over by then, however its triggers go on. */
	int64_t limit_ns;
	/* Triggers that came after the incident of their stall was closed. */
	int64_t repeats;

	/* As the latest survey saw them. One that has completed since has no key. */
	struct grtrace_trigger overdue[GRTRACE_STALLS_REMEMBERED];
	/* The jobs that incidents have named. */
	struct grtrace_culprit {
		struct grtrace_trigger trigger;
		int64_t named_ns;
		bool in_flight;
		bool on_ring;
	} culprits[GRTRACE_STALLS_REMEMBERED];
	/* Triggers of one kind in one place, with no pause between them. */
	struct grtrace_run {
		struct grtrace_trigger latest;
		int64_t worst_ns;
		/* What begins by then continues it. */
		int64_t until_ns;
	} runs[GRTRACE_STALLS_REMEMBERED];
};

/* Both return whether an incident was opened. Close one that is due by their time first. */

/* An error, an eviction, a late frame or a completion. A fast job's only adds to what is known of
 * that job. */
bool grtrace_stalls_add(struct grtrace_stalls *stalls, const struct grtrace_trigger *incoming);
/* The oldest job in flight of each context, however young. */
bool grtrace_stalls_survey(struct grtrace_stalls *stalls, const struct grtrace_trigger *jobs,
			   size_t count);

/* Triggers of this time were lost, so it is no pause. Tell it before adding those that are left. */
void grtrace_stalls_bridge(struct grtrace_stalls *stalls, int64_t from_ns, int64_t to_ns);
/* The open incident's file can hold nothing after @time_ns, so a later trigger needs its own. */
void grtrace_stalls_limit(struct grtrace_stalls *stalls, int64_t time_ns);

/* When the open incident is to be closed; INT64_MAX if there is none. */
int64_t grtrace_stalls_due_ns(const struct grtrace_stalls *stalls);
struct grtrace_flight grtrace_stalls_close(struct grtrace_stalls *stalls);
/* The repeats, and the overdue jobs that are still in flight and that no file names. */
int64_t grtrace_stalls_unfiled(const struct grtrace_stalls *stalls);

#endif
