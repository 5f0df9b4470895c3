// SPDX-License-Identifier: GPL-2.0
/*
 * Writes tracks as Trace Event JSON, for Perfetto and chrome://tracing.
 *
 * The format knows only processes and threads. So a group becomes a process, and each row of a track
 * becomes a thread. A place is both their ids in one number, and is also a slice's id for links.
 */
#include <errno.h>
#include <float.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "analysis/output/export.h"
#include "analysis/output/systrace.h"
#include "analysis/output/table.h"
#include "analysis/query/tracks/tracks.h"
#include "common/array.h"
#include "common/gzip_stream.h"
#include "common/hash.h"
#include "common/line.h"
#include "common/output_file.h"

/* Our own ids begin above the kernel's PID_MAX_LIMIT. */
#define FIRST_ID 5000000
/* A slice looks at no more rows than this before it takes a new one. */
#define MAX_SEARCH 256
/* A longer name of a track, or of a stacked slice, is cut. */
#define NAME_SIZE 256
#define LARGE_BYTES (256L << 20)
/* Later than this, after 13 days, a double's steps come near a nanosecond. */
#define EXACT_NS (INT64_C(1) << 50)

#define PLACE(pid, tid) ((pid) << 32 | (tid))
#define PID_OF(place) ((place) >> 32)
#define TID_OF(place) ((place)&UINT32_MAX)

/* A process, or a track of one. */
struct group {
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

struct writer {
	struct grtrace_track_sink sink;
	/* Events that only name a track are not counted. */
	int64_t nr_events;

	struct grtrace_json json;
	/* Viewers hold times as doubles, so times count from here, which keeps the nanoseconds. */
	int64_t origin_ns;
	struct group *groups;
	int64_t last_id;
	/* The latest slice that was no part. A stacked one has an id, and its end is still due. */
	struct outer_slice {
		int64_t place;
		int64_t id;
		int64_t to_ns;
		char category[32];
		char name[NAME_SIZE];
	} outer;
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

static void *checked(struct writer *writer, void *memory)
{
	if (!memory && !writer->sink.err)
		writer->sink.err = grtrace_fail_memory();
	return memory;
}

/* A new group has no id. */
static struct group *find_group(struct writer *writer, int64_t pid, const char *name)
{
	size_t len = strnlen(name, NAME_SIZE - 1);
	struct group_key key;

	key.pid = pid;
	memcpy(key.name, name, len);
	return checked(writer, grtrace_hash_get(writer->groups, key, &key,
						offsetof(struct group_key, name) + len));
}

/* The place of a track's process itself. A real process keeps its first name. */
static int64_t find_process(struct writer *writer, const struct grtrace_track *track)
{
	int64_t pid = track->group.pid;
	bool real = pid > 0;
	struct group *group = find_group(writer, real ? pid : 0, real ? "" : track->group.name);
	const char *name = track->group.name;
	char with_pid[NAME_SIZE];

	if (!group)
		return 0;
	if (!group->id) {
		group->id = real && pid < FIRST_ID ? pid : ++writer->last_id;
		if (pid >= FIRST_ID) {
			snprintf(with_pid, sizeof(with_pid), "%s (pid %" PRId64 ")", name,
				 grtrace_track_owner_pid(track->group));
			name = with_pid;
		}
		put_metadata(&writer->json, "process_name", PLACE(group->id, group->id), "name",
			     name_cell(name));
		/* Devices go above the processes. */
		put_metadata(&writer->json, "process_sort_index", PLACE(group->id, group->id),
			     "sort_index", grtrace_cell_signed(real));
	}
	return PLACE(group->id, group->id);
}

static struct row *add_row(struct writer *writer, struct group *track)
{
	struct row *row = checked(writer, grtrace_array_add(track->rows, track->nr_rows));
	char name[NAME_SIZE + 32];

	if (!row)
		return NULL;
	row->tid = ++writer->last_id;
	snprintf(name, sizeof(name), "%s (%zu)", track->key.name, track->nr_rows);
	put_metadata(&writer->json, "thread_name", PLACE(track->key.pid, row->tid), "name",
		     name_cell(track->nr_rows > 1 ? name : track->key.name));
	return row;
}

/* An instant goes to the first row of its track, and a slice to the first that is free. */
static int64_t find_row(struct writer *writer, const struct grtrace_slice *slice, bool is_instant)
{
	int64_t pid = PID_OF(find_process(writer, slice->track));
	struct group *track = find_group(writer, pid, slice->track->name);
	struct row *row = NULL;

	for (size_t i = 0; track && !row && i < track->nr_rows && i < MAX_SEARCH; i++) {
		if (is_instant || track->rows[i].free_ns <= slice->from_ns)
			row = &track->rows[i];
	}
	if (track && !row)
		row = add_row(writer, track);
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

static void open_timed(struct writer *writer, const char *phase, const char *category,
		       const char *name, int64_t place, int64_t time_ns)
{
	open_event(&writer->json, phase, name, place);
	grtrace_json_text(&writer->json, "cat", category);
	put_time(&writer->json, "ts", time_ns - writer->origin_ns);
	writer->nr_events++;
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
	/* The format has only named colours. */
	static const char *const tints[GRTRACE_NR_TINTS] = {
		[GRTRACE_TINT_RUNNING] = "thread_state_running",
		[GRTRACE_TINT_PREEMPTED] = "thread_state_iowait",
		[GRTRACE_TINT_SLEEPING] = "thread_state_sleeping",
		[GRTRACE_TINT_IO] = "thread_state_uninterruptible",
		[GRTRACE_TINT_SYNC] = "thread_state_runnable",
		[GRTRACE_TINT_UNKNOWN] = "grey",
		[GRTRACE_TINT_FRAME] = "good",
	};

	if (tints[slice->tint])
		grtrace_json_text(json, "cname", tints[slice->tint]);
	else if (slice->failed || slice->style == GRTRACE_STYLE_EVICTED)
		grtrace_json_text(json, "cname", "terrible");
	else if (slice->disturbed)
		grtrace_json_text(json, "cname", "bad");
	close_with_args(json, slice->args);
}

/*
 * Stacked slices are asynchronous events, which nest by their id. Perfetto takes a plain "id" for a
 * global one, and would put the slices of all processes on one track.
 */
static void open_async(struct writer *writer, const char *phase, const char *name, int64_t time_ns)
{
	char id[24];

	*grtrace_digits_hex(stpcpy(id, "0x"), writer->outer.id) = '\0';
	open_timed(writer, phase, writer->outer.category, name, writer->outer.place, time_ns);
	grtrace_json_object(&writer->json, "id2", GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(&writer->json, "local", id);
	grtrace_json_close(&writer->json);
}

static void end_async(struct writer *writer, const char *name, int64_t time_ns)
{
	open_async(writer, "e", name, time_ns);
	grtrace_json_close(&writer->json);
}

static void end_outer(struct writer *writer)
{
	if (writer->outer.id)
		end_async(writer, writer->outer.name, writer->outer.to_ns);
	writer->outer.id = 0;
}

static void put_stacked(struct writer *writer, const struct grtrace_slice *slice)
{
	struct outer_slice *outer = &writer->outer;

	if (!slice->is_part) {
		outer->place = find_process(writer, slice->track);
		outer->id = writer->nr_events + 1;
		outer->to_ns = slice->to_ns;
		snprintf(outer->category, sizeof(outer->category), "%s", slice->category);
		snprintf(outer->name, sizeof(outer->name), "%s", slice->name);
	}
	open_async(writer, "b", slice->is_part ? slice->name : outer->name, slice->from_ns);
	close_slice(&writer->json, slice);
	if (slice->is_part)
		end_async(writer, slice->name, slice->to_ns);
}

static int64_t on_slice(struct grtrace_track_sink *sink, const struct grtrace_slice *slice)
{
	struct writer *writer = (struct writer *)sink;

	if (!slice->is_part)
		end_outer(writer);
	if (slice->track->stacked) {
		put_stacked(writer, slice);
		return 0;
	}
	if (!slice->is_part)
		writer->outer.place = find_row(writer, slice, false);
	open_timed(writer, "X", slice->category, slice->name, writer->outer.place, slice->from_ns);
	put_time(&writer->json, "dur", slice->to_ns - slice->from_ns);
	close_slice(&writer->json, slice);
	return writer->outer.place;
}

static void on_instant(struct grtrace_track_sink *sink, const struct grtrace_slice *instant)
{
	struct writer *writer = (struct writer *)sink;

	open_timed(writer, "I", instant->category, instant->name, find_row(writer, instant, true),
		   instant->to_ns);
	grtrace_json_text(&writer->json, "s", "t");
	close_slice(&writer->json, instant);
}

static void on_counter(struct grtrace_track_sink *sink, const struct grtrace_counter_sample *sample)
{
	struct writer *writer = (struct writer *)sink;

	open_timed(writer, "C", sample->category, sample->track->name,
		   find_process(writer, sample->track), sample->time_ns);
	close_with_args(&writer->json, sample->values);
}

static void on_link(struct grtrace_track_sink *sink, const struct grtrace_link *link)
{
	struct writer *writer = (struct writer *)sink;
	int64_t id = writer->nr_events;

	open_timed(writer, "s", link->name, link->name, link->from.slice, link->from.time_ns);
	grtrace_json_int(&writer->json, "id", id);
	grtrace_json_close(&writer->json);
	open_timed(writer, "f", link->name, link->name, link->to.slice, link->to.time_ns);
	grtrace_json_int(&writer->json, "id", id);
	grtrace_json_text(&writer->json, "bp", "e");
	grtrace_json_close(&writer->json);
}

static void begin_document(struct writer *writer, FILE *out, int64_t origin_ns)
{
	*writer = (struct writer){ .sink = { .slice = on_slice,
					     .instant = on_instant,
					     .counter = on_counter,
					     .link = on_link },
				   .origin_ns = origin_ns,
				   .last_id = FIRST_ID };
	grtrace_json_start(&writer->json, out);
	writer->json.compact = true;
	grtrace_json_object(&writer->json, NULL, GRTRACE_JSON_LINES);
	grtrace_json_text(&writer->json, "displayTimeUnit", "ns");
	grtrace_json_array(&writer->json, "traceEvents", GRTRACE_JSON_LINES);
}

static void end_document(struct writer *writer, const char *const *warnings)
{
	struct grtrace_json *json = &writer->json;

	grtrace_json_object(json, "otherData", GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(json, "version", "grtrace " GRTRACE_VERSION);
	grtrace_json_text(json, "origin_ns",
			  grtrace_cell_label(grtrace_cell_signed(writer->origin_ns)).text);
	grtrace_json_texts(json, "warnings", warnings);
	grtrace_json_finish(json);
	for (struct group *group = writer->groups; group; group = group->hh.next)
		free(group->rows);
	GRTRACE_HASH_FREE(writer->groups);
}

static int put_tracks(struct grtrace_session *session, FILE *out)
{
	int64_t first_ns = grtrace_tracks_first_ns(session);
	struct writer writer;
	const char *const *warnings;
	int err;

	grtrace_line_stream_prepare(out);
	begin_document(&writer, out,
		       first_ns == INT64_MAX ? 0 : first_ns - first_ns % GRTRACE_NS_PER_S);
	err = grtrace_tracks_put(session, &writer.sink);
	end_outer(&writer);
	grtrace_json_close(&writer.json);
	if (!err && writer.nr_events)
		err = grtrace_systrace_put(&writer.json, session, writer.origin_ns);
	warnings = grtrace_session_warnings(session, true);
	end_document(&writer, warnings);
	if (err)
		return err;
	grtrace_warn_all(warnings);
	if (ftell(out) > LARGE_BYTES)
		grtrace_warn(
			"the output is over 256 MiB, which may be too much for a browser; narrow it with --from and --to");
	return writer.nr_events ? 0 : grtrace_export_fail_empty(session);
}

static int put_compressed(struct grtrace_session *session, const struct grtrace_output_file *file)
{
	FILE *out = grtrace_gzip_stream_open(file->out);
	int err = out ? put_tracks(session, out) : grtrace_fail_memory();
	bool has_failed = out && ferror(out);

	has_failed |= out && fclose(out);
	return has_failed && !err ? grtrace_dest_fail(&file->dest, errno ?: EIO) : err;
}

int grtrace_perfetto_export(struct grtrace_session *session, const char *path)
{
	struct grtrace_output_file file;
	int err = grtrace_output_file_open(&file, path, GRTRACE_OUTPUT_PRIVATE);

	if (err)
		return err;
	err = grtrace_export_open_inputs(session, path);
	err = err ? err : grtrace_tracks_load(session);
	if (!err)
		err = fnmatch("*.gz", path, 0) ? put_tracks(session, file.out) :
						 put_compressed(session, &file);
	err = grtrace_output_file_close(&file, err);
	if (!err && file.is_drafted)
		grtrace_info("wrote %s; open it in ui.perfetto.dev or chrome://tracing", path);
	return err;
}
