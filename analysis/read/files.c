// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/files.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <search.h>
#include <sys/param.h>

#include "analysis/read/formats.h"
#include "analysis/read/unpack.h"
#include "common/array.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/private.h"

/* HOST/PID_kernel_trace.csv is under pmc_1/, which may be under a folder for each run. */
#define SEARCH_DEPTH 5
/* What a visitor of a folder returns to keep the walk out of it. */
#define SKIP 1

/* One call of grtrace_files_add(). */
struct request {
	struct grtrace_files *files;
	const struct grtrace_sink *sink;
	/* The format that the option names, or NULL. */
	const struct grtrace_file_format *only;
	bool in_archive;

	/* What it has found, including files that were there before. */
	size_t found;
	bool found_recording;
	/* The first of the kernel's traces, and any other. */
	const struct grtrace_file *traces[2];
};

/* @path and @name end in the same way, but begin differently inside an archive. */
struct place {
	char path[PATH_MAX];
	char name[PATH_MAX];
};

static bool is_wanted(const struct request *request, const struct grtrace_file_format *format)
{
	return !request->only || format == request->only;
}

/* One file can hold two formats, as a program's output can; a pipe cannot be read for both. */
static int by_inode(const void *key, const void *known)
{
	const struct grtrace_file *a = key, *b = known;

	return GRTRACE_COMPARE(a->st.st_ino, b->st.st_ino)	   ?:
		       GRTRACE_COMPARE(a->st.st_dev, b->st.st_dev) ?:
								     (grtrace_file_is_pipe(a) ?
									      0 :
									      GRTRACE_COMPARE((uintptr_t)a->format, (uintptr_t)b->format));
}

static int name_run(struct grtrace_file *file)
{
	file->run = realpath(file->path, NULL);
	file->run = file->run ? file->run : strdup(file->path);
	if (!file->run)
		return grtrace_fail_memory();
	file->run_len = file->format->run_len ? file->format->run_len(file->run, &file->named_pid) :
						strlen(file->run);
	return 0;
}

/* Takes over @file, whose format is known. */
static int append(struct request *request, struct grtrace_file *file)
{
	struct grtrace_files *files = request->files;
	struct grtrace_file **node = tsearch(file, &files->by_inode, by_inode);
	struct grtrace_file *kept = node ? *node : NULL;

	request->found++;
	if (kept && kept->format->content == GRTRACE_CONTENT_EVENTS)
		request->traces[!!request->traces[0]] = kept;
	if (kept != file) {
		if (kept)
			kept->in_folder &= file->in_folder;
		grtrace_file_free(file);
		return kept ? 0 : grtrace_fail_memory();
	}
	file->clock = file->format->clock;
	/* A folder may have more files than a process can keep open. */
	if (!grtrace_file_is_pipe(file))
		grtrace_file_close(file, -ECANCELED);
	return name_run(file) ?: grtrace_array_push(files->files, files->count, file);
}

static int add_place(struct request *request, struct place *place);

static int add_archive(struct request *request, struct grtrace_file *file)
{
	struct grtrace_files *files = request->files;
	struct place place;
	int err;

	if (request->in_archive)
		return grtrace_fail(EINVAL, "%s is an archive in an archive; unpack the outer one",
				    file->name);
	request->in_archive = true;
	snprintf(place.name, sizeof(place.name), "%s", file->name);
	err = grtrace_array_push(files->archives, files->nr_archives, file->st) ?:
		      grtrace_file_make_plain(file);
	err = err ? err : grtrace_unpack(fileno(file->in), file->name, &file->st, place.path);
	err = err ? err : add_place(request, &place);
	request->in_archive = false;
	return err;
}

/* Adds a file that must be an input. @format may be NULL. */
static int add_file(struct request *request, const struct place *place,
		    const struct grtrace_file_format *format, bool in_folder)
{
	struct grtrace_file *file = grtrace_file_new(place->path, place->name), **same;
	int err;

	if (!file)
		return grtrace_fail_memory();
	/* A file with the usual name of a binary format may be text all the same. */
	file->format = format && !format->magic ? format : NULL;
	file->in_folder = in_folder;
	same = tfind(file, &request->files->by_inode, by_inode);
	if (same || (format && format->probe_folder)) {
		file->format = same ? (*same)->format : format;
		return append(request, file);
	}
	err = grtrace_file_open(file);
	if (!err && !file->lines.buffer)
		err = grtrace_file_close(file, 0);
	else if (!err && grtrace_is_archive(file->lines.buffer, file->lines.used))
		err = add_archive(request, file);
	else if (!err && !(err = grtrace_recognise(file, request->only)))
		return append(request, file);
	grtrace_file_free(file);
	return err;
}

/* Adds a file that a search has come upon, if it is an input. */
static int try_file(struct request *request, const struct place *place)
{
	struct grtrace_file *file = grtrace_file_new(place->path, place->name);
	int err;

	if (!file)
		return grtrace_fail_memory();
	err = grtrace_file_open(file);
	if (err || !grtrace_recognise_found(file, request->only)) {
		if (file->lines.bytes.err)
			grtrace_sink_warn(request->sink, "%s is left out: it %s", file->name,
					  file->lines.bytes.why);
		grtrace_file_free(file);
		return err;
	}
	file->in_folder = true;
	return append(request, file);
}

static bool descend(struct place *to, const struct place *from, const char *inside)
{
	const char *name_slash = from->name[strlen(from->name) - 1] == '/' ? "" : "/";
	const char *path_slash = from->path[strlen(from->path) - 1] == '/' ? "" : "/";

	return snprintf(to->name, PATH_MAX, "%s%s%s", from->name, name_slash, inside) > 0 &&
	       snprintf(to->path, PATH_MAX, "%s%s%s", from->path, path_slash, inside) < PATH_MAX;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Visits folders and regular files in order of name. A pipe would block. */
static int walk(struct request *request, const struct place *folder,
		int (*visit)(struct request *request, const struct place *place, const char *inside,
			     bool is_folder))
{
	FTS *fts = fts_open((char *[]){ (char *)folder->path, NULL }, FTS_LOGICAL, by_name);
	struct place place;
	FTSENT *entry;
	int err = 0;

	if (!fts)
		return grtrace_private_fail_read(errno, folder->path);
	while (!err && (entry = fts_read(fts))) {
		const char *inside = entry->fts_path + strlen(folder->path);
		bool is_hidden = entry->fts_level && entry->fts_name[0] == '.';
		bool is_folder = entry->fts_info == FTS_D;

		inside += *inside == '/';
		if (is_hidden || (is_folder && entry->fts_level >= SEARCH_DEPTH))
			err = SKIP;
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
			 (entry->fts_info == FTS_NS && entry->fts_errno == EACCES))
			err = grtrace_private_fail_read(entry->fts_errno, entry->fts_path);
		else if (entry->fts_level && (is_folder || entry->fts_info == FTS_F) &&
			 !grtrace_is_packed_twin(entry->fts_path) &&
			 descend(&place, folder, inside))
			err = visit(request, &place, inside, is_folder);
		if (err == SKIP)
			err = fts_set(fts, entry, FTS_SKIP);
	}
	fts_close(fts);
	return err;
}

static int skip_after(int err)
{
	return err ? err : SKIP;
}

static int visit_usual(struct request *request, const struct place *place, const char *inside,
		       bool is_folder)
{
	char parent[PATH_MAX];
	bool enters = false;

	snprintf(parent, sizeof(parent), "(%s/)", inside);
	grtrace_for_each_format() {
		if (!is_wanted(request, format) || !format->usual_path)
			continue;
		enters |= strstr(format->usual_path, parent) != NULL;
		if (is_folder == !!format->probe_folder &&
		    grtrace_path_matches(format->usual_path, inside)) {
			request->found_recording |= format->is_recording;
			return skip_after(add_file(request, place, format, true));
		}
	}
	return enters ? 0 : SKIP;
}

static int visit_other(struct request *request, const struct place *place, const char *inside,
		       bool is_folder)
{
	if (!is_folder)
		return grtrace_is_searched_for(inside, request->only) ? try_file(request, place) :
									0;
	grtrace_for_each_format() {
		if (!is_wanted(request, format))
			continue;
		if (format->is_recording &&
		    grtrace_file_exists("%s/%s", place->path, format->usual_path))
			return skip_after(walk(request, place, visit_usual));
		if (format->probe_folder && format->probe_folder(place->path))
			return skip_after(add_file(request, place, format, true));
	}
	return 0;
}

static int add_folder(struct request *request, const struct place *folder)
{
	const struct grtrace_file_format *only = request->only;
	const struct grtrace_file **traces = request->traces;
	size_t first = request->files->count;
	int err = walk(request, folder, visit_usual);

	if (!err && !(only ? request->found : request->found_recording)) {
		err = visit_other(request, folder, "", true);
		err = err ? MIN(err, 0) : walk(request, folder, visit_other);
	}
	for (size_t i = first; i < request->files->count; i++)
		request->files->files[i]->beside_trace = traces[0];
	/* Such traces are of different runs, or one is the text of the other. */
	if (!err && traces[1])
		return grtrace_fail(EINVAL,
				    "%s has several traces, such as %s and %s; %sname one with -i",
				    folder->name, traces[0]->name, traces[1]->name,
				    request->in_archive ? "unpack it, and " : "");
	if (err || request->found)
		return err;
	return grtrace_fail(
		ENOENT, "%s %s", folder->name,
		only ? only->if_not_in_folder :
		       "has no trace.dat, ROCm log or profile; name a trace, or a folder made by gpu-ftrace");
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* An archive stands for the only file or folder in it. Returns whether there was one. */
static bool enter_only_member(struct place *place)
{
	struct dirent **entries = NULL;
	int count = scandir(place->path, &entries, is_visible, NULL);
	struct place inner;
	bool enters = count == 1 && descend(&inner, place, entries[0]->d_name);

	if (enters)
		*place = inner;
	while (count > 0)
		free(entries[--count]);
	free(entries);
	return enters;
}

static int add_place(struct request *request, struct place *place)
{
	struct stat st;

	while (request->in_archive && enter_only_member(place))
		continue;
	if (strcmp(place->path, "-") != 0 && !stat(place->path, &st) && S_ISDIR(st.st_mode))
		return add_folder(request, place);
	return add_file(request, place, request->only, false);
}

int grtrace_files_add(struct grtrace_files *files, const char *path, const char *format_name,
		      const struct grtrace_sink *sink)
{
	struct request request = { .files = files, .sink = sink };
	struct place place;

	grtrace_for_each_format() {
		if (format_name && !strcmp(format->name, format_name))
			request.only = format;
	}
	if (snprintf(place.path, PATH_MAX, "%s", path) >= PATH_MAX)
		return grtrace_private_fail_read(ENAMETOOLONG, path);
	snprintf(place.name, PATH_MAX, "%s", grtrace_input_name(path));
	return add_place(&request, &place);
}

static bool folder_holds(const char *folder, const struct stat *st)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	struct stat other;
	bool holds = false;

	while (dir && !holds && (entry = readdir(dir)))
		holds = is_visible(entry) && !fstatat(dirfd(dir), entry->d_name, &other, 0) &&
			grtrace_is_same_file(&other, st);
	if (dir)
		closedir(dir);
	return holds;
}

bool grtrace_files_hold(const struct grtrace_files *files, const struct stat *st)
{
	/* A terminal or a socket can be both read and written. */
	if (!S_ISREG(st->st_mode) && !S_ISDIR(st->st_mode))
		return false;
	for (size_t i = 0; i < files->nr_archives; i++) {
		if (grtrace_is_same_file(&files->archives[i], st))
			return true;
	}
	for (size_t i = 0; i < files->count; i++) {
		const struct grtrace_file *file = files->files[i];

		if (grtrace_is_same_file(&file->st, st) ||
		    (S_ISDIR(file->st.st_mode) && folder_holds(file->path, st)))
			return true;
	}
	return false;
}

void grtrace_files_free(struct grtrace_files *files)
{
	tdestroy(files->by_inode, grtrace_file_free);
	free(files->files);
	free(files->archives);
	*files = (struct grtrace_files){ 0 };
}

int grtrace_read_trace(const char *path, grtrace_event_fn fn, void *data)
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
			      grtrace_fail(EINVAL, "%s is not a trace of Linux's events",
					   grtrace_input_name(path));
}
