// SPDX-License-Identifier: GPL-2.0
/* Finds an input, and picks its reader. */
#include "analysis/read/read.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/read/lines.h"
#include "analysis/read/own_marks.h"
#include "common/file.h"
#include "common/log.h"
#include "common/private.h"

#define GZ ".gz"

bool grtrace_folder_has(const char *folder, const char *name, char *path)
{
	snprintf(path, PATH_MAX, "%s/%s%s", folder, name,
		 grtrace_file_exists("%s/%s", folder, name) ? "" : GZ);
	return grtrace_file_exists("%s", path);
}

size_t grtrace_unpacked_len(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcmp(dot, GZ) ? (size_t)(dot - path) : strlen(path);
}

bool grtrace_is_packed_twin(const char *path)
{
	size_t len = grtrace_unpacked_len(path);

	return path[len] && grtrace_file_exists("%.*s", (int)len, path);
}

/* Its reader seeks, so one that is packed or comes from a pipe is read from a copy. */
static int read_dat(struct grtrace_lines *lines, const char *path, grtrace_event_fn fn, void *data)
{
	FILE *in = lines->bytes.is_plain_file ? NULL : grtrace_lines_save(lines);
	int err = grtrace_lines_close(lines, 0);

	if (!in && err)
		return err;
	in = in ? in : fopen(path, "re");
	if (!in)
		return grtrace_fail(errno, "cannot open %s: %s", path, strerror(errno));
	err = grtrace_read_dat(fileno(in), lines->bytes.name, fn, data);
	fclose(in);
	return err;
}

int grtrace_read(const char *path, grtrace_event_fn fn, void *data)
{
	struct grtrace_own_marks marks = { .fn = fn, .data = data };
	struct grtrace_lines lines;
	char inside[PATH_MAX];
	struct stat st;
	int err;

	if (strcmp(path, "-") != 0 && !stat(path, &st) && S_ISDIR(st.st_mode)) {
		if (access(path, X_OK))
			return grtrace_private_fail_read(errno, path);
		if (!grtrace_folder_has(path, "trace.dat", inside))
			return grtrace_fail(
				ENOENT,
				"%s has no trace.dat; name a trace, or a folder made by gpu-ftrace",
				path);
		path = inside;
	}
	err = grtrace_lines_open(&lines, path, "");
	if (err)
		return err;
	if (lines.is_dat)
		return read_dat(&lines, path, grtrace_own_marks_add, &marks);
	return grtrace_read_text_lines(&lines, INT64_MAX, grtrace_own_marks_add, &marks);
}
