// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/draft.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/names.h"
#include "common/private.h"

#define TAR_MAGIC_AT 257
#define BLOCK_SIZE ((size_t)64 * 1024)
/* Deeper members are left out. grtrace_folder_remove() goes only so deep. */
#define DEPTH_MAX 12

/* One for the process, since drafts must be closed in order and inputs need not be. */
static struct grtrace_draft temp;
static pid_t temp_owner;

bool grtrace_is_archive(const char *head, size_t len)
{
	return grtrace_starts(head, "PK\x03\x04") || grtrace_starts(head, "7z\xbc\xaf") ||
	       (len > TAR_MAGIC_AT && !head[TAR_MAGIC_AT - 1] &&
		grtrace_starts(head + TAR_MAGIC_AT, "ustar"));
}

static void remove_temp(void)
{
	if (temp_owner == getpid())
		grtrace_draft_close(&temp);
}

static int open_temp(void)
{
	int err = temp_owner ? 0 : grtrace_draft_open_temp(&temp);

	if (!err && !temp_owner) {
		temp_owner = getpid();
		atexit(remove_temp);
	}
	return err;
}

static int fail_damaged(struct archive *archive, const char *name)
{
	const char *why = archive_error_string(archive);

	return grtrace_fail(
		EINVAL,
		"%s is an archive that is cut short, damaged or encrypted (%s); copy it again, or unpack it and name what it holds",
		name, why ? why : "no end");
}

static int fail_write(const char *name, int err)
{
	return grtrace_fail(
		err,
		"%s cannot be unpacked into %s: %s; unpack it yourself, or set TMPDIR to a folder with room",
		name, grtrace_temp_dir(), strerror(err));
}

/*
 * Creates a member's file, one step of its path at a time. Every step is a plain name inside the
 * folder before it: hidden names, which include ".." and macOS's "._NAME", leave the member out
 * with -ENOENT.
 */
static int create_member(int root_fd, char *path)
{
	char *steps[DEPTH_MAX], *step;
	int count = 0, fd;

	while ((step = strsep(&path, "/"))) {
		if (!*step || !strcmp(step, "."))
			continue;
		if (*step == '.' || !strcmp(step, "__MACOSX") || count == DEPTH_MAX)
			return -ENOENT;
		steps[count++] = step;
	}
	fd = count ? fcntl(root_fd, F_DUPFD_CLOEXEC, 0) : -ENOENT;
	for (int i = 0; fd >= 0 && i < count; i++) {
		int parent_fd = fd, flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC;

		if (i < count - 1) {
			mkdirat(parent_fd, steps[i], GRTRACE_PRIVATE_FOLDER);
			flags = GRTRACE_FOLDER_FLAGS;
		}
		fd = openat(parent_fd, steps[i], flags, GRTRACE_PRIVATE_FILE);
		fd = fd < 0 ? -errno : fd;
		close(parent_fd);
	}
	return fd;
}

/* @room is how many more bytes may be written. */
static int unpack_member(struct archive *archive, const char *name, int root_fd,
			 struct archive_entry *entry, int64_t *room)
{
	char *path = strdup(archive_entry_pathname(entry)), block[BLOCK_SIZE];
	int fd = path ? create_member(root_fd, path) : -ENOMEM, err = 0;
	la_ssize_t len = 0;

	free(path);
	if (fd < 0)
		return fd == -ENOENT ? 0 : fail_write(name, -fd);
	if (archive_entry_size(entry) > *room)
		err = -ENOSPC;
	while (!err && (len = archive_read_data(archive, block, sizeof(block))) > 0) {
		*room -= len;
		err = *room < 0 ? -ENOSPC : grtrace_write_all(fd, block, len);
	}
	close(fd);
	if (err)
		return fail_write(name, -err);
	return len < 0 ? fail_damaged(archive, name) : 0;
}

/* The files of Excel and LibreOffice are zip archives. */
static bool is_office_part(const char *member)
{
	return !strcmp(member, "[Content_Types].xml") || !strcmp(member, "mimetype");
}

static int unpack_members(struct archive *archive, int fd, const char *name, int root_fd)
{
	/* A small archive can hold any amount, and must not fill the disk. */
	int64_t room = grtrace_folder_free_bytes(root_fd) / 2;
	struct archive_entry *entry;
	int result, err = 0;

	/* No filter is enabled, so no program can be run. A cut zip lacks its closing directory. */
	if (archive_read_support_format_tar(archive) || archive_read_support_format_7zip(archive) ||
	    archive_read_support_format_zip_seekable(archive) || lseek(fd, 0, SEEK_SET) ||
	    archive_read_open_fd(archive, fd, BLOCK_SIZE))
		return fail_damaged(archive, name);
	while (!err && (result = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF) {
		/* A warning is about an attribute, or about the encoding of a name. */
		if ((result != ARCHIVE_OK && result != ARCHIVE_WARN) ||
		    !archive_entry_pathname(entry))
			return fail_damaged(archive, name);
		if (is_office_part(archive_entry_pathname(entry)))
			return grtrace_fail(
				EINVAL, "%s is a spreadsheet or a document; save it as CSV or text",
				name);
		/* Links and devices are never made. */
		if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry))
			err = unpack_member(archive, name, root_fd, entry, &room);
	}
	/* The library accepts a tar that is cut between two members, with no end mark. */
	if (!err && (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
	    archive_filter_bytes(archive, -1) == archive_read_header_position(archive))
		return fail_damaged(archive, name);
	return err;
}

static int unpack_into(int fd, const char *name, int root_fd)
{
	/* The library gives no name for a member if the locale cannot spell it. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
	struct archive *archive = archive_read_new();
	int err = archive ? unpack_members(archive, fd, name, root_fd) : grtrace_fail_memory();

	archive_read_free(archive);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return err;
}

int grtrace_unpack(int fd, const char *name, const struct stat *st, char folder[PATH_MAX])
{
	int root_fd, err = open_temp();
	char id[96];

	if (err)
		return err;
	snprintf(id, sizeof(id), "%llx-%llx-%llx.%lx", (unsigned long long)st->st_dev,
		 (unsigned long long)st->st_ino, (unsigned long long)st->st_ctim.tv_sec,
		 st->st_ctim.tv_nsec);
	if (snprintf(folder, PATH_MAX, "%s/%s", temp.path, id) >= PATH_MAX)
		return fail_write(name, ENAMETOOLONG);
	root_fd = grtrace_folder_make(temp.fd, id);
	if (root_fd < 0)
		return root_fd == -EEXIST ? 0 : fail_write(name, -root_fd);
	err = unpack_into(fd, name, root_fd);
	if (err)
		grtrace_folder_remove(root_fd, temp.fd, id);
	close(root_fd);
	return err;
}
