// SPDX-License-Identifier: GPL-2.0
#include "common/private.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/text.h"

static id_t sudo_id(const char *variable)
{
	const char *text = geteuid() ? NULL : getenv(variable);
	char *end;
	id_t id;

	if (!text)
		return -1;
	id = strtoul(text, &end, 10);
	return end == text || *end ? (id_t)-1 : id;
}

struct grtrace_recipient grtrace_recipient_of(const struct passwd *user)
{
	if (user)
		return (struct grtrace_recipient){ user->pw_uid, user->pw_gid };
	return (struct grtrace_recipient){ sudo_id("SUDO_UID"), sudo_id("SUDO_GID") };
}

void grtrace_private_set_mode(int fd)
{
	struct stat st;

	/* A folder's set-group-ID bit decides the group of new files, and lets nobody in. */
	if (!fstat(fd, &st))
		fchmod(fd, S_ISDIR(st.st_mode) ? GRTRACE_PRIVATE_FOLDER | (st.st_mode & S_ISGID) :
						 GRTRACE_PRIVATE_FILE);
}

int grtrace_private_give(int fd, const char *path, struct grtrace_recipient recipient)
{
	grtrace_private_set_mode(fd);
	if (recipient.uid == (uid_t)-1 || !fchown(fd, recipient.uid, recipient.gid))
		return 0;
	grtrace_warn("cannot give %s to its user: %s", path, strerror(errno));
	return -EPERM;
}

int grtrace_private_fail_read(int err, const char *path)
{
	char copy[PATH_MAX], word[GRTRACE_ESCAPED(PATH_MAX)], number[24], *closed = copy;
	const struct passwd *owner;
	struct stat st = { 0 };

	if (err != EACCES)
		return grtrace_fail(err, "cannot read %s: %s", path, strerror(err));
	/* The last part of the path that can be looked up is the one that keeps us out. */
	snprintf(copy, sizeof(copy), "%s", path);
	while (stat(closed, &st) && strlen(closed) > 1)
		closed = dirname(closed);
	grtrace_text_quote(word, sizeof(word), closed);
	if (st.st_uid == geteuid())
		return grtrace_fail(
			EACCES,
			"cannot read %s: Permission denied; make it readable with 'chmod u+rX %s'",
			path, word);
	owner = getpwuid(st.st_uid);
	snprintf(number, sizeof(number), "uid %u", st.st_uid);
	return grtrace_fail(
		EACCES,
		"cannot read %s: Permission denied; %s belongs to %s, and grtrace's results are private to their owner; use sudo, or have root give it to you with chown",
		path, word, owner ? owner->pw_name : number);
}
