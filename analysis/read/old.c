// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/old.h"

#include <errno.h>
#include <glob.h>

#include "analysis/read/unreadable.h"
#include "common/array.h"
#include "common/file.h"
#include "common/names.h"

extern const struct grtrace_file_format grtrace_format_rocprof;

static struct grtrace_files kept;
static bool keeps;

int grtrace_bytes_keep(const char *path)
{
	keeps = true;
	return 0;
}

static void warn(void *data, const char *sentence)
{
	grtrace_warn("%s", sentence);
}

static int old_read(const char *path, const char *format, bool optional, struct grtrace_sink sink,
		    struct grtrace_file *seen)
{
	struct grtrace_files own = { 0 };
	struct grtrace_file *file = NULL;
	int err = 0;

	sink.warn = warn;
	for (size_t i = 0; i < kept.count; i++)
		file = strcmp(kept.files[i]->path, path) ? file : kept.files[i];
	if (!file) {
		err = grtrace_files_add(&own, path, format, &sink);
		for (size_t i = 0; !err && !file && i < own.count; i++)
			file = !sink.event || !own.files[i]->format->content ? own.files[i] : NULL;
		if (!err && !file)
			err = grtrace_fail(EINVAL, "%s is not a trace", path);
		if (!err && keeps && grtrace_file_is_pipe(file)) {
			err = grtrace_file_keep(file);
			*grtrace_array_add(kept.files, kept.count) = file;
			own.count = 0;
		}
	}
	if (!err) {
		file->in_folder = optional;
		err = grtrace_file_parse(file, &sink);
		*seen = *file;
	}
	grtrace_files_free(&own);
	return err;
}

int grtrace_old_read(const char *path, grtrace_event_fn fn, void *data)
{
	struct grtrace_file seen;

	return old_read(path, NULL, false, (struct grtrace_sink){ .event = fn, .data = data },
			&seen);
}

int grtrace_read_amd_log(const char *path, struct grtrace_log_info *info, grtrace_log_fn fn,
			 void *data)
{
	struct grtrace_file seen = { 0 };
	int err = old_read(path, "ROCm log", false,
			   (struct grtrace_sink){ .log = fn, .data = data }, &seen);

	*info = (struct grtrace_log_info){ .foreign_clock = seen.clock == GRTRACE_CLOCK_FOREIGN };
	return err;
}

int grtrace_log_list_find(struct grtrace_log_list *list, const char *folder)
{
	char pattern[PATH_MAX];
	glob_t found = { 0 };

	*list = (struct grtrace_log_list){ 0 };
	snprintf(pattern, sizeof(pattern), "%s/{,rocm/}amd_log*", folder);
	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (!grtrace_is_packed_twin(found.gl_pathv[i]))
			*grtrace_array_add(list->paths, list->nr_paths) = strdup(found.gl_pathv[i]);
	}
	globfree(&found);
	return 0;
}

void grtrace_log_list_free(struct grtrace_log_list *list)
{
	while (list->nr_paths)
		free(list->paths[--list->nr_paths]);
	free(list->paths);
}

int grtrace_read_ioctls(const char *path, struct grtrace_ioctls_info *info, grtrace_ioctl_fn fn,
			void *data)
{
	struct grtrace_file seen;

	*info = (struct grtrace_ioctls_info){ 0 };
	return old_read(path, "ioctls", false, (struct grtrace_sink){ .ioctl = fn, .data = data },
			&seen);
}

int grtrace_read_rocprof(const char *path, bool optional, struct grtrace_rocprof_info *info,
			 grtrace_span_fn fn, void *data)
{
	struct grtrace_file seen;

	*info = (struct grtrace_rocprof_info){ .known = true };
	return old_read(path, "rocprof", optional,
			(struct grtrace_sink){ .span = fn, .data = data }, &seen);
}

int grtrace_rocprof_find(const char *folder, int (*fn)(void *data, const char *path), void *data)
{
	struct grtrace_files files = { 0 };
	int err = grtrace_files_add(&files, folder, "rocprof",
				    &(struct grtrace_sink){ .warn = warn });

	for (size_t i = 0; !err && i < files.count; i++)
		err = fn(data, files.files[i]->path);
	grtrace_files_free(&files);
	return err;
}

size_t grtrace_rocprof_stem(const char *path, int64_t *pid)
{
	return grtrace_format_rocprof.run_len(path, pid);
}

bool grtrace_ctf_is_readable(void)
{
	return true;
}

int grtrace_read_ctf(const char *folder, struct grtrace_ctf_info *info, grtrace_span_fn fn,
		     void *data)
{
	struct grtrace_file seen = { 0 };
	int err = old_read(folder, NULL, false, (struct grtrace_sink){ .span = fn, .data = data },
			   &seen);

	*info = (struct grtrace_ctf_info){ .boot_offset_ns = seen.boot_offset_ns };
	return err;
}

bool grtrace_folder_has(const char *folder, const char *name, char *path)
{
	snprintf(path, PATH_MAX, "%s/%s%s", folder, name,
		 grtrace_file_exists("%s/%s", folder, name) ? "" : ".gz");
	return grtrace_file_exists("%s", path);
}

bool grtrace_is_dat(const char *head)
{
	return grtrace_starts(head, GRTRACE_DAT_MAGIC);
}

int grtrace_refuse_unreadable(const char *name, const char *head)
{
	const char *what = grtrace_unreadable(head, strlen(head));

	return what ? grtrace_fail(EINVAL, "%s is %s", name, what) : 0;
}
