// SPDX-License-Identifier: GPL-2.0
/*
 * Gives KernelShark a made-up task for each row. No entry is changed. The plugin is also an input
 * plugin, which opens the file of rows from 'grtrace view' as a stream of its own.
 */
#include "plugins/kernelshark/plugin.h"

#include <errno.h>
#include <event-parse.h>
#include <libkshark-tepdata.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/log.h"
#include "plugins/kernelshark/load.h"
#include "plugins/kernelshark/table.h"

/* How many records of other CPUs may come between the time that a record carries and the record. */
#define LOOK_AHEAD 256

static struct loaded {
	/* The file's first stream, and the one that has the rows. */
	int top_id;
	int stream_id;
	struct loaded *next;
	struct grtrace_shark_rows rows;
} * all_loaded;

static struct kshark_data_stream *stream_of(int stream_id)
{
	struct kshark_context *context = NULL;

	return kshark_instance(&context) ? kshark_get_data_stream(context, stream_id) : NULL;
}

const struct grtrace_shark_rows *grtrace_shark_rows_of(int stream_id)
{
	for (struct loaded *loaded = all_loaded; loaded; loaded = loaded->next) {
		if (loaded->stream_id == stream_id)
			return &loaded->rows;
	}
	return NULL;
}

const struct grtrace_shark_rows *grtrace_shark_find_row(int stream_id, int pid, size_t *index)
{
	const struct grtrace_shark_rows *rows = grtrace_shark_rows_of(stream_id);

	*index = (size_t)pid - GRTRACE_FIRST_ROW_PID;
	return rows && *index < rows->nr_rows ? rows : NULL;
}

int64_t grtrace_shark_offset_ns(int stream_id)
{
	struct kshark_data_stream *stream = stream_of(stream_id);
	struct kshark_entry entry = { 0 };

	if (stream)
		kshark_calib_entry(stream, &entry);
	return entry.ts;
}

static bool field_is(const struct kshark_entry *entry, const char *name, uint64_t expected)
{
	int64_t value;

	return entry->event_id >= 0 && !kshark_read_event_field_int(entry, name, &value) &&
	       (uint64_t)value == expected;
}

const struct kshark_entry *grtrace_shark_entry(const struct kshark_trace_histo *histo,
					       int stream_id, const struct grtrace_shark_rows *rows,
					       const struct grtrace_record_key *record)
{
	int64_t time_ns =
		record->time_ns + rows->clock_offset_ns + grtrace_shark_offset_ns(stream_id);
	ssize_t first;

	if (!histo->data_size)
		return NULL;
	first = kshark_find_entry_by_time(time_ns, histo->data, 0, histo->data_size - 1);
	if (first < 0)
		first = first == BSEARCH_ALL_GREATER ? 0 : (ssize_t)histo->data_size - 1;
	for (size_t i = first; i < MIN((size_t)first + LOOK_AHEAD, histo->data_size); i++) {
		if (field_is(histo->data[i], "time_ns", record->time_ns) &&
		    field_is(histo->data[i], "seqno", record->seqno))
			return histo->data[i];
	}
	return histo->data[first];
}

static bool is_instance(struct kshark_data_stream *stream)
{
	return stream && kshark_is_tep(stream) && !kshark_tep_is_top_stream(stream);
}

static void add_plugin(struct kshark_context *context, struct kshark_data_stream *stream,
		       const char *name)
{
	struct kshark_plugin_list *plugin = kshark_find_plugin_by_name(context->plugins, name);

	if (plugin && plugin->process_interface)
		kshark_handle_dpi(stream,
				  kshark_register_plugin_to_stream(stream,
								   plugin->process_interface, true),
				  KSHARK_PLUGIN_INIT);
}

/*
 * Each of a file's instances is a stream after the top buffer's. KernelShark 2.2 fails to open
 * those of a session, so 'grtrace view' names only the top one and they are opened here.
 */
static int open_instances(struct kshark_data_stream *top)
{
	struct kshark_context *context = NULL;
	int count;

	if (!kshark_instance(&context) || stream_of(top->stream_id + 1))
		return 0;
	count = kshark_tep_init_all_buffers(context, top->stream_id);
	for (int i = 1; i <= count; i++) {
		struct kshark_data_stream *stream = stream_of(top->stream_id + i);

		add_plugin(context, stream, "missed_events");
		if (kshark_find_event_id(stream, "sched/sched_switch") >= 0)
			add_plugin(context, stream, "sched_events");
	}
	return count < 0 ? grtrace_fail(-count, "cannot open the instances of %s", top->file) : 0;
}

static void unload(int top_id)
{
	for (struct loaded **link = &all_loaded, *loaded; (loaded = *link);) {
		if (top_id != KS_PLUGIN_CONTEXT_FREE && loaded->top_id != top_id) {
			link = &loaded->next;
			continue;
		}
		if (top_id != KS_PLUGIN_CONTEXT_FREE && stream_of(loaded->stream_id))
			kshark_unregister_draw_handler(stream_of(loaded->stream_id),
						       grtrace_shark_draw);
		*link = loaded->next;
		grtrace_shark_rows_free(&loaded->rows);
		free(loaded);
	}
}

/* 'grtrace view' has made the rows of its trace. The user may open any other trace later. */
static int get_rows(struct grtrace_shark_rows *rows, const char *trace)
{
	const char *path = getenv(GRTRACE_ROWS_VARIABLE);
	int err = path ? grtrace_shark_rows_load(rows, path, trace) : -ESRCH;

	if (err != -ESRCH)
		return err;
	grtrace_shark_rows_free(rows);
	return grtrace_shark_rows_read(rows, trace);
}

/* Returns rows that are all zeros, or NULL. */
static struct grtrace_shark_rows *add_loaded(int top_id, int stream_id)
{
	struct loaded *loaded = malloc(sizeof(*loaded));

	if (!loaded)
		return NULL;
	*loaded = (struct loaded){ .top_id = top_id, .stream_id = stream_id, .next = all_loaded };
	all_loaded = loaded;
	return &loaded->rows;
}

static int add_tasks(struct kshark_data_stream *stream, const struct grtrace_shark_rows *rows)
{
	for (size_t i = 0; i < rows->nr_rows; i++) {
		int pid = GRTRACE_FIRST_ROW_PID + (int)i;

		if (kshark_hash_id_add(stream->tasks, pid) < 0 ||
		    (kshark_is_tep(stream) &&
		     tep_override_comm(kshark_get_tep(stream), rows->rows[i].name, pid)))
			return grtrace_fail_memory();
	}
	return kshark_register_draw_handler(stream, grtrace_shark_draw);
}

/* The rows go into the file's last stream, and so under all its CPUs' rows. */
static int load(struct kshark_data_stream *top)
{
	struct kshark_data_stream *last = top;
	struct grtrace_shark_rows *rows;

	while (is_instance(stream_of(last->stream_id + 1)))
		last = stream_of(last->stream_id + 1);
	rows = add_loaded(top->stream_id, last->stream_id);
	if (!rows)
		return grtrace_fail_memory();
	return get_rows(rows, top->file) ?: add_tasks(last, rows);
}

const char *KSHARK_INPUT_FORMAT(void);
bool KSHARK_INPUT_CHECK(const char *file);
int KSHARK_INPUT_INITIALIZER(struct kshark_data_stream *stream);
int KSHARK_INPUT_DEINITIALIZER(struct kshark_data_stream *stream);
int KSHARK_PLOT_PLUGIN_INITIALIZER(struct kshark_data_stream *stream);
int KSHARK_PLOT_PLUGIN_DEINITIALIZER(struct kshark_data_stream *stream);

/* Both return 1 for success. */
int KSHARK_PLOT_PLUGIN_INITIALIZER(struct kshark_data_stream *stream)
{
	if (!kshark_is_tep(stream))
		return 0;
	if (is_instance(stream))
		return 1;
	/* KernelShark may initialise a plugin twice without closing it. */
	unload(stream->stream_id);
	if (!open_instances(stream) && !load(stream))
		return 1;
	unload(stream->stream_id);
	return 0;
}

/* At exit it is called with a stream of which only the id is set. */
int KSHARK_PLOT_PLUGIN_DEINITIALIZER(struct kshark_data_stream *stream)
{
	unload(stream->stream_id);
	return 1;
}

const char *KSHARK_INPUT_FORMAT(void)
{
	return "grtrace";
}

bool KSHARK_INPUT_CHECK(const char *file)
{
	return !strcmp(file, getenv(GRTRACE_ROWS_VARIABLE) ?: "");
}

/* These two return 0 for success. The stream draws the rows only if no trace.dat does. */
int KSHARK_INPUT_INITIALIZER(struct kshark_data_stream *stream)
{
	struct grtrace_shark_rows *rows = add_loaded(stream->stream_id, stream->stream_id);
	int err = rows ? grtrace_shark_rows_load(rows, stream->file, NULL) : grtrace_fail_memory();

	if (!err && !rows->nr_lines)
		err = -ENODATA;
	err = err ? err : grtrace_shark_table_open(stream, rows);
	if (!err && rows->alone)
		err = add_tasks(stream, rows);
	if (err)
		unload(stream->stream_id);
	return err;
}

int KSHARK_INPUT_DEINITIALIZER(struct kshark_data_stream *stream)
{
	unload(stream->stream_id);
	return 0;
}
