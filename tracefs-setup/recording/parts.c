// SPDX-License-Identifier: GPL-2.0
/* The folder of parts, and the descriptions in it. */
#include "tracefs-setup/recording/parts.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/dest.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/log.h"
#include "common/names.h"

/* For process names, folders and the end mark. */
#define SLACK_BYTES (192 << 10)
#define PARTS_INFIX ".parts-"

struct copier {
	const struct grtrace_parts *parts;
	int64_t bytes;
	int err;
};

static int find_path(struct grtrace_parts *parts)
{
	ssize_t len = readlink(grtrace_fd_path(parts->fd).text, parts->path, PATH_MAX - 1);

	parts->path[len < 0 ? 0 : len] = '\0';
	return len < 0 ? -errno : 0;
}

int grtrace_parts_create(struct grtrace_parts *parts, const char *output)
{
	char prefix[NAME_MAX + 16];
	struct grtrace_dest dest;
	int err = grtrace_dest_find(&dest, output, "-o", GRTRACE_DEST_NOFOLLOW);

	*parts = (struct grtrace_parts){ .fd = -1, .parent_fd = dest.dir_fd };
	if (err)
		return err;
	snprintf(prefix, sizeof(prefix), "%s" PARTS_INFIX, dest.name);
	parts->fd = grtrace_folder_make_private(dest.dir_fd, prefix, parts->name);
	err = parts->fd < 0 ? parts->fd : find_path(parts);
	if (err) {
		grtrace_parts_close(parts, true);
		return grtrace_dest_fail(&dest, -err);
	}
	/* Tells grtrace_parts_open() that they are in use. */
	flock(parts->fd, LOCK_EX);
	return 0;
}

static bool would_hold(const struct grtrace_parts *parts, const char *output)
{
	char copy[PATH_MAX], dir[PATH_MAX];
	size_t len = strlen(parts->path);

	snprintf(copy, sizeof(copy), "%s", output);
	return realpath(dirname(copy), dir) && !strncmp(dir, parts->path, len) &&
	       (!dir[len] || dir[len] == '/');
}

static int check_usable(const struct grtrace_parts *parts, const char *output)
{
	if (faccessat(parts->fd, "events/header_page", R_OK, 0) ||
	    faccessat(parts->fd, "cpu0", R_OK, 0))
		return grtrace_fail(
			EINVAL,
			"%s is not a recording's parts; name a folder like trace.dat.parts-XXXXXX",
			parts->path);
	if (flock(parts->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return grtrace_fail(
			EBUSY,
			"%s is still being recorded; stop that 'grtrace record', and it writes its file",
			parts->path);
	if (output && would_hold(parts, output))
		return grtrace_fail(
			EINVAL,
			"%s would be removed with the parts; name a file outside them with -o",
			output);
	return 0;
}

static int open_folder(struct grtrace_parts *parts, const char *path)
{
	struct grtrace_dest dest;
	int err = grtrace_dest_find(&dest, path, "FOLDER", GRTRACE_DEST_FOLDER);

	if (err)
		return err;
	parts->fd = grtrace_dest_open(&dest, O_RDONLY | O_DIRECTORY);
	grtrace_dest_close(&dest);
	err = parts->fd < 0 ? parts->fd : find_path(parts);
	if (err)
		return grtrace_fail(-err, "cannot open %s: %s", path, strerror(-err));
	/* @path may be ".", by which it cannot be removed. */
	parts->parent_fd = openat(parts->fd, "..", O_PATH | O_CLOEXEC);
	snprintf(parts->name, sizeof(parts->name), "%.*s", NAME_MAX, strrchr(parts->path, '/') + 1);
	return 0;
}

int grtrace_parts_open(struct grtrace_parts *parts, const char *path, const char *output)
{
	int err;

	*parts = (struct grtrace_parts){ .fd = -1, .parent_fd = -1, .is_recovered = true };
	err = open_folder(parts, path);
	if (!err)
		err = check_usable(parts, output);
	if (err)
		grtrace_parts_close(parts, false);
	return err;
}

void grtrace_parts_name_output(const struct grtrace_parts *parts, char output[PATH_MAX])
{
	const char *name = strrchr(parts->path, '/') + 1, *end = NULL;

	for (const char *at = name; *at && (at = strstr(at + 1, PARTS_INFIX));)
		end = at;
	/* If the folder was renamed, the trace is named after the new name. */
	if (end)
		snprintf(output, PATH_MAX, "%.*s", (int)(end - parts->path), parts->path);
	else
		snprintf(output, PATH_MAX, "%.*s.dat", PATH_MAX - (int)sizeof(".dat"), parts->path);
}

static void count(struct copier *copier, const char *file)
{
	struct stat st;

	if (!copier->err && !fstatat(copier->parts->fd, file, &st, 0))
		copier->bytes += st.st_size;
}

static void copy(struct copier *copier, const char *from, const char *to)
{
	if (!copier->err)
		copier->err = grtrace_file_copy(from, copier->parts->fd, to);
	count(copier, to);
}

static void copy_tracefs(struct copier *copier, struct tracefs_instance *instance, const char *file)
{
	char *from = tracefs_instance_get_file(instance, file);

	if (from)
		copy(copier, from, file);
	else
		copier->err = -ENOMEM;
	tracefs_put_tracing_file(from);
}

/* Returns true if the event prints a kernel address as a symbol. */
static bool copy_format(struct copier *copier, const char *event)
{
	static const char *const symbolic[] = { "%ps", "%pS", "%pf", "%pF", "%pB", NULL };
	char file[PATH_MAX], format[1 << 14];

	snprintf(file, sizeof(file), "events/%s/format", event);
	copy_tracefs(copier, NULL, file);
	grtrace_file_read(copier->parts->fd, file, format, sizeof(format));
	for (const char *const *conversion = symbolic; *conversion; conversion++) {
		if (strstr(format, *conversion))
			return true;
	}
	return false;
}

static void copy_symbols(struct copier *copier)
{
	char restricted[8];

	grtrace_file_read(AT_FDCWD, "/proc/sys/kernel/kptr_restrict", restricted,
			  sizeof(restricted));
	if (restricted[0] == '2')
		grtrace_warn(
			"the kernel hides its symbols, so functions will show as addresses; for names, run 'sysctl kernel.kptr_restrict=1' first");
	else
		copy(copier, "/proc/kallsyms", "kallsyms");
}

static bool is_name_line(const char *line)
{
	size_t digits = strspn(line, "0123456789");

	return digits && line[digits] == ' ';
}

/*
 * The kernel writes "PID NAME" lines as they are. libtraceevent gives up at the first that it
 * cannot parse, so one user's blank name, or newline in a name, would cost all the names after it.
 */
static int copy_names(const struct grtrace_parts *parts, const char *to)
{
	char *text = tracefs_instance_file_read(NULL, "saved_cmdlines", NULL);
	char *mended = text ? malloc(2 * strlen(text) + 2) : NULL, *at = mended;
	int err;

	for (const char *from = text; mended && *from; from++) {
		bool ends = *from == '\n' && (!from[1] || is_name_line(from + 1));

		if (ends && at > mended && isspace((unsigned char)at[-1]))
			*at++ = '?';
		*at++ = (char)(*from == '\n' && !ends ? '?' : *from);
	}
	if (mended)
		*at = '\0';
	/* The file is empty, and so not read, until a first event is traced. */
	err = text && !mended ? -ENOMEM : grtrace_file_write(parts->fd, to, mended ? mended : "");
	free(mended);
	free(text);
	return err;
}

int64_t grtrace_parts_describe(struct grtrace_parts *parts, const struct grtrace_capture *capture)
{
	struct copier copier = { .parts = parts };
	bool symbols = capture->functions || capture->graph;

	copy_tracefs(&copier, NULL, "events/header_page");
	copy_tracefs(&copier, NULL, "events/header_event");
	copy_tracefs(&copier, NULL, "printk_formats");
	if (!copier.err)
		copier.err = copy_names(parts, "saved_cmdlines");
	count(&copier, "saved_cmdlines");
	copy_tracefs(&copier, capture->instance, "trace_clock");
	copy_format(&copier, "ftrace/print");
	if (capture->functions)
		copy_format(&copier, "ftrace/function");
	if (capture->graph) {
		copy_format(&copier, "ftrace/funcgraph_entry");
		copy_format(&copier, "ftrace/funcgraph_exit");
	}
	for (char **path = capture->events.paths; path && *path; path++)
		symbols |= copy_format(&copier, *path);
	/* Megabytes, so only when something needs it. */
	if (symbols)
		copy_symbols(&copier);
	if (copier.err)
		return grtrace_fail(
			-copier.err,
			"cannot write to %s: %s; free some disk space, or choose another place with -o",
			parts->path, strerror(-copier.err));
	return copier.bytes;
}

void grtrace_parts_add_formats(const struct grtrace_parts *parts,
			       const struct grtrace_capture *capture, const char *prefix)
{
	struct copier copier = { .parts = parts };

	for (char **path = capture->events.paths; path && *path; path++) {
		if (grtrace_starts(*path, prefix))
			copy_format(&copier, *path);
	}
}

/* Making the trace.dat takes room for a second copy of it all. */
int64_t grtrace_parts_room(const struct grtrace_parts *parts, int64_t saved_bytes,
			   int64_t header_bytes)
{
	int64_t free_bytes = grtrace_folder_free_bytes(parts->fd);

	return (free_bytes - saved_bytes - 2 * header_bytes - SLACK_BYTES) / 2;
}

void grtrace_parts_update_names(struct grtrace_parts *parts)
{
	/* On a full disk the names from the start must do. */
	if (!copy_names(parts, "names"))
		renameat(parts->fd, "names", parts->fd, "saved_cmdlines");
}

void grtrace_parts_close(struct grtrace_parts *parts, bool remove)
{
	if (parts->fd >= 0 && remove)
		grtrace_folder_remove(parts->fd, parts->parent_fd, parts->name);
	if (parts->fd >= 0)
		close(parts->fd);
	if (parts->parent_fd >= 0)
		close(parts->parent_fd);
	parts->fd = parts->parent_fd = -1;
}
