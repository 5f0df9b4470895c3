/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where an output goes. Every name that a user gives for writing is looked up here, and from then
 * on its folder is reached by descriptor, so that nobody can turn a run of root's elsewhere.
 */
#ifndef GRTRACE_COMMON_DEST_H
#define GRTRACE_COMMON_DEST_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "common/private.h"

#define GRTRACE_OLD_SUFFIX ".old"

enum {
	/* It may end in a slash. */
	GRTRACE_DEST_FOLDER = 1 << 0,
	/* A link at the path's end is the destination itself. */
	GRTRACE_DEST_NOFOLLOW = 1 << 1,
};

struct grtrace_dest {
	/* For messages: the path as it was given, and the option or variable that chooses it. */
	const char *path;
	const char *option;
	/* The folder that it is in, opened with O_PATH; or -1. */
	int dir_fd;
	char name[NAME_MAX + 1];
	bool exists;
	/* It is a link of /proc to an open file, as /dev/stdout is. ->st is that file's. */
	bool is_descriptor;
	/* It is another user's, in a folder such as /tmp where anyone may have put it. */
	bool is_planted;
	struct stat st;
};

/* Root follows only its own links, and those of the user who called sudo. Says why it fails. */
int grtrace_dest_find(struct grtrace_dest *dest, const char *path, const char *option, int flags);
/* Opens what is there. Returns a descriptor or a negative errno, and says nothing. */
int grtrace_dest_open(const struct grtrace_dest *dest, int flags);
/*
 * Makes a private folder there, or takes an empty one, which becomes private if it is @recipient's.
 * Returns a descriptor, or says why it cannot.
 */
int grtrace_dest_use_folder(const struct grtrace_dest *dest, struct grtrace_recipient recipient,
			    bool *made);
/* The user whose output is replaced, unless that was planted; otherwise the caller of sudo. */
struct grtrace_recipient grtrace_dest_recipient(const struct grtrace_dest *dest);
/* Makes an earlier result private, once it has been moved aside to @name. */
void grtrace_dest_protect(int dir_fd, const char *name);
/* Gives @fd the owner and mode of what it is to replace, unless that was planted. */
void grtrace_dest_inherit(const struct grtrace_dest *dest, int fd);
/* Says that it cannot be written, and what to do. Returns -@err. */
int grtrace_dest_fail(const struct grtrace_dest *dest, int err);
/* Also for one that was not found. */
void grtrace_dest_close(struct grtrace_dest *dest);

#endif
