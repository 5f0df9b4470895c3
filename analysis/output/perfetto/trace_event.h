/* SPDX-License-Identifier: GPL-2.0 */
/* The sink that writes tracks as Trace Event JSON, for Perfetto and chrome://tracing. */
#ifndef GRTRACE_OUTPUT_PERFETTO_TRACE_EVENT_H
#define GRTRACE_OUTPUT_PERFETTO_TRACE_EVENT_H

#include "analysis/model/tracks.h"
#include "common/json.h"

/* A longer name of a track, or of a stacked slice, is cut. */
#define GRTRACE_TRACE_EVENT_NAME_SIZE 256

/* It may not be moved. */
struct grtrace_trace_events {
	struct grtrace_track_sink sink;
	/* Without those that name tracks. */
	int64_t nr_events;

	struct grtrace_json json;
	/* Viewers hold times as doubles, so times count from here, which keeps the nanoseconds. */
	int64_t origin_ns;
	struct grtrace_named_group *groups;
	int64_t last_id;
	/* The latest slice that was no part. A stacked one has an id, and its end is still due. */
	struct grtrace_outer_slice {
		int64_t place;
		int64_t id;
		int64_t to_ns;
		char category[32];
		char name[GRTRACE_TRACE_EVENT_NAME_SIZE];
	} outer;
};

void grtrace_trace_events_begin(struct grtrace_trace_events *events, FILE *out, int64_t origin_ns);
/* @warnings ends with NULL. */
void grtrace_trace_events_end(struct grtrace_trace_events *events, const char *const *warnings);

#endif
