/* SPDX-License-Identifier: GPL-2.0 */
/* What programs wrote to trace_marker: ranges, counters and instants. */
#ifndef GRTRACE_MODEL_MARKERS_MARKERS_H
#define GRTRACE_MODEL_MARKERS_MARKERS_H

#include "analysis/model/selection.h"
#include "analysis/model/stamped.h"
#include "common/interval.h"

/* Its texts last as long as the call. */
struct grtrace_marker {
	enum grtrace_marker_kind {
		GRTRACE_MARKER_RANGE,
		GRTRACE_MARKER_COUNTER,
		GRTRACE_MARKER_INSTANT,
	} kind;
	const char *name;
	/* The row that the program asked for, or "". */
	const char *track;
	/* A range that is paired by a number, and so need not nest among those of its thread. */
	bool is_async;
	/* Where the process is unknown, the pid is the thread's. */
	int64_t pid;
	int64_t tid;
	const char *comm;
	/* On CLOCK_MONOTONIC. A range's end is GRTRACE_UNKNOWN if the trace does not have it. */
	struct grtrace_interval time;
	/* Of a counter. */
	int64_t value;
};

/* All zeros is a valid start. */
struct grtrace_markers {
	/* The records that programs wrote. */
	int64_t count;
	/* The session sets it. */
	const struct grtrace_owners *owners;
	struct grtrace_stamped records;
	int64_t last_stamp_ns;
};

typedef int (*grtrace_marker_fn)(void *data, const struct grtrace_marker *marker);

/* Takes the events after the stock stage. */
int grtrace_markers_add(struct grtrace_markers *markers, const struct grtrace_event *event);
/* In the order of writing, where a range counts as written at its end. It can be repeated. */
int grtrace_markers_walk(const struct grtrace_markers *markers, grtrace_marker_fn fn, void *data);
void grtrace_markers_free(struct grtrace_markers *markers);

struct grtrace_subject grtrace_marker_subject(const struct grtrace_marker *marker);

#endif
