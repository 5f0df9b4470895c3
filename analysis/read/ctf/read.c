// SPDX-License-Identifier: GPL-2.0
/* CTF as an input format. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/read/ctf/packets.h"
#include "analysis/read/ctf/spans.h"
#include "common/file.h"
#include "common/private.h"

struct reader {
	struct grtrace_file *file;
	struct grtrace_ctf_info info;
	struct grtrace_ctf_classes classes;
	struct grtrace_ctf_packets packets;
};

static int read_stream(struct reader *reader, const char *name)
{
	char path[PATH_MAX + NAME_MAX + 2];
	struct stat st;
	FILE *in;
	int err;

	snprintf(path, sizeof(path), "%s/%s", reader->file->path, name);
	if (stat(path, &st) || !S_ISREG(st.st_mode) || !st.st_size)
		return 0;
	in = fopen(path, "re");
	if (!in)
		return grtrace_private_fail_read(errno, path);
	grtrace_ctf_events_begin_stream(reader->packets.data, name);
	err = grtrace_ctf_packets_read(&reader->packets, in);
	if (err >= 0 && ferror(in))
		err = grtrace_private_fail_read(errno, path);
	fclose(in);
	if (err == GRTRACE_CTF_CUT && !reader->info.cut++)
		snprintf(reader->info.first_cut, sizeof(reader->info.first_cut), "%s", name);
	return err < 0 ? err : grtrace_ctf_events_break(reader->packets.data, 0);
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

static int read_streams(struct reader *reader)
{
	struct dirent **entries;
	int count = scandir(reader->file->path, &entries, is_stream, by_need), err = 0;

	if (count < 0)
		return grtrace_fail(errno, "cannot read %s: %s", reader->file->name,
				    strerror(errno));
	for (int i = 0; i < count; i++) {
		err = err ?: read_stream(reader, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static void take_clocks(struct grtrace_file *file, const char *metadata)
{
	int64_t wall_ns = grtrace_ctf_metadata_number(metadata, GRTRACE_CTF_WALL_OFFSET);

	file->boot_offset_ns = grtrace_ctf_metadata_boot_offset_ns(metadata);
	if (wall_ns >= -GRTRACE_SPAN_TIME_MAX && wall_ns <= GRTRACE_SPAN_TIME_MAX)
		file->wall_offset_ns = wall_ns;
	if (grtrace_ctf_metadata_number(metadata, GRTRACE_CTF_WALL_CLOCK) == 1)
		file->clock = GRTRACE_CLOCK_REALTIME;
}

static int read_metadata(struct reader *reader)
{
	struct grtrace_file *file = reader->file;
	char *metadata = grtrace_ctf_metadata_read(file->path);
	int64_t schema;
	int err;

	if (!metadata && errno == EACCES)
		return grtrace_private_fail_read(errno, file->path);
	if (!metadata)
		return grtrace_fail(errno, "cannot read %s/metadata: %s", file->name,
				    strerror(errno));
	schema = grtrace_ctf_metadata_number(metadata, "grtrace_schema");
	take_clocks(file, metadata);
	err = grtrace_ctf_classes_parse(&reader->classes, metadata);
	free(metadata);
	if (schema != 1)
		return grtrace_fail(
			EINVAL, "%s is %s; 'babeltrace2' prints any CTF trace", file->name,
			schema > 1 ?
				"from a later grtrace" :
				"not a trace of 'gpu-ftrace --ctf', or its metadata is damaged");
	if (err != -EINVAL)
		return err;
	return grtrace_fail(
		EINVAL,
		"%s/metadata is damaged, and no stream can be read without it; copy the metadata from another trace made by the same grtrace release",
		file->name);
}

static void warn_of_ctf(const struct grtrace_sink *sink, const char *name,
			const struct grtrace_ctf_info *info)
{
	if (info->warned)
		grtrace_sink_warn(sink, "%s has %s %s", name,
				  info->warned > 1 ?
					  "several warnings of the tracer's, the first for" :
					  "a warning of the tracer's for",
				  info->first_warning);
	if (info->discarded)
		grtrace_sink_warn(sink,
				  "%s lacks %" PRId64
				  " events that the tracer had to drop, as on a full disk",
				  name, info->discarded);
	if (info->cut)
		grtrace_sink_warn(
			sink,
			"%" PRId64
			" streams of %s are cut short or damaged, and are read up to there; the first is %s",
			info->cut, name, info->first_cut);
	if (info->unended)
		grtrace_sink_warn(
			sink,
			"%" PRId64
			" calls and operations of %s have no end: the program died in them, or events are missing",
			info->unended, name);
	if (info->unbegun)
		grtrace_sink_warn(sink,
				  "%" PRId64 " ends in %s have no beginning, and are left out",
				  info->unbegun, name);
	if (info->others)
		grtrace_sink_warn(
			sink,
			"%" PRId64
			" events of %s are not of the run-time tracer's kinds, and are left out; give the inputs that it was exported from",
			info->others, name);
}

static int read_ctf(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	struct grtrace_ctf_events *events = reader ? grtrace_ctf_events_new(&reader->info, sink) :
						     NULL;
	int err;

	if (!events) {
		free(reader);
		return grtrace_fail_memory();
	}
	reader->file = file;
	reader->packets.classes = &reader->classes;
	reader->packets.event = grtrace_ctf_events_add;
	reader->packets.gap = grtrace_ctf_events_break;
	reader->packets.data = events;
	err = grtrace_ctf_events_finish(events, read_metadata(reader) ?: read_streams(reader));
	if (!err)
		warn_of_ctf(sink, file->name, &reader->info);
	file->lacks_records = reader->info.discarded || reader->info.cut;
	free(reader->classes.list);
	free(reader);
	return err;
}

static bool probe_folder(const char *path)
{
	return grtrace_file_exists("%s/metadata", path);
}

const struct grtrace_file_format grtrace_format_ctf = {
	.name = "CTF",
	.content = GRTRACE_CONTENT_SPANS,
	.clock = GRTRACE_CLOCK_MONOTONIC,
	.probe_folder = probe_folder,
	.read = read_ctf,
	.usual_path = GRTRACE_CTF_FOLDER,
	.is_recording = true,
};
