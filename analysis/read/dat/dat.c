// SPDX-License-Identifier: GPL-2.0
/* The records of a trace.dat, as events. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/read/calls.h"
#include "analysis/read/dat/format.h"
#include "analysis/read/dat/notes.h"
#include "analysis/read/dat/print.h"
#include "analysis/read/dat/walk.h"
#include "analysis/read/display.h"
#include "analysis/read/file.h"
#include "analysis/read/kfd.h"
#include "analysis/read/own_marks.h"
#include "analysis/read/record.h"
#include "analysis/read/sched.h"
#include "analysis/read/schema.h"
#include "analysis/read/stock/dat.h"
#include "analysis/read/tsg.h"
#include "common/log.h"
#include "common/mark.h"

/* An event's id has 16 bits. */
#define NR_IDS (UINT16_MAX + 1)
#define NR_COMMS 256

/* Where the fields of one of our job events are in this file. */
struct layout {
	struct grtrace_place places[GRTRACE_NR_FIELDS];
	/* A bit for each optional field that the file lacks. */
	uint32_t absent;
	int min_size;
	struct tep_format_field *device, *ring, *comm, *settings;
};

/* How to read the records of one id. */
struct format {
	struct tep_event event;
	enum {
		UNKNOWN,
		OTHER,
		STOCK,
		SCHED,
		JOB,
		KFD,
		TSG,
		DISPLAY,
		MARKER,
		FUNCTION,
		GRAPH
	} family;
	/* Which of our job events, or of KFD's or NVIDIA's. */
	int which;
	union {
		struct grtrace_stock_layout stock;
		struct grtrace_sched_layout sched;
		struct layout job;
		struct grtrace_listed_layout kfd;
		struct grtrace_display_layout display;
		struct tep_format_field *marker_text;
		struct {
			struct tep_format_field *function, *caller;
			/* For function_graph. Only a return has the two times. */
			struct tep_format_field *depth, *call_time, *return_time;
		};
	};
};

struct reader {
	/* It has the symbols and the names of threads, and no events. */
	struct tep_handle *tep;
	struct grtrace_dat_printer *printer;
	grtrace_event_fn fn;
	void *data;
	bool swapped;
	/* The text of kallsyms, until it is parsed. */
	const char *symbols;
	/* The one being passed on. */
	struct tep_record *record;
	/* Kept from record to record, because clearing it takes as long as decoding one. */
	struct grtrace_event event;
	struct grtrace_stock_record stock;
	struct grtrace_calls calls;
	char settings[GRTRACE_THINNING_TEXT_MAX];
	struct known_comm {
		int tid;
		const char *comm;
	} comms[NR_COMMS];
	const struct grtrace_dat_format *texts[NR_IDS];
	/* Each is made when its id first comes. */
	struct format *formats[NR_IDS];
};

static void find_ours(struct format *format, struct tep_event *event)
{
	format->which = grtrace_schema_find(event->name);
	if (format->which != GRTRACE_EVENT_OTHER) {
		format->family = JOB;
		for (int i = 0; i < GRTRACE_NR_FIELDS; i++) {
			if (!grtrace_schema_has(format->which, i) ||
			    grtrace_place_find(&format->job.places[i], event,
					       grtrace_fields[i].name, &format->job.min_size))
				continue;
			if (GRTRACE_OPTIONAL_FIELDS & 1U << i)
				format->job.absent |= 1U << i;
			else
				format->job.min_size = INT_MAX;
		}
		format->job.device = tep_find_field(event, "device");
		format->job.ring = tep_find_field(event, "ring");
		format->job.comm = tep_find_field(event, "comm");
		format->job.settings = tep_find_field(event, "settings");
		return;
	}
	format->which = grtrace_kfd_find(event->name);
	if (format->which >= 0) {
		format->family = KFD;
		grtrace_listed_layout_find(&format->kfd, grtrace_kfd_events[format->which].fields,
					   event);
		return;
	}
	format->which = grtrace_tsg_find(event->name);
	if (format->which >= 0) {
		format->family = TSG;
		grtrace_listed_layout_find(&format->kfd, grtrace_tsg_events[format->which].fields,
					   event);
	}
}

static void find_family(struct format *format, struct tep_event *event)
{
	const struct grtrace_stock_schema *schema;

	format->family = OTHER;
	schema = grtrace_stock_find(event->name);
	if (schema) {
		format->family = STOCK;
		grtrace_stock_layout_find(&format->stock, schema, event);
	} else if (!strcmp(event->system, "grtrace")) {
		find_ours(format, event);
	} else if (grtrace_sched_layout_find(&format->sched, event)) {
		format->family = SCHED;
	} else if (grtrace_display_layout_find(&format->display, event)) {
		format->family = DISPLAY;
	} else if ((!strcmp(event->system, "ftrace") && !strcmp(event->name, "print")) ||
		   !strcmp(event->name, "tracing_mark_write")) {
		format->family = MARKER;
		format->marker_text = tep_find_field(event, "buf");
	} else if (!strcmp(event->system, "ftrace") && !strcmp(event->name, "function")) {
		format->family = FUNCTION;
		format->function = tep_find_field(event, "ip");
		format->caller = tep_find_field(event, "parent_ip");
	} else if (!strcmp(event->system, "ftrace") && strstr(event->name, "graph_")) {
		format->family = GRAPH;
		format->function = tep_find_field(event, "func");
		format->depth = tep_find_field(event, "depth");
		format->call_time = tep_find_field(event, "calltime");
		format->return_time = tep_find_field(event, "rettime");
	}
}

static int add_format(struct reader *reader, uint16_t id)
{
	struct format *format = calloc(1, sizeof(*format));

	reader->formats[id] = format;
	if (!format || (reader->texts[id] &&
			grtrace_dat_format_parse(&format->event, reader->texts[id], reader->tep)))
		return grtrace_fail_memory();
	if (format->event.system && !(format->event.flags & TEP_EVENT_FL_FAILED))
		find_family(format, &format->event);
	return 0;
}

static bool decode(const struct layout *layout, const struct tep_record *record,
		   struct grtrace_event *event)
{
	struct grtrace_names *names = &event->names;

	if (record->size < layout->min_size)
		return false;
	for (uint32_t left = grtrace_events[event->type].fields; left; left &= left - 1) {
		int i = __builtin_ctz(left);
		int64_t value = layout->absent & 1U << i ?
					GRTRACE_UNKNOWN :
					grtrace_place_number(&layout->places[i], record->data);

		if (value < grtrace_fields[i].min || value > grtrace_fields[i].max)
			return false;
		event->field[i] = value;
	}
	return !grtrace_events[event->type].has_names ||
	       (grtrace_record_text(record, layout->device, names->device, sizeof(names->device)) &&
		grtrace_record_text(record, layout->ring, names->ring, sizeof(names->ring)) &&
		grtrace_record_text(record, layout->comm, names->comm, sizeof(names->comm)));
}

/* Parsing kallsyms is slow, and only the names of functions need it. */
static void load_symbols(struct reader *reader)
{
	if (reader->symbols)
		tep_parse_kallsyms(reader->tep, reader->symbols);
	reader->symbols = NULL;
}

static void print(const struct grtrace_event *event, char *buf, size_t size)
{
	struct reader *reader = (struct reader *)event->origin;

	grtrace_dat_print(reader->printer, reader->record, buf, size);
}

static const char *function_at(struct reader *reader, const struct tep_format_field *field)
{
	const char *name = NULL;
	int64_t address;

	load_symbols(reader);
	if (grtrace_record_number(reader->record, field, &address))
		name = tep_find_function(reader->tep, address);
	return name ? name : "";
}

static const char *comm_of(struct reader *reader, int tid)
{
	struct known_comm *known = &reader->comms[(unsigned int)tid % NR_COMMS];

	if (known->tid != tid) {
		known->tid = tid;
		known->comm = tep_data_comm_from_pid(reader->tep, tid);
		if (!strcmp(known->comm, "<...>"))
			known->comm = NULL;
	}
	return known->comm;
}

static const char *thread_name(const struct grtrace_event *event)
{
	return comm_of((struct reader *)event->origin, (int)event->tid) ?: "";
}

static int pass_stock(struct reader *reader, const struct grtrace_stock_layout *layout)
{
	struct grtrace_stock_record *stock = &reader->stock;

	grtrace_stock_decode(stock, layout, reader->record);
	if (layout->schema->submits)
		stock->comm = comm_of(reader, (int)reader->event.tid);
	reader->event.stock = stock;
	return reader->fn(reader->data, &reader->event);
}

static int pass_sched(struct reader *reader, const struct grtrace_sched_layout *layout)
{
	struct grtrace_sched_record sched;
	int err;

	if (grtrace_sched_decode(&sched, layout, reader->record))
		reader->event.sched = &sched;
	err = reader->fn(reader->data, &reader->event);
	reader->event.sched = NULL;
	return err;
}

static int pass_job(struct reader *reader, const struct format *format)
{
	struct grtrace_event *event = &reader->event;
	int err;

	event->type = format->which;
	if (!decode(&format->job, reader->record, event) ||
	    (event->type == GRTRACE_EVENT_THINNING &&
	     !grtrace_record_text(reader->record, format->job.settings, reader->settings,
				  sizeof(reader->settings))))
		event->type = GRTRACE_EVENT_DAMAGED;
	err = reader->fn(reader->data, event);
	event->type = GRTRACE_EVENT_OTHER;
	for (uint32_t left = grtrace_events[format->which].fields; left; left &= left - 1)
		event->field[__builtin_ctz(left)] = 0;
	if (grtrace_events[format->which].has_names)
		event->names = (struct grtrace_names){ 0 };
	return err;
}

/* The two times are not on the trace's clock, so only their difference is used. */
static int pass_graph_step(struct reader *reader, const struct format *format)
{
	struct grtrace_call_step step = { .enters = !format->return_time,
					  .returns = format->return_time,
					  .duration_ns = GRTRACE_UNKNOWN };
	const char *name = function_at(reader, format->function);
	const struct tep_record *record = reader->record;
	int64_t address, depth, call_ns, return_ns;

	if (!grtrace_record_number(record, format->function, &address) ||
	    !grtrace_record_number(record, format->depth, &depth))
		return reader->fn(reader->data, &reader->event);
	if (grtrace_record_number(record, format->call_time, &call_ns) &&
	    grtrace_record_number(record, format->return_time, &return_ns) && call_ns >= 0 &&
	    return_ns >= call_ns)
		step.duration_ns = return_ns - call_ns;
	step.depth = (int)(depth & INT16_MAX);
	if (*name)
		strncpy(step.function, name, sizeof(step.function) - 1);
	else
		snprintf(step.function, sizeof(step.function), "0x%" PRIx64, (uint64_t)address);
	return grtrace_calls_add(&reader->calls, &reader->event, &step);
}

/* These fill in more, so they get an event of their own. */
static int pass_decoded(struct reader *reader, const struct format *format)
{
	const struct tep_record *record = reader->record;
	struct grtrace_event event = reader->event;
	struct grtrace_kfd_record kfd;
	struct grtrace_tsg_record tsg;
	struct grtrace_display_record display;
	char text[GRTRACE_MARKER_TEXT_MAX];

	if (format->family == KFD) {
		bool valid = grtrace_kfd_decode(&kfd, format->which, &format->kfd, reader->record);

		grtrace_schema_take_kfd(&event, format->which, valid ? &kfd : NULL);
	} else if (format->family == TSG) {
		bool valid = grtrace_tsg_decode(&tsg, format->which, &format->kfd, reader->record);

		grtrace_schema_take_tsg(&event, format->which, valid ? &tsg : NULL);
	} else if (format->family == FUNCTION) {
		event.function = function_at(reader, format->function);
		event.caller = function_at(reader, format->caller);
	} else if (format->family == DISPLAY) {
		if (grtrace_display_decode(&display, &format->display, record))
			event.display = &display;
	} else if (grtrace_record_text(record, format->marker_text, text, sizeof(text))) {
		/* Only a program's markers are copied into the module's event. */
		if (!strcmp(event.name, "print"))
			grtrace_schema_read_mark(&event, text, &kfd);
		else
			event.marker = text;
	}
	return reader->fn(reader->data, &event);
}

static int pass_record(struct reader *reader)
{
	struct grtrace_event *event = &reader->event;
	const struct format *format;
	struct {
		uint16_t id;
		uint16_t flags;
		uint32_t tid;
	} common = { 0 };
	uint16_t id;

	if (reader->record->size >= (int)sizeof(common))
		memcpy(&common, reader->record->data, sizeof(common));
	id = reader->swapped ? __builtin_bswap16(common.id) : common.id;
	if (!reader->formats[id] && add_format(reader, id))
		return -ENOMEM;
	format = reader->formats[id];
	event->name = format->event.name ?: "unknown";
	event->damaged = format->family == UNKNOWN;
	event->tid = (int32_t)(reader->swapped ? __builtin_bswap32(common.tid) : common.tid);
	if (format->family == UNKNOWN)
		event->tid = GRTRACE_UNKNOWN;
	if (format->family == STOCK)
		return pass_stock(reader, &format->stock);
	event->stock = NULL;
	if (format->family == JOB)
		return pass_job(reader, format);
	if (format->family == SCHED)
		return pass_sched(reader, &format->sched);
	if (format->family == GRAPH)
		return pass_graph_step(reader, format);
	return format->family > JOB ? pass_decoded(reader, format) :
				      reader->fn(reader->data, event);
}

static int pass_loss(struct reader *reader, long long missed)
{
	const struct grtrace_event event = {
		.type = GRTRACE_EVENT_LOST,
		.stamp_ns = reader->event.stamp_ns,
		.cpu = reader->event.cpu,
		.lost_events = missed > 0 ? missed : GRTRACE_UNKNOWN,
		.damaged = missed == GRTRACE_DAT_DAMAGED,
	};

	grtrace_calls_forget(&reader->calls);
	return reader->fn(reader->data, &event);
}

static int pass_notes(const struct reader *reader, const struct grtrace_dat_index *index)
{
	const struct grtrace_file_notes notes = grtrace_dat_notes(index);
	const struct grtrace_event event = {
		.type = GRTRACE_EVENT_OTHER,
		.stamp_ns = reader->event.stamp_ns,
		.cpu = GRTRACE_UNKNOWN,
		.notes = &notes,
	};

	return notes.lists_events ? reader->fn(reader->data, &event) : 0;
}

static int on_record(void *data, struct tep_record *record)
{
	struct reader *reader = data;
	int err;

	reader->record = record;
	reader->event.stamp_ns = (int64_t)(record->ts & INT64_MAX);
	reader->event.cpu = record->cpu;
	err = record->missed_events ? pass_loss(reader, record->missed_events) : 0;
	return err || !record->data ? err : pass_record(reader);
}

/* Returns false if two formats have one id. It is then neither's. */
static bool find_ids(struct reader *reader, const struct grtrace_dat_index *index)
{
	bool distinct = true;

	for (size_t i = 0; i < index->nr_formats; i++) {
		const struct grtrace_dat_format *text = &index->formats[i];
		int id = grtrace_dat_format_id(text);

		if (id >= 0 && reader->texts[id] &&
		    strcmp(reader->texts[id]->text, text->text) != 0) {
			distinct = false;
			text = NULL;
		}
		if (id >= 0)
			reader->texts[id] = text;
	}
	return distinct;
}

static int read_records(struct reader *reader, const struct grtrace_dat_index *index)
{
	struct tep_handle *tep = reader->tep;
	bool damaged = !find_ids(reader, index) || index->damaged, is_corrupt;
	int err;

	reader->swapped = tep_is_file_bigendian(tep) != tep_is_local_bigendian(tep);
	reader->symbols = index->symbols;
	reader->event.type = GRTRACE_EVENT_OTHER;
	reader->event.in_ticks = index->clock.counts_ticks && !index->clock.multiplier;
	reader->event.settings = reader->settings;
	reader->event.print = print;
	reader->event.origin = reader;
	reader->event.thread_name = thread_name;
	reader->event.tgid = GRTRACE_UNKNOWN;
	reader->stock.tgid = GRTRACE_UNKNOWN;
	err = grtrace_dat_walk(index, on_record, reader, &is_corrupt);
	if (!err)
		err = grtrace_calls_finish(&reader->calls, reader->event.stamp_ns);
	if (!err && (damaged || is_corrupt))
		return pass_loss(reader, GRTRACE_DAT_DAMAGED);
	return err ? err : pass_notes(reader, index);
}

static int read_indexed(const struct grtrace_dat_index *index, const char *name,
			grtrace_event_fn fn, void *data)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return grtrace_fail_memory();
	reader->fn = reader->calls.fn = fn;
	reader->data = reader->calls.data = data;
	reader->tep = grtrace_dat_tep_new(index);
	reader->printer = grtrace_dat_printer_new(index, reader->tep, name);
	err = reader->tep && reader->printer ? read_records(reader, index) : grtrace_fail_memory();
	for (int id = 0; id < NR_IDS; id++) {
		if (reader->formats[id]) {
			grtrace_dat_format_free(&reader->formats[id]->event);
			free(reader->formats[id]);
		}
	}
	grtrace_calls_forget(&reader->calls);
	grtrace_dat_printer_free(reader->printer);
	tep_free(reader->tep);
	free(reader);
	return err;
}

static int read_file(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct grtrace_own_marks marks = { .fn = sink->event, .data = sink->data };
	struct grtrace_dat_index index;
	int err = grtrace_dat_index_read(&index, fileno(file->in), file->name);

	if (!err && index.lacks_tail)
		grtrace_sink_warn(sink,
				  "%s is cut short or damaged at its very end, after its events",
				  file->name);
	if (!err)
		err = read_indexed(&index, file->name, grtrace_own_marks_add, &marks);
	grtrace_dat_index_free(&index);
	return err;
}

const struct grtrace_file_format grtrace_format_dat = {
	.name = "trace.dat",
	.content = GRTRACE_CONTENT_EVENTS,
	.clock = GRTRACE_CLOCK_TRACE,
	.magic = "\x17\x08\x44",
	.read = read_file,
	.usual_path = "trace.dat",
	.is_recording = true,
	.search = "*.dat",
};
