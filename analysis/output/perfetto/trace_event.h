/* SPDX-License-Identifier: GPL-2.0 */
/* Writes Trace Event JSON, which Perfetto and chrome://tracing read. */
#ifndef GRTRACE_OUTPUT_PERFETTO_TRACE_EVENT_H
#define GRTRACE_OUTPUT_PERFETTO_TRACE_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A failure is said once and kept in err, and later calls are harmless. */
struct grtrace_json_trace {
	FILE *out;
	/* Viewers hold times as doubles, so they are counted from here, to keep the nanoseconds. */
	int64_t origin_ns;
	/* Without those that name tracks. */
	int64_t nr_events;
	int err;

	struct grtrace_json_group *groups;
	int64_t last_id;
	bool any;
};

/* What viewers take for a process, and for one of its threads. tid is 0 for none. */
struct grtrace_json_place {
	int64_t pid;
	int64_t tid;
};

void grtrace_json_begin(struct grtrace_json_trace *json, FILE *out, int64_t origin_ns);
/* @warnings ends with NULL. Returns err. */
int grtrace_json_end(struct grtrace_json_trace *json, const char *const *warnings);

/* A real process keeps its first name. With no pid, it is a group that is known by its name. */
struct grtrace_json_place grtrace_json_process(struct grtrace_json_trace *json, int64_t pid,
					       const char *name);
/* A row of the named track that is free for that time. Slices that overlap get more rows. */
struct grtrace_json_place grtrace_json_row(struct grtrace_json_trace *json,
					   struct grtrace_json_place process, const char *track,
					   int64_t from_ns, int64_t to_ns);
/* Its first row, for what takes no time. */
struct grtrace_json_place grtrace_json_first_row(struct grtrace_json_trace *json,
						 struct grtrace_json_place process,
						 const char *track);

/* Each opens an event. Members may follow, each after a comma; then close it with a brace. */
void grtrace_json_open(struct grtrace_json_trace *json, char phase, const char *category,
		       const char *name, struct grtrace_json_place place, int64_t time_ns);
void grtrace_json_open_slice(struct grtrace_json_trace *json, const char *category,
			     const char *name, struct grtrace_json_place place, int64_t from_ns,
			     int64_t to_ns);
void grtrace_json_open_instant(struct grtrace_json_trace *json, const char *category,
			       const char *name, struct grtrace_json_place place, int64_t time_ns);

/* Between the slices that hold those times. */
void grtrace_json_put_arrow(struct grtrace_json_trace *json, const char *name,
			    struct grtrace_json_place from, int64_t from_ns,
			    struct grtrace_json_place to, int64_t to_ns);

#endif
