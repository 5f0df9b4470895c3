// SPDX-License-Identifier: GPL-2.0
/* The two formats of the kernel's traces. */
#include "analysis/read/read.h"

#include <errno.h>
#include <string.h>

#include "analysis/read/files.h"
#include "analysis/read/own_marks.h"
#include "analysis/read/pasted.h"
#include "analysis/read/text_head.h"

static int read_dat(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct grtrace_own_marks marks = { .fn = sink->event, .data = sink->data };

	return grtrace_read_dat(fileno(file->in), file->name, grtrace_own_marks_add, &marks);
}

const struct grtrace_file_format grtrace_format_dat = {
	.name = "trace.dat",
	.content = GRTRACE_CONTENT_EVENTS,
	.clock = GRTRACE_CLOCK_TRACE,
	.magic = "\x17\x08\x44",
	.read = read_dat,
	.usual_path = "trace.dat",
	.is_recording = true,
	.search = "*.dat",
};

static int read_text(struct grtrace_file *file, const struct grtrace_sink *sink)
{
	struct grtrace_own_marks marks = { .fn = sink->event, .data = sink->data };

	return grtrace_read_text_lines(&file->lines, INT64_MAX, grtrace_own_marks_add, &marks);
}

static bool probe_text(char *line)
{
	struct grtrace_event event = { 0 };
	struct grtrace_text_task task;

	grtrace_pasted_clean_gently(line, strlen(line));
	return strstr(line, "# tracer: ") || strstr(line, "# entries-in-buffer") ||
	       strstr(line, "EVENTS DROPPED]") || strstr(line, "[LOST ") ||
	       grtrace_text_head(line, &event, &task);
}

const struct grtrace_file_format grtrace_format_text = {
	.name = "trace text",
	.content = GRTRACE_CONTENT_EVENTS,
	.clock = GRTRACE_CLOCK_TRACE,
	.probe = probe_text,
	.read = read_text,
	.search = "@(trace|*.txt|*.trace)",
};

int grtrace_read(const char *path, grtrace_event_fn fn, void *data)
{
	const struct grtrace_sink sink = { .event = fn, .data = data };
	struct grtrace_files files = { 0 };
	int err = grtrace_files_add(&files, path, NULL, NULL);
	bool found = false;

	for (size_t i = 0; !err && i < files.count; i++) {
		if (files.files[i]->format->content != GRTRACE_CONTENT_EVENTS)
			continue;
		found = true;
		err = grtrace_file_parse(files.files[i], &sink);
	}
	grtrace_files_free(&files);
	return err || found ? err :
			      grtrace_fail(EINVAL, "%s is not a trace of the kernel's events",
					   grtrace_input_name(path));
}
