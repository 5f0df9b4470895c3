/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Results hold kernel addresses and every user's activity, so only their owner may read them.
 * Create them with these modes: the umask and a default ACL can only take rights away from those.
 */
#ifndef GRTRACE_COMMON_PRIVATE_H
#define GRTRACE_COMMON_PRIVATE_H

#include <pwd.h>
#include <sys/types.h>

#define GRTRACE_PRIVATE_FILE 0600
#define GRTRACE_PRIVATE_FOLDER 0700

/* The user who gets a result. With a uid of -1 it stays with the user who made it. */
struct grtrace_recipient {
	uid_t uid;
	gid_t gid;
};

/* @user, unless that is NULL; otherwise the user who called sudo, if there is one. */
struct grtrace_recipient grtrace_recipient_of(const struct passwd *user);
/* Gives an open file or folder exactly the private mode, whatever the umask was. */
void grtrace_private_set_mode(int fd);
/* Sets the mode and the owner. Warns, naming @path, and returns -EPERM if the owner is refused. */
int grtrace_private_give(int fd, const char *path, struct grtrace_recipient recipient);
/* Says that @path cannot be read; for EACCES, also whose it is and what to do. Returns -@err. */
int grtrace_private_fail_read(int err, const char *path);

#endif
