// SPDX-License-Identifier: GPL-2.0
/* CTF as an input format, and what can be told of a trace without decoding it. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/read/ctf.h"
#include "analysis/read/schema.h"
#include "common/file.h"

char *grtrace_ctf_metadata_read(const char *folder)
{
	char path[PATH_MAX], *text = NULL;
	size_t size = 0;
	ssize_t len;
	FILE *in;

	snprintf(path, sizeof(path), "%s/metadata", folder);
	in = fopen(path, "re");
	if (!in)
		return NULL;
	errno = ENODATA;
	len = getdelim(&text, &size, '\0', in);
	fclose(in);
	if (len > 0)
		return text;
	free(text);
	return NULL;
}

int64_t grtrace_ctf_metadata_number(const char *metadata, const char *name)
{
	const char *at;
	char key[64];

	snprintf(key, sizeof(key), "\n\t%s = ", name);
	at = strstr(metadata, key);
	return at ? strtoll(at + strlen(key), NULL, 10) : INT64_MIN;
}

int64_t grtrace_ctf_metadata_boot_offset_ns(const char *metadata)
{
	int64_t offset_ns = grtrace_ctf_metadata_number(metadata, "boot_minus_mono_ns");

	return offset_ns >= -GRTRACE_TIME_MAX && offset_ns <= GRTRACE_TIME_MAX ? offset_ns :
										 INT64_MIN;
}

bool grtrace_ctf_is_stream(const char *path)
{
	uint32_t magic = 0;
	struct stat st;
	FILE *in = !stat(path, &st) && S_ISREG(st.st_mode) ? fopen(path, "re") : NULL;
	size_t len = in ? fread(&magic, 1, sizeof(magic), in) : 0;

	if (in)
		fclose(in);
	return in && (!len || magic == GRTRACE_CTF_MAGIC);
}

static void warn_of_ctf(const struct grtrace_sink *sink, const char *name,
			const struct grtrace_ctf_info *info)
{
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
	struct grtrace_ctf_info info = { .boot_offset_ns = INT64_MIN };
	int err = grtrace_ctf_read(file, sink, &info);

	if (err)
		return err;
	file->boot_offset_ns = info.boot_offset_ns;
	warn_of_ctf(sink, file->name, &info);
	return 0;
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
