// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/read.h"

#include <errno.h>
#include <string.h>

#include "analysis/read/files.h"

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
