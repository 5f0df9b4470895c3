// SPDX-License-Identifier: GPL-2.0
/*
 * The format knows only processes and threads. So a group becomes a process, and each row of a track
 * becomes a thread. A place is both their ids in one number, and is also a slice's id for links.
 */
#include "analysis/output/perfetto/trace_event.h"

#include <float.h>
#include <inttypes.h>

#include "analysis/output/table.h"
#include "common/array.h"
#include "common/hash.h"

/* Our own ids begin above the kernel's PID_MAX_LIMIT. */
#define FIRST_ID 5000000
/* A slice looks at no more rows than this before it takes a new one. */
#define MAX_SEARCH 256
#define NAME_SIZE GRTRACE_TRACE_EVENT_NAME_SIZE
/* Later than this, after 13 days, a double's steps come near a nanosecond. */
#define EXACT_NS (INT64_C(1) << 50)

#define PLACE(pid, tid) ((pid) << 32 | (tid))
#define PID_OF(place) ((place) >> 32)
#define TID_OF(place) ((place)&UINT32_MAX)

/* A process, or a track of one. */
struct grtrace_named_group {
	struct group_key {
		/* Of a real process, or of a track's process; else 0. */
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

static void open_event(struct grtrace_json *json, const char *phase, const char *name,
		       int64_t place)
{
	grtrace_json_object(json, NULL, GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(json, "ph", phase);
	grtrace_json_int(json, "pid", PID_OF(place));
	grtrace_json_int(json, "tid", TID_OF(place));
	grtrace_json_text(json, "name", name);
}

static void put_metadata(struct grtrace_json *json, const char *name, int64_t place,
			 const char *key, struct grtrace_cell value)
{
	open_event(json, "M", name, place);
	grtrace_json_object(json, "args", GRTRACE_JSON_ONE_LINE);
	grtrace_cell_put_json(json, key, value);
	grtrace_json_close(json);
	grtrace_json_close(json);
}

static struct grtrace_cell name_cell(const char *name)
{
	return (struct grtrace_cell){ .type = GRTRACE_CELL_TEXT, .text = name };
}

static void *checked(struct grtrace_trace_events *events, void *memory)
{
	if (!memory && !events->sink.err)
		events->sink.err = grtrace_fail_memory();
	return memory;
}

/* A new one has no id. */
static struct grtrace_named_group *find_group(struct grtrace_trace_events *events, int64_t pid,
					      const char *name)
{
	size_t len = strnlen(name, NAME_SIZE - 1);
	struct group_key key;

	key.pid = pid;
	memcpy(key.name, name, len);
	return checked(events, grtrace_hash_get(events->groups, key, &key,
						offsetof(struct group_key, name) + len));
}

/* The place of a track's process itself. A real process keeps its first name. */
static int64_t find_process(struct grtrace_trace_events *events, const struct grtrace_track *track)
{
	int64_t pid = track->group.pid;
	bool real = pid > 0 && pid < FIRST_ID;
	struct grtrace_named_group *group =
		find_group(events, real ? pid : 0, real ? "" : track->group.name);

	if (!group)
		return 0;
	if (!group->id) {
		group->id = real ? pid : ++events->last_id;
		put_metadata(&events->json, "process_name", PLACE(group->id, group->id), "name",
			     name_cell(track->group.name));
		/* Devices go above the processes. */
		put_metadata(&events->json, "process_sort_index", PLACE(group->id, group->id),
			     "sort_index", grtrace_cell_signed(real));
	}
	return PLACE(group->id, group->id);
}

static struct row *add_row(struct grtrace_trace_events *events, struct grtrace_named_group *track)
{
	struct row *row = checked(events, grtrace_array_add(track->rows, track->nr_rows));
	char name[NAME_SIZE + 32];

	if (!row)
		return NULL;
	row->tid = ++events->last_id;
	snprintf(name, sizeof(name), "%s (%zu)", track->key.name, track->nr_rows);
	put_metadata(&events->json, "thread_name", PLACE(track->key.pid, row->tid), "name",
		     name_cell(track->nr_rows > 1 ? name : track->key.name));
	return row;
}

/* An instant goes to the first row of its track, and a slice to the first that is free. */
static int64_t find_row(struct grtrace_trace_events *events, const struct grtrace_slice *slice,
			bool is_instant)
{
	int64_t pid = PID_OF(find_process(events, slice->track));
	struct grtrace_named_group *track = find_group(events, pid, slice->track->name);
	struct row *row = NULL;

	for (size_t i = 0; track && !row && i < track->nr_rows && i < MAX_SEARCH; i++) {
		if (is_instant || track->rows[i].free_ns <= slice->from_ns)
			row = &track->rows[i];
	}
	if (track && !row)
		row = add_row(events, track);
	if (!row)
		return 0;
	/* An arrow finds its slice by time, so a slice that takes none still has its moment. */
	if (!is_instant)
		row->free_ns = slice->to_ns + (slice->to_ns == slice->from_ns);
	return PLACE(pid, row->tid);
}

/*
 * The format's unit is the microsecond. Perfetto multiplies it as a double and rounds down, so it
 * would take 1.001 for 1000 ns, and slices that touch would overlap. Such times get the next double.
 */
static void put_time(struct grtrace_json *json, const char *key, int64_t ns)
{
	double us = (double)ns / 1000;
	char digits[32];

	if (ns > 0 && ns < EXACT_NS && (int64_t)(us * 1000) < ns) {
		snprintf(digits, sizeof(digits), "%.17g", us * (1 + DBL_EPSILON));
		grtrace_json_number(json, key, digits);
	} else {
		grtrace_json_fixed(json, key, ns, 3);
	}
}

static void open_timed(struct grtrace_trace_events *events, const char *phase, const char *category,
		       const char *name, int64_t place, int64_t time_ns)
{
	open_event(&events->json, phase, name, place);
	grtrace_json_text(&events->json, "cat", category);
	put_time(&events->json, "ts", time_ns - events->origin_ns);
	events->nr_events++;
}

struct arg_writer {
	struct grtrace_json *json;
	const char *group;
};

static void put_arg(void *data, const struct grtrace_arg *arg)
{
	struct arg_writer *writer = data;

	if (arg->group && (!writer->group || strcmp(arg->group, writer->group) != 0)) {
		if (writer->group)
			grtrace_json_close(writer->json);
		grtrace_json_object(writer->json, arg->group, GRTRACE_JSON_ONE_LINE);
		writer->group = arg->group;
	}
	grtrace_cell_put_json(writer->json, arg->name, arg->cell);
}

static void close_with_args(struct grtrace_json *json, struct grtrace_args args)
{
	struct arg_writer writer = { json, NULL };

	grtrace_json_object(json, "args", GRTRACE_JSON_ONE_LINE);
	grtrace_args_walk(args, put_arg, &writer);
	if (writer.group)
		grtrace_json_close(json);
	grtrace_json_close(json);
	grtrace_json_close(json);
}

static void close_slice(struct grtrace_json *json, const struct grtrace_slice *slice)
{
	if (slice->failed || slice->style == GRTRACE_STYLE_EVICTED)
		grtrace_json_text(json, "cname", "terrible");
	else if (slice->disturbed)
		grtrace_json_text(json, "cname", "bad");
	close_with_args(json, slice->args);
}

/*
 * Stacked slices are asynchronous events, which nest by their id. Perfetto takes a plain "id" for a
 * global one, and would put the slices of all processes on one track.
 */
static void open_async(struct grtrace_trace_events *events, const char *phase, const char *name,
		       int64_t time_ns)
{
	char id[24];

	snprintf(id, sizeof(id), "0x%" PRIx64, events->outer.id);
	open_timed(events, phase, events->outer.category, name, events->outer.place, time_ns);
	grtrace_json_object(&events->json, "id2", GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(&events->json, "local", id);
	grtrace_json_close(&events->json);
}

static void end_async(struct grtrace_trace_events *events, const char *name, int64_t time_ns)
{
	open_async(events, "e", name, time_ns);
	grtrace_json_close(&events->json);
}

static void end_outer(struct grtrace_trace_events *events)
{
	if (events->outer.id)
		end_async(events, events->outer.name, events->outer.to_ns);
	events->outer.id = 0;
}

static void put_stacked(struct grtrace_trace_events *events, const struct grtrace_slice *slice)
{
	struct grtrace_outer_slice *outer = &events->outer;

	if (!slice->is_part) {
		outer->place = find_process(events, slice->track);
		outer->id = events->nr_events + 1;
		outer->to_ns = slice->to_ns;
		snprintf(outer->category, sizeof(outer->category), "%s", slice->category);
		snprintf(outer->name, sizeof(outer->name), "%s", slice->name);
	}
	open_async(events, "b", slice->is_part ? slice->name : outer->name, slice->from_ns);
	close_slice(&events->json, slice);
	if (slice->is_part)
		end_async(events, slice->name, slice->to_ns);
}

static int64_t on_slice(struct grtrace_track_sink *sink, const struct grtrace_slice *slice)
{
	struct grtrace_trace_events *events = (struct grtrace_trace_events *)sink;

	if (!slice->is_part)
		end_outer(events);
	if (slice->track->stacked) {
		put_stacked(events, slice);
		return 0;
	}
	if (!slice->is_part)
		events->outer.place = find_row(events, slice, false);
	open_timed(events, "X", slice->category, slice->name, events->outer.place, slice->from_ns);
	put_time(&events->json, "dur", slice->to_ns - slice->from_ns);
	close_slice(&events->json, slice);
	return events->outer.place;
}

static void on_instant(struct grtrace_track_sink *sink, const struct grtrace_slice *instant)
{
	struct grtrace_trace_events *events = (struct grtrace_trace_events *)sink;

	open_timed(events, "I", instant->category, instant->name, find_row(events, instant, true),
		   instant->to_ns);
	grtrace_json_text(&events->json, "s", "t");
	close_slice(&events->json, instant);
}

static void on_counter(struct grtrace_track_sink *sink, const struct grtrace_counter_sample *sample)
{
	struct grtrace_trace_events *events = (struct grtrace_trace_events *)sink;

	open_timed(events, "C", sample->category, sample->track->name,
		   find_process(events, sample->track), sample->time_ns);
	close_with_args(&events->json, sample->values);
}

static void on_link(struct grtrace_track_sink *sink, const struct grtrace_link *link)
{
	struct grtrace_trace_events *events = (struct grtrace_trace_events *)sink;
	int64_t id = events->nr_events;

	open_timed(events, "s", link->name, link->name, link->from.slice, link->from.time_ns);
	grtrace_json_int(&events->json, "id", id);
	grtrace_json_close(&events->json);
	open_timed(events, "f", link->name, link->name, link->to.slice, link->to.time_ns);
	grtrace_json_int(&events->json, "id", id);
	grtrace_json_text(&events->json, "bp", "e");
	grtrace_json_close(&events->json);
}

void grtrace_trace_events_begin(struct grtrace_trace_events *events, FILE *out, int64_t origin_ns)
{
	*events = (struct grtrace_trace_events){ .sink = { .slice = on_slice,
							   .instant = on_instant,
							   .counter = on_counter,
							   .link = on_link },
						 .origin_ns = origin_ns,
						 .last_id = FIRST_ID };
	grtrace_json_start(&events->json, out);
	events->json.compact = true;
	grtrace_json_object(&events->json, NULL, GRTRACE_JSON_LINES);
	grtrace_json_text(&events->json, "displayTimeUnit", "ns");
	grtrace_json_array(&events->json, "traceEvents", GRTRACE_JSON_LINES);
}

void grtrace_trace_events_end(struct grtrace_trace_events *events, const char *const *warnings)
{
	struct grtrace_json *json = &events->json;

	end_outer(events);
	grtrace_json_close(json);
	grtrace_json_object(json, "otherData", GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(json, "version", "grtrace " GRTRACE_VERSION);
	grtrace_json_text(json, "origin_ns",
			  grtrace_cell_label(grtrace_cell_signed(events->origin_ns)).text);
	grtrace_json_texts(json, "warnings", warnings);
	grtrace_json_finish(json);
	for (struct grtrace_named_group *group = events->groups; group; group = group->hh.next)
		free(group->rows);
	GRTRACE_HASH_FREE(events->groups);
}
