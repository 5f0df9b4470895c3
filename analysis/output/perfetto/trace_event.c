// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/perfetto/trace_event.h"

#include <float.h>
#include <inttypes.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/text.h"

/* Our own ids begin above the kernel's PID_MAX_LIMIT. */
#define FIRST_ID 5000000
/* A slice looks at no more rows than this before it takes a new one. */
#define MAX_SEARCH 256
#define NAME_SIZE 256
/* Later than this, after 13 days, a double's steps come near a nanosecond. */
#define EXACT_NS (INT64_C(1) << 50)

/* A process, or a track of one. */
struct grtrace_json_group {
	struct group_key {
		/* Of a real process, or of a track's; else 0. */
		int64_t pid;
		char name[NAME_SIZE];
	} key;
	int64_t id;
	struct row {
		int64_t tid;
		int64_t free_ns;
	} * rows;
	size_t nr_rows;
	UT_hash_handle hh;
};

void grtrace_json_begin(struct grtrace_json_trace *json, FILE *out, int64_t origin_ns)
{
	*json = (struct grtrace_json_trace){ .out = out,
					     .origin_ns = origin_ns,
					     .last_id = FIRST_ID };
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
}

int grtrace_json_end(struct grtrace_json_trace *json, const char *const *warnings)
{
	struct grtrace_json_group *group = json->groups, *next;

	fprintf(json->out,
		"\n],\"otherData\":{\"version\":\"grtrace " GRTRACE_VERSION
		"\",\"origin_ns\":\"%" PRId64 "\",\"warnings\":",
		json->origin_ns);
	grtrace_text_put_json_list(json->out, warnings);
	fputs("}}\n", json->out);
	HASH_CLEAR(hh, json->groups);
	for (; group; group = next) {
		next = group->hh.next;
		free(group->rows);
		free(group);
	}
	return json->err;
}

static void open_event(struct grtrace_json_trace *json, char phase, const char *name,
		       struct grtrace_json_place place)
{
	fprintf(json->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"name\":",
		json->any ? "," : "", phase, place.pid, place.tid ? place.tid : place.pid);
	grtrace_text_put_json(json->out, name);
	json->any = true;
}

static void put_name(struct grtrace_json_trace *json, struct grtrace_json_place place,
		     const char *name)
{
	open_event(json, 'M', place.tid ? "thread_name" : "process_name", place);
	fputs(",\"args\":{\"name\":", json->out);
	grtrace_text_put_json(json->out, name);
	fputs("}}", json->out);
}

static void fail(struct grtrace_json_trace *json)
{
	if (!json->err)
		json->err = grtrace_fail_memory();
}

/* A new one has no id. */
static struct grtrace_json_group *group_of(struct grtrace_json_trace *json, int64_t pid,
					   const char *name)
{
	struct grtrace_json_group *group;
	struct group_key key = { .pid = pid };
	size_t size = offsetof(struct group_key, name) + strnlen(name, NAME_SIZE - 1);

	strncpy(key.name, name, NAME_SIZE - 1);
	group = grtrace_hash_get(json->groups, key, &key, size);
	if (!group)
		fail(json);
	return group;
}

struct grtrace_json_place grtrace_json_process(struct grtrace_json_trace *json, int64_t pid,
					       const char *name)
{
	bool real = pid > 0 && pid < FIRST_ID;
	struct grtrace_json_group *group = group_of(json, real ? pid : 0, real ? "" : name);

	if (group && !group->id) {
		group->id = real ? pid : ++json->last_id;
		put_name(json, (struct grtrace_json_place){ group->id, 0 }, name);
		/* Devices go above the processes. */
		open_event(json, 'M', "process_sort_index",
			   (struct grtrace_json_place){ group->id, 0 });
		fprintf(json->out, ",\"args\":{\"sort_index\":%d}}", real);
	}
	return (struct grtrace_json_place){ group ? group->id : 0, 0 };
}

static struct row *add_row(struct grtrace_json_trace *json, struct grtrace_json_group *track)
{
	struct row *row = grtrace_array_add(track->rows, track->nr_rows);
	char name[NAME_SIZE + 32];

	if (!row) {
		fail(json);
		return NULL;
	}
	row->tid = ++json->last_id;
	snprintf(name, sizeof(name), "%s (%zu)", track->key.name, track->nr_rows);
	put_name(json, (struct grtrace_json_place){ track->key.pid, row->tid },
		 track->nr_rows > 1 ? name : track->key.name);
	return row;
}

struct grtrace_json_place grtrace_json_row(struct grtrace_json_trace *json,
					   struct grtrace_json_place process, const char *track,
					   int64_t from_ns, int64_t to_ns)
{
	struct grtrace_json_group *group = group_of(json, process.pid, track);
	struct row *row = NULL;

	for (size_t i = 0; group && !row && i < group->nr_rows && i < MAX_SEARCH; i++) {
		if (group->rows[i].free_ns <= from_ns)
			row = &group->rows[i];
	}
	if (group && !row)
		row = add_row(json, group);
	if (row) {
		/* An arrow finds its slice by time, so one that takes none still has its moment. */
		row->free_ns = to_ns + (to_ns == from_ns);
		process.tid = row->tid;
	}
	return process;
}

struct grtrace_json_place grtrace_json_first_row(struct grtrace_json_trace *json,
						 struct grtrace_json_place process,
						 const char *track)
{
	struct grtrace_json_group *group = group_of(json, process.pid, track);

	if (group && (group->nr_rows || add_row(json, group)))
		process.tid = group->rows[0].tid;
	return process;
}

/*
 * The format's unit is the microsecond. Perfetto multiplies it as a double and rounds down, so it
 * would take 1.001 for 1000 ns, and then slices that touch would overlap. Those get the next double.
 */
static void put_time(FILE *out, const char *key, int64_t ns)
{
	double us = (double)ns / 1000;

	if (ns > 0 && ns < EXACT_NS && (int64_t)(us * 1000) < ns)
		fprintf(out, ",\"%s\":%.17g", key, us * (1 + DBL_EPSILON));
	else
		fprintf(out, ",\"%s\":%s%lld.%03lld", key, ns < 0 ? "-" : "", llabs(ns) / 1000,
			llabs(ns) % 1000);
}

void grtrace_json_open(struct grtrace_json_trace *json, char phase, const char *category,
		       const char *name, struct grtrace_json_place place, int64_t time_ns)
{
	open_event(json, phase, name, place);
	fprintf(json->out, ",\"cat\":\"%s\"", category);
	put_time(json->out, "ts", time_ns - json->origin_ns);
	json->nr_events++;
}

void grtrace_json_open_slice(struct grtrace_json_trace *json, const char *category,
			     const char *name, struct grtrace_json_place place, int64_t from_ns,
			     int64_t to_ns)
{
	grtrace_json_open(json, 'X', category, name, place, from_ns);
	put_time(json->out, "dur", to_ns - from_ns);
}

void grtrace_json_open_instant(struct grtrace_json_trace *json, const char *category,
			       const char *name, struct grtrace_json_place place, int64_t time_ns)
{
	grtrace_json_open(json, 'I', category, name, place, time_ns);
	fputs(",\"s\":\"t\"", json->out);
}

void grtrace_json_put_arrow(struct grtrace_json_trace *json, const char *name,
			    struct grtrace_json_place from, int64_t from_ns,
			    struct grtrace_json_place to, int64_t to_ns)
{
	int64_t id = json->nr_events;

	grtrace_json_open(json, 's', name, name, from, from_ns);
	fprintf(json->out, ",\"id\":%" PRId64 "}", id);
	grtrace_json_open(json, 'f', name, name, to, to_ns);
	fprintf(json->out, ",\"id\":%" PRId64 ",\"bp\":\"e\"}", id);
}
