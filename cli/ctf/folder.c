// SPDX-License-Identifier: GPL-2.0
#include "cli/ctf/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/output/ctf/output.h"
#include "analysis/read/ctf.h"
#include "common/log.h"
#include "ctf/trace.h"

#define KERNEL_STREAM "_kernel_events_"
/* All that follows this in the metadata is the schema. */
#define SCHEMA_START "\nclock {"

struct path {
	char text[PATH_MAX + NAME_MAX + 2];
};

static struct path path_of(const char *folder, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", folder, name);
	return path;
}

typedef int (*file_fn)(const struct grtrace_ctf_folder *folder, const char *name);

static int fail_writing(const struct grtrace_ctf_folder *folder, int err)
{
	return grtrace_fail(err, "cannot write %s: %s; %s", folder->name, strerror(err),
			    folder->exists ? "it is left as it was" :
					     "name a new folder in one that you can write to");
}

/* @fn says why it fails. */
static int each_file(const struct grtrace_ctf_folder *folder, const char *in, file_fn fn)
{
	struct dirent **entries;
	int count = scandir(in, &entries, NULL, alphasort), err = 0;

	if (count < 0)
		return fail_writing(folder, errno);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (!err && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
			err = fn(folder, name);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static bool is_export(const char *path)
{
	char *metadata = grtrace_ctf_metadata_read(path);
	bool marked = metadata &&
		      grtrace_ctf_metadata_number(metadata, GRTRACE_CTF_EXPORT_MARK) == 1;

	free(metadata);
	return marked;
}

static int refuse_any(const struct grtrace_ctf_folder *folder, const char *name)
{
	return grtrace_fail(
		EEXIST,
		"%s has %s, which is not from an earlier export and would be lost; name a new or empty folder",
		folder->name, name);
}

static int refuse_foreign(const struct grtrace_ctf_folder *folder, const char *name)
{
	return !strcmp(name, "metadata") ||
			       grtrace_ctf_is_stream(path_of(folder->target, name).text) ?
		       0 :
		       refuse_any(folder, name);
}

static int check_replaceable(const struct grtrace_ctf_folder *folder)
{
	return each_file(folder, folder->target,
			 is_export(folder->target) ? refuse_foreign : refuse_any);
}

static bool is_current(const struct stat *st)
{
	struct stat here;

	return !stat(".", &here) && here.st_dev == st->st_dev && here.st_ino == st->st_ino;
}

int grtrace_ctf_folder_open(struct grtrace_ctf_folder *folder, const char *name)
{
	mode_t mask = umask(0);
	char parent[PATH_MAX];
	struct stat st;
	int err;

	umask(mask);
	*folder = (struct grtrace_ctf_folder){ .name = name, .exists = !stat(name, &st) };
	if (!folder->exists && (errno != ENOENT || !*name))
		return fail_writing(folder, errno);
	if (folder->exists && (!S_ISDIR(st.st_mode) || is_current(&st)))
		return grtrace_fail(
			ENOTDIR, "%s is %s; a CTF trace is a folder of its own, so name a new one",
			name, S_ISDIR(st.st_mode) ? "the current folder" : "a file");
	if (folder->exists && (access(name, W_OK) || !realpath(name, folder->target)))
		return fail_writing(folder, errno);
	if (!folder->exists)
		snprintf(folder->target, sizeof(folder->target), "%s", name);
	err = folder->exists ? check_replaceable(folder) : 0;
	if (err)
		return err;
	err = grtrace_draft_open(&folder->draft, dirname(strcpy(parent, folder->target)));
	if (err)
		return fail_writing(folder, -err);
	chmod(folder->draft.path, folder->exists ? st.st_mode & 07777 : 0777 & ~mask);
	return 0;
}

static int refuse_kernels(const struct grtrace_ctf_folder *folder, const char *name)
{
	return strstr(name, KERNEL_STREAM) ?
		       grtrace_fail(
			       EEXIST,
			       "%s has kernel events already, in %s; remove the *" KERNEL_STREAM
			       "* files to add others",
			       folder->name, name) :
		       0;
}

int grtrace_ctf_folder_open_to_add(struct grtrace_ctf_folder *folder, const char *name)
{
	int err;

	*folder = (struct grtrace_ctf_folder){ .name = name,
					       .exists = true,
					       .metadata = grtrace_ctf_metadata_read(name) };
	if (!folder->metadata)
		return grtrace_fail(errno,
				    "cannot read %s/metadata: %s; -o names the " GRTRACE_CTF_FOLDER
				    " folder that 'gpu-ftrace --ctf' made",
				    name, strerror(errno));
	snprintf(folder->target, sizeof(folder->target), "%s", name);
	err = each_file(folder, name, refuse_kernels);
	if (!err && (err = grtrace_draft_open(&folder->draft, name)))
		fail_writing(folder, -err);
	if (err)
		free(folder->metadata);
	return err;
}

static int sync_file(const struct grtrace_ctf_folder *folder, const char *name)
{
	int fd = open(path_of(folder->draft.path, name).text, O_RDONLY | O_CLOEXEC);
	int err = fd < 0 || fsync(fd) ? fail_writing(folder, errno) : 0;

	if (fd >= 0)
		close(fd);
	return err;
}

/* The earlier trace ends up as the draft, and goes with it. */
static int replace(struct grtrace_ctf_folder *folder)
{
	char *draft = folder->draft.path, aside[PATH_MAX + 8];
	int err = folder->exists ? check_replaceable(folder) : 0;

	if (err || !rename(draft, folder->target))
		return err;
	if (!folder->exists)
		return fail_writing(folder, errno);
	if (!renameat2(AT_FDCWD, draft, AT_FDCWD, folder->target, RENAME_EXCHANGE))
		return 0;
	/* Network file systems cannot exchange. */
	snprintf(aside, sizeof(aside), "%s-old", draft);
	if (rename(folder->target, aside))
		return fail_writing(folder, errno);
	err = rename(draft, folder->target) ? fail_writing(folder, errno) : 0;
	rename(aside, err ? folder->target : draft);
	return err;
}

static int move_in(const struct grtrace_ctf_folder *folder, const char *name)
{
	return rename(path_of(folder->draft.path, name).text, path_of(folder->target, name).text) ?
		       fail_writing(folder, errno) :
		       0;
}

static int move_kernels_in(const struct grtrace_ctf_folder *folder, const char *name)
{
	return strstr(name, KERNEL_STREAM) ? move_in(folder, name) : 0;
}

static int remove_kernels(const struct grtrace_ctf_folder *folder, const char *name)
{
	if (strstr(name, KERNEL_STREAM))
		unlink(path_of(folder->target, name).text);
	return 0;
}

static int add(const struct grtrace_ctf_folder *folder)
{
	char *own = grtrace_ctf_metadata_read(folder->draft.path);
	const char *ours = own ? strstr(own, SCHEMA_START) : NULL;
	const char *theirs = strstr(folder->metadata, SCHEMA_START);
	bool fits = ours && theirs && !strncmp(theirs, ours, strlen(ours));
	int err;

	free(own);
	if (!fits)
		return grtrace_fail(
			EINVAL,
			"%s was not written by this release of grtrace, so nothing can be added to it; export both to a new folder, with -i and --rocprof",
			folder->name);
	err = each_file(folder, folder->target, refuse_kernels);
	if (err)
		return err;
	err = each_file(folder, folder->draft.path, move_kernels_in);
	err = err ? err : move_in(folder, GRTRACE_CTF_METRICS);
	if (err)
		each_file(folder, folder->target, remove_kernels);
	return err;
}

int grtrace_ctf_folder_close(struct grtrace_ctf_folder *folder, int err)
{
	sigset_t before;

	err = err ? err : each_file(folder, folder->draft.path, sync_file);
	grtrace_draft_hold_signals(&before);
	if (!err)
		err = folder->metadata ? add(folder) : replace(folder);
	grtrace_draft_close(&folder->draft);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(folder->metadata);
	return err;
}
