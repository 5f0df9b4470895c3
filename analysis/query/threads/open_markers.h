/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the innermost of the markers that are open at a time, however many of them overlap. */
#ifndef GRTRACE_QUERY_THREADS_OPEN_MARKERS_H
#define GRTRACE_QUERY_THREADS_OPEN_MARKERS_H

#include <stddef.h>

#include "common/interval.h"

/* All zeros is a valid start. */
struct grtrace_open_markers {
	/* Only those that can still be the innermost. Each lies within the one before it. */
	struct grtrace_open_marker {
		struct grtrace_interval time;
		char *name;
	} * stack;
	size_t count, room;
	/* The thread whose marker ends last, that end, and the last end of any other thread's. */
	int last_owner;
	int64_t last_end_ns, other_end_ns;
};

/* Markers must come by their beginnings. Takes over @name. Returns 0 or -ENOMEM. */
int grtrace_open_markers_add(struct grtrace_open_markers *markers, struct grtrace_interval time,
			     int owner, char *name);
/*
 * Returns NULL if none is open at @now_ns, which may not be before any marker's beginning. Returns
 * "" if those of several owners are. Lowers *@until_ns to where the answer may change.
 */
const char *grtrace_open_markers_find(const struct grtrace_open_markers *markers, int64_t now_ns,
				      int64_t *until_ns);
void grtrace_open_markers_free(struct grtrace_open_markers *markers);

#endif
