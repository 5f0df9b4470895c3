// SPDX-License-Identifier: GPL-2.0
/*
 * libbabeltrace2 refuses an entire trace if one stream is cut, and keeps every stream open. So it
 * gets them one at a time, in a folder of links; and for one that is cut, a copy that ends
 * properly. Some damage makes it abort or allocate without end, so all this happens in a child.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/read/ctf/events.h"
#include "analysis/read/ctf/relay.h"
#include "common/contain.h"
#include "common/draft.h"
#include "common/file.h"
#include "common/private.h"
#include "ctf/packet.h"

#define ROOM_MB 1024
#define RENEW_MESSAGES 4096

struct reader {
	const char *name;
	char folder[PATH_MAX];
	struct grtrace_ctf_outcome outcome;
	FILE *to_parent;
	struct grtrace_ctf_events *events;
	const bt_component_class_source *source;
	struct grtrace_draft stage;
	char staged[PATH_MAX + 16];
	int64_t messages;
	/* Of our own, as opposed to the library's. */
	int err;
};

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
								  void *data)
{
	struct reader *reader = data;
	bt_message_array_const messages;
	uint64_t count;

	switch (bt_message_iterator_next(iterator, &messages, &count)) {
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK:
		break;
	case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
	default:
		return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
	}
	for (uint64_t i = 0; i < count; i++) {
		if (!reader->err)
			reader->err = grtrace_ctf_events_add(reader->events, messages[i]);
		bt_message_put_ref(messages[i]);
		if (!(++reader->messages % RENEW_MESSAGES))
			grtrace_contain_renew();
	}
	return reader->err ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END :
			     BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* Returns whether the library read all that is on the stage. */
static bool run_graph(struct reader *reader)
{
	bt_value *params = bt_value_map_create(), *inputs;
	bt_graph *graph = bt_graph_create(0);
	const bt_component_source *source;
	const bt_component_sink *sink;
	bool ok = params && graph &&
		  !bt_value_map_insert_empty_array_entry(params, "inputs", &inputs) &&
		  !bt_value_array_append_string_element(inputs, reader->stage.path) &&
		  !bt_graph_add_source_component(graph, reader->source, "trace", params,
						 BT_LOGGING_LEVEL_NONE, &source);

	if (ok && bt_component_source_get_output_port_count(source))
		ok = !bt_graph_add_simple_sink_component(graph, "spans", NULL, consume, NULL,
							 reader, &sink) &&
		     !bt_graph_connect_ports(
			     graph,
			     bt_component_source_borrow_output_port_by_index_const(source, 0),
			     bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) &&
		     !bt_graph_run(graph);
	bt_current_thread_clear_error();
	bt_graph_put_ref(graph);
	bt_value_put_ref(params);
	return ok;
}

/* Returns where the complete packets end. @head is the head that follows there, or zeros. */
static off_t find_end(int fd, off_t size, struct grtrace_ctf_head *head)
{
	struct grtrace_ctf_head before = { 0 };
	off_t at = 0;

	while (pread(fd, head, sizeof(*head), at) == sizeof(*head) &&
	       head->magic == GRTRACE_CTF_MAGIC && !(head->packet_bits % 8) &&
	       head->content_bits >= 8 * sizeof(*head) && head->content_bits <= head->packet_bits &&
	       head->begin_ns <= head->end_ns && head->begin_ns >= before.begin_ns &&
	       head->end_ns <= INT64_MAX / 2 && (!at || head->stream_id == before.stream_id)) {
		if (head->packet_bits / 8 > (uint64_t)(size - at))
			return at;
		at += (off_t)(head->packet_bits / 8);
		before = *head;
	}
	memset(head, 0, sizeof(*head));
	return at;
}

/* The library then fails at the event that is cut, having passed on those before it. */
static int stage_copy(const struct reader *reader, int fd, off_t size, off_t end,
		      struct grtrace_ctf_head *head)
{
	int copy = open(reader->staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), err = 0;
	off_t len = head->magic ? size : end, at = 0;

	if (copy < 0)
		return -errno;
	errno = EIO;
	while (!err && at < len)
		err = sendfile(copy, fd, &at, len - at) > 0 ? 0 : -errno;
	head->packet_bits = 8 * (uint64_t)(size - end);
	head->content_bits = MIN(head->content_bits, head->packet_bits);
	if (!err && head->magic && pwrite(copy, head, sizeof(*head), end) != sizeof(*head))
		err = -errno;
	close(copy);
	return err;
}

static int fail_staging(const struct reader *reader, int err)
{
	return grtrace_fail(
		err,
		"cannot use a temporary folder in %s to read %s: %s; set TMPDIR to one with room",
		grtrace_temp_dir(), reader->name, strerror(err));
}

static int read_stream(struct reader *reader, const char *name)
{
	char path[PATH_MAX + NAME_MAX + 2];
	struct grtrace_ctf_info *info = &reader->outcome.info;
	struct grtrace_ctf_head head;
	struct stat st;
	off_t end;
	int fd, err;

	snprintf(path, sizeof(path), "%s/%s", reader->folder, name);
	if (stat(path, &st) || !S_ISREG(st.st_mode) || !st.st_size)
		return 0;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return grtrace_private_fail_read(errno, path);
	snprintf(reader->outcome.file, sizeof(reader->outcome.file), "%s", name);
	grtrace_ctf_relay_outcome(reader->to_parent, &reader->outcome);
	grtrace_contain_renew();
	end = find_end(fd, st.st_size, &head);
	if (end < st.st_size)
		err = stage_copy(reader, fd, st.st_size, end, &head);
	else
		err = symlink(path, reader->staged) ? -errno : 0;
	close(fd);
	if (err)
		return fail_staging(reader, -err);
	if ((!run_graph(reader) || end < st.st_size) && !info->cut++)
		snprintf(info->first_cut, sizeof(info->first_cut), "%s", name);
	unlink(reader->staged);
	return reader->err ? reader->err : grtrace_ctf_events_break(reader->events);
}

static int is_stream(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && strcmp(entry->d_name, "metadata") != 0;
}

/* Those with the names of functions and counters end in "_stream", and go first. */
static int by_need(const struct dirent **a, const struct dirent **b)
{
	int order = !strstr((*a)->d_name, "_stream") - !strstr((*b)->d_name, "_stream");

	return order ? order : versionsort(a, b);
}

static int fail_metadata(const struct reader *reader)
{
	return grtrace_fail(
		EINVAL,
		"%s/metadata is damaged, and no stream can be read without it; that of another trace of the same grtrace will do",
		reader->name);
}

static int read_streams(struct reader *reader)
{
	char metadata[PATH_MAX + 16];
	struct dirent **entries;
	int count, err = 0;

	snprintf(metadata, sizeof(metadata), "%s/metadata", reader->folder);
	snprintf(reader->staged, sizeof(reader->staged), "%s/metadata", reader->stage.path);
	if (symlink(metadata, reader->staged))
		return fail_staging(reader, errno);
	if (!run_graph(reader))
		return fail_metadata(reader);
	snprintf(reader->staged, sizeof(reader->staged), "%s/stream", reader->stage.path);
	count = scandir(reader->folder, &entries, is_stream, by_need);
	if (count < 0)
		return grtrace_fail(errno, "cannot read %s: %s", reader->name, strerror(errno));
	for (int i = 0; i < count; i++) {
		err = err ? err : read_stream(reader, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static int check_metadata(const struct grtrace_file *file, struct grtrace_ctf_info *info)
{
	char *metadata = grtrace_ctf_metadata_read(file->path);
	int64_t schema;

	if (!metadata && errno == EACCES)
		return grtrace_private_fail_read(errno, file->path);
	if (!metadata)
		return grtrace_fail(errno, "cannot read %s/metadata: %s", file->name,
				    strerror(errno));
	schema = grtrace_ctf_metadata_number(metadata, "grtrace_schema");
	info->boot_offset_ns = grtrace_ctf_metadata_boot_offset_ns(metadata);
	free(metadata);
	if (schema == 1)
		return 0;
	return grtrace_fail(
		EINVAL, "%s is %s; 'babeltrace2' prints any CTF trace", file->name,
		schema > 1 ? "from a later grtrace" :
			     "not a trace of 'gpu-ftrace --ctf', or its metadata is damaged");
}

static int read_with_plugin(struct reader *reader)
{
	const bt_plugin *plugin = NULL;
	int err;

	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin) ==
	    BT_PLUGIN_FIND_STATUS_OK)
		reader->source =
			bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
	bt_current_thread_clear_error();
	err = reader->source ?
		      read_streams(reader) :
		      grtrace_fail(
			      ENOENT,
			      "cannot read %s: libbabeltrace2 has no ctf plugin; install babeltrace2",
			      reader->name);
	bt_plugin_put_ref(plugin);
	return err;
}

static void read_in_child(void *data, int fd)
{
	struct reader *reader = data;
	struct grtrace_ctf_outcome *outcome = &reader->outcome;

	reader->to_parent = fdopen(fd, "w");
	if (!reader->to_parent)
		return;
	reader->events =
		grtrace_ctf_events_new(&outcome->info, grtrace_ctf_relay_span, reader->to_parent);
	outcome->err = reader->events ? read_with_plugin(reader) : grtrace_fail_memory();
	if (reader->events)
		grtrace_ctf_events_free(reader->events);
	outcome->finished = true;
	grtrace_ctf_relay_outcome(reader->to_parent, outcome);
}

static int read_contained(struct reader *reader, grtrace_span_fn fn, void *data)
{
	struct grtrace_ctf_outcome *outcome = &reader->outcome;
	struct grtrace_contained child;
	int err = grtrace_contain(&child, ROOM_MB, read_in_child, reader);

	if (err)
		return grtrace_fail(-err, "cannot start a process to read %s: %s", reader->name,
				    strerror(-err));
	err = grtrace_ctf_relay_receive(child.fd, outcome, fn, data);
	grtrace_contain_end(&child);
	if (err || outcome->finished)
		return err ? err : outcome->err;
	if (!outcome->file[0])
		return fail_metadata(reader);
	return grtrace_fail(
		EINVAL,
		"libbabeltrace2 fails on %s/%s, so that or the metadata is damaged; move it out of the folder to read the rest",
		reader->name, outcome->file);
}

int grtrace_ctf_read(const struct grtrace_file *file, const struct grtrace_sink *sink,
		     struct grtrace_ctf_info *info)
{
	struct reader reader = { .name = file->name };
	int err = check_metadata(file, &reader.outcome.info);

	if (err)
		return err;
	if (!realpath(file->path, reader.folder))
		return grtrace_private_fail_read(errno, file->path);
	err = grtrace_draft_open_temp(&reader.stage);
	if (err)
		return err;
	err = read_contained(&reader, sink->span, sink->data);
	grtrace_draft_close(&reader.stage);
	*info = reader.outcome.info;
	return err;
}
