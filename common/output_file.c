// SPDX-License-Identifier: GPL-2.0
#include "common/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"

#define DRAFT_FILE "file"

static bool is_standard_output(const struct grtrace_dest *dest)
{
	struct stat st;

	return dest->exists && !fstat(STDOUT_FILENO, &st) && grtrace_is_same_file(&st, &dest->st);
}

/* These return a descriptor or a negative errno. */
static int open_draft(struct grtrace_output_file *file, mode_t mode)
{
	const struct grtrace_dest *dest = &file->dest;
	int err, fd;

	if (dest->exists && faccessat(dest->dir_fd, dest->name, W_OK, 0))
		return -errno;
	err = grtrace_draft_open(&file->draft, dest->dir_fd);
	if (err)
		return err;
	file->is_drafted = true;
	fd = openat(file->draft.fd, DRAFT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	return fd < 0 ? -errno : fd;
}

static int open_directly(const struct grtrace_dest *dest)
{
	/* A plain file here is one that the shell has opened, and emptied if it was to. */
	int fd = grtrace_dest_open(dest, O_WRONLY | (S_ISREG(dest->st.st_mode) ? O_APPEND : 0));
	struct stat st;

	if (fd < 0 || (!fstat(fd, &st) && grtrace_is_same_file(&st, &dest->st)))
		return fd;
	close(fd);
	return -ESTALE;
}

static int open_dest(struct grtrace_output_file *file, enum grtrace_output_kind kind)
{
	const struct grtrace_dest *dest = &file->dest;
	int fd;

	if (dest->exists && (!S_ISREG(dest->st.st_mode) || dest->is_descriptor))
		return open_directly(dest);
	if (!dest->exists && kind == GRTRACE_OUTPUT_LOG)
		fd = grtrace_dest_open(dest, O_WRONLY | O_CREAT | O_EXCL);
	else
		fd = open_draft(file, kind == GRTRACE_OUTPUT_SHARED ? 0666 : GRTRACE_PRIVATE_FILE);
	if (fd >= 0 && kind == GRTRACE_OUTPUT_SHARED)
		grtrace_dest_inherit(dest, fd);
	else if (fd >= 0)
		grtrace_private_give(fd, dest->path, grtrace_dest_recipient(dest));
	return fd;
}

static void release(struct grtrace_output_file *file)
{
	if (file->is_drafted)
		grtrace_draft_close(&file->draft);
	grtrace_dest_close(&file->dest);
}

static int open_stream(struct grtrace_output_file *file, enum grtrace_output_kind kind)
{
	const struct grtrace_dest *dest = &file->dest;
	int fd;

	if (dest->is_planted && S_ISFIFO(dest->st.st_mode))
		return grtrace_fail(
			EACCES,
			"cannot write %s: it is another user's pipe in a shared folder; choose another place with -o",
			dest->path);
	fd = open_dest(file, kind);
	if (fd < 0)
		return grtrace_dest_fail(dest, -fd);
	file->out = fdopen(fd, "w");
	if (file->out)
		return 0;
	close(fd);
	return grtrace_fail_memory();
}

int grtrace_output_file_open(struct grtrace_output_file *file, const char *name,
			     enum grtrace_output_kind kind)
{
	int err;

	*file = (struct grtrace_output_file){ .out = stdout, .dest.dir_fd = -1 };
	if (!strcmp(name, "-"))
		return 0;
	err = grtrace_dest_find(&file->dest, name, "-o", 0);
	if (!err && !is_standard_output(&file->dest))
		err = open_stream(file, kind);
	if (err)
		release(file);
	return err;
}

/* Returns 0 or an errno. */
static int finish(struct grtrace_output_file *file)
{
	const struct grtrace_dest *dest = &file->dest;
	int failure = 0;

	if (fflush(file->out) || ferror(file->out) ||
	    (file->is_drafted && fsync(fileno(file->out))))
		failure = errno ? errno : EIO;
	if (fclose(file->out) && !failure)
		failure = errno;
	if (!failure && file->is_drafted &&
	    renameat(file->draft.fd, DRAFT_FILE, dest->dir_fd, dest->name))
		failure = errno;
	return failure;
}

int grtrace_output_file_close(struct grtrace_output_file *file, int err)
{
	int failure = 0;

	if (file->out != stdout && err)
		fclose(file->out);
	else if (file->out != stdout)
		failure = finish(file);
	if (failure)
		err = grtrace_dest_fail(&file->dest, failure);
	if (failure && file->is_drafted && file->dest.exists)
		grtrace_info("the earlier %s is left as it was", file->dest.path);
	release(file);
	return err;
}
