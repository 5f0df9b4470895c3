// SPDX-License-Identifier: GPL-2.0
/* trace.dat. libtracecmd reads its headers, and the records of a file that dat_pages.c cannot. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <trace-cmd.h>
#include <unistd.h>

#include "analysis/read/dat_pages.h"
#include "analysis/read/kfd.h"
#include "analysis/read/read.h"
#include "analysis/read/record.h"
#include "analysis/read/schema.h"
#include "analysis/read/stock_dat.h"
#include "analysis/read/tsg.h"
#include "common/log.h"
#include "common/mark.h"
#include "common/progress.h"

/* An event's id has 16 bits. */
#define NR_IDS (UINT16_MAX + 1)
#define NR_COMMS 256

/* Where the fields of one of our job events are in this file. */
struct layout {
	struct grtrace_place places[GRTRACE_NR_FIELDS];
	int min_size;
	struct tep_format_field *device, *ring, *comm, *settings;
};

/* How to read the records of one id. */
struct format {
	const char *name;
	enum { UNKNOWN, OTHER, STOCK, JOB, KFD, TSG, MARKER, FUNCTION } family;
	/* Which of our job events, or of KFD's or NVIDIA's. */
	int which;
	union {
		struct grtrace_stock_layout stock;
		struct layout job;
		struct grtrace_kfd_layout kfd;
		struct tep_format_field *marker_text;
		struct {
			struct tep_format_field *function, *caller;
		};
	};
};

struct reader {
	struct tep_handle *tep;
	grtrace_event_fn fn;
	void *data;
	int err;
	int64_t records;
	bool swapped;
	/* The one being passed on. */
	struct tep_record *record;
	/* Kept from record to record, because clearing it takes as long as decoding one. */
	struct grtrace_event event;
	struct grtrace_stock_record stock;
	char settings[GRTRACE_THINNING_TEXT_MAX];
	struct known_comm {
		int tid;
		const char *comm;
	} comms[NR_COMMS];
	/* Each is made when its id first comes. */
	struct format *formats[NR_IDS];
};

static void find_ours(struct format *format, struct tep_event *event)
{
	format->which = grtrace_schema_find(event->name);
	if (format->which != GRTRACE_EVENT_OTHER) {
		format->family = JOB;
		for (int i = 0; i < GRTRACE_NR_FIELDS; i++) {
			if (grtrace_schema_has(format->which, i) &&
			    !grtrace_place_find(&format->job.places[i], event,
						grtrace_fields[i].name, &format->job.min_size))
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
		grtrace_kfd_layout_find(&format->kfd, format->which, event);
		return;
	}
	format->which = grtrace_tsg_find(event->name);
	if (format->which >= 0) {
		format->family = TSG;
		grtrace_listed_layout_find(&format->kfd, grtrace_tsg_events[format->which].fields,
					   event);
	}
}

static struct format *find_format(struct tep_event *event)
{
	struct format *format = calloc(1, sizeof(*format));
	const struct grtrace_stock_schema *schema;

	if (!format)
		return NULL;
	format->name = event ? event->name : "unknown";
	if (!event)
		return format;
	format->family = OTHER;
	schema = grtrace_stock_find(event->name);
	if (schema) {
		format->family = STOCK;
		grtrace_stock_layout_find(&format->stock, schema, event);
	} else if (!strcmp(event->system, "grtrace")) {
		find_ours(format, event);
	} else if (!strcmp(event->system, "ftrace") && !strcmp(event->name, "print")) {
		format->family = MARKER;
		format->marker_text = tep_find_field(event, "buf");
	} else if (!strcmp(event->system, "ftrace") && !strcmp(event->name, "function")) {
		format->family = FUNCTION;
		format->function = tep_find_field(event, "ip");
		format->caller = tep_find_field(event, "parent_ip");
	}
	return format;
}

static bool decode(const struct layout *layout, const struct tep_record *record,
		   struct grtrace_event *event)
{
	struct grtrace_names *names = &event->names;

	if (record->size < layout->min_size)
		return false;
	for (uint32_t left = grtrace_events[event->type].fields; left; left &= left - 1) {
		int i = __builtin_ctz(left);
		int64_t value = grtrace_place_number(&layout->places[i], record->data);

		if (value < grtrace_fields[i].min || value > grtrace_fields[i].max)
			return false;
		event->field[i] = value;
	}
	if (grtrace_events[event->type].has_names &&
	    !(grtrace_record_text(record, layout->device, names->device, sizeof(names->device)) &&
	      grtrace_record_text(record, layout->ring, names->ring, sizeof(names->ring)) &&
	      grtrace_record_text(record, layout->comm, names->comm, sizeof(names->comm))))
		return false;
	return true;
}

static void print(const struct grtrace_event *event, char *buf, size_t size)
{
	const struct reader *reader = event->origin;
	struct trace_seq seq;

	trace_seq_init(&seq);
	tep_print_event(reader->tep, &seq, reader->record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&seq);
	while (seq.len && seq.buffer[seq.len - 1] == '\n')
		seq.len--;
	snprintf(buf, size, "%.*s", seq.state == TRACE_SEQ__GOOD ? (int)seq.len : 0, seq.buffer);
	trace_seq_destroy(&seq);
}

static const char *function_at(const struct reader *reader, const struct tep_format_field *field)
{
	const char *name = NULL;
	int64_t address;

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

static int pass_stock(struct reader *reader, const struct grtrace_stock_layout *layout)
{
	struct grtrace_stock_record *stock = &reader->stock;

	grtrace_stock_decode(stock, layout, reader->record);
	if (layout->schema->submits)
		stock->comm = comm_of(reader, (int)reader->event.tid);
	reader->event.stock = stock;
	return reader->fn(reader->data, &reader->event);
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

/* These fill in more, so they get an event of their own. */
static int pass_decoded(struct reader *reader, const struct format *format)
{
	const struct tep_record *record = reader->record;
	struct grtrace_event event = reader->event;
	struct grtrace_kfd_record kfd;
	struct grtrace_tsg_record tsg;
	char text[GRTRACE_MARK_MAX];

	if (format->family == KFD) {
		bool whole = grtrace_kfd_decode(&kfd, format->which, &format->kfd, reader->record);

		grtrace_schema_take_kfd(&event, format->which, whole ? &kfd : NULL);
	} else if (format->family == TSG) {
		bool whole = grtrace_tsg_decode(&tsg, format->which, &format->kfd, reader->record);

		grtrace_schema_take_tsg(&event, format->which, whole ? &tsg : NULL);
	} else if (format->family == FUNCTION) {
		event.function = function_at(reader, format->function);
		event.caller = function_at(reader, format->caller);
	} else if (grtrace_record_text(record, format->marker_text, text, sizeof(text))) {
		grtrace_schema_read_mark(&event, text, &kfd);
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
	if (!reader->formats[id])
		reader->formats[id] = find_format(tep_find_event(reader->tep, id));
	format = reader->formats[id];
	if (!format)
		return grtrace_fail_memory();
	event->name = format->name;
	event->tid = (int32_t)(reader->swapped ? __builtin_bswap32(common.tid) : common.tid);
	if (format->family == UNKNOWN)
		event->tid = GRTRACE_UNKNOWN;
	if (format->family == STOCK)
		return pass_stock(reader, &format->stock);
	event->stock = NULL;
	if (format->family == JOB)
		return pass_job(reader, format);
	return format->family > JOB ? pass_decoded(reader, format) :
				      reader->fn(reader->data, event);
}

static int pass_loss(const struct reader *reader)
{
	long long missed = reader->record->missed_events;
	const struct grtrace_event event = {
		.type = GRTRACE_EVENT_LOST,
		.stamp_ns = reader->event.stamp_ns,
		.cpu = reader->event.cpu,
		.lost_events = missed > 0 ? missed : GRTRACE_UNKNOWN,
	};

	return reader->fn(reader->data, &event);
}

static int on_record(void *data, struct tep_record *record)
{
	struct reader *reader = data;
	int err;

	reader->record = record;
	reader->event.stamp_ns = (int64_t)(record->ts & INT64_MAX);
	reader->event.cpu = record->cpu;
	err = record->missed_events ? pass_loss(reader) : 0;
	return err || !record->data ? err : pass_record(reader);
}

static int on_library_record(struct tracecmd_input *input, struct tep_record *record, int cpu,
			     void *data)
{
	struct reader *reader = data;

	if (!(++reader->records % GRTRACE_PROGRESS_STEP))
		grtrace_progress_update(reader->records, 0, 0);
	reader->err = on_record(reader, record);
	return reader->err ? -1 : 0;
}

static int fail_damaged(const char *path)
{
	return grtrace_fail(
		EINVAL,
		"%s is cut short, damaged or of a version that libtracecmd cannot read; copy it again, or look into it with 'trace-cmd dump'",
		path);
}

/* Each instance's buffer has a handle of its own; the file's covers only the top one. */
static int walk_in_library(struct reader *reader, struct tracecmd_input *top, const char *path)
{
	int instances = tracecmd_buffer_instances(top), count = 1, err = 0;
	struct tracecmd_input **inputs = calloc(instances + 1, sizeof(struct tracecmd_input *));

	if (!inputs)
		return grtrace_fail_memory();
	inputs[0] = top;
	for (; count <= instances; count++) {
		inputs[count] = tracecmd_buffer_instance_handle(top, count - 1);
		if (!inputs[count]) {
			err = fail_damaged(path);
			break;
		}
	}
	if (!err && tracecmd_iterate_events_multi(inputs, count, on_library_record, reader) < 0)
		err = reader->err ? reader->err : fail_damaged(path);
	while (--count)
		tracecmd_close(inputs[count]);
	free(inputs);
	return err;
}

static int read_records(struct tracecmd_input *input, const struct grtrace_dat_index *index,
			const char *path, grtrace_event_fn fn, void *data)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return grtrace_fail_memory();
	reader->tep = tracecmd_get_tep(input);
	reader->swapped = tep_is_file_bigendian(reader->tep) != tep_is_local_bigendian(reader->tep);
	reader->fn = fn;
	reader->data = data;
	reader->event.type = GRTRACE_EVENT_OTHER;
	reader->event.in_ticks = index->in_ticks;
	reader->event.settings = reader->settings;
	reader->event.print = print;
	reader->event.origin = reader;
	reader->stock.tgid = GRTRACE_UNKNOWN;
	err = index->special ? walk_in_library(reader, input, path) :
			       grtrace_dat_walk(index, reader->tep, on_record, reader);
	for (int id = 0; id < NR_IDS; id++)
		free(reader->formats[id]);
	free(reader);
	return err > 0 ? fail_damaged(path) : err;
}

static sigjmp_buf crashed;

static void on_crash(int number)
{
	siglongjmp(crashed, 1);
}

/* libtraceevent 1.7 follows a NULL on some damaged formats. What it had allocated is left. */
static struct tracecmd_input *open_head(const char *path)
{
	struct sigaction action = { .sa_handler = on_crash }, old;
	struct tracecmd_input *volatile input = NULL;

	sigaction(SIGSEGV, &action, &old);
	if (!sigsetjmp(crashed, 1))
		input = tracecmd_open_head(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	sigaction(SIGSEGV, &old, NULL);
	return input;
}

/*
 * The trace-cmd that came with gpuvis put a table of threads into option 8. libtracecmd has since
 * given that number to the count of CPUs. It gets a copy in which the option is unknown to it.
 */
static struct tracecmd_input *open_mended(const struct grtrace_dat_index *index)
{
	static const char unknown[] = { 0x7f, 0x7f };
	int fd = memfd_create("trace.dat", MFD_CLOEXEC);
	struct tracecmd_input *input = NULL;
	off_t offset = 0;
	char path[32];

	if (fd < 0)
		return NULL;
	while (sendfile(fd, index->fd, &offset, 1 << 30) > 0)
		;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (offset == index->file_size &&
	    pwrite(fd, unknown, sizeof(unknown), index->misread_at) > 0)
		input = open_head(path);
	close(fd);
	return input;
}

int grtrace_read_dat(const char *path, grtrace_event_fn fn, void *data)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;
	struct grtrace_dat_index index;
	struct tracecmd_input *input = NULL;

	if (fd < 0)
		return grtrace_fail(errno, "cannot open %s: %s", path, strerror(errno));
	grtrace_dat_index_read(&index, fd);
	tracecmd_set_loglevel(TEP_LOG_NONE);
	if (!index.damaged)
		input = index.misread_at ? open_mended(&index) : open_head(path);
	index.special |= input && tep_is_old_format(tracecmd_get_tep(input));
	/* Closing a handle whose data failed to load crashes libtracecmd 1.3, so it is left. */
	if (!input || (index.special && tracecmd_init_data(input) < 0)) {
		err = fail_damaged(path);
	} else {
		err = read_records(input, &index, path, fn, data);
		tracecmd_close(input);
	}
	free(index.lanes);
	close(fd);
	return err;
}
