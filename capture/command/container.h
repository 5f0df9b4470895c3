/* SPDX-License-Identifier: GPL-2.0 */
/* A running Docker or Podman container, and the engine's command line that enters it. */
#ifndef GRTRACE_CAPTURE_COMMAND_CONTAINER_H
#define GRTRACE_CAPTURE_COMMAND_CONTAINER_H

#include <pwd.h>
#include <stdbool.h>
#include <sys/types.h>

struct grtrace_container {
	const char *name;
	char id[80];
	const char *engine;
	/* Whose engine it is, or NULL for root's. */
	const struct passwd *user;

	/* -1 once it is let go. */
	int root_fd;
	ino_t mount_ns;
	/* The host's ids for its root. */
	uid_t root_uid;
	gid_t root_gid;
	/* With a shell, the command stops itself before it starts, and waits for SIGCONT. */
	bool has_shell;
	/* The NAME=VALUE in the command's environment by which we know it. */
	char tag[32];
};

bool grtrace_container_name_is_valid(const char *name);
/* @name may begin with "docker:" or "podman:". @user, if any, may have a rootless engine. */
int grtrace_container_open(struct grtrace_container *container, const char *name,
			   const struct passwd *user);
/* Lets go of its root, which the engine must be able to unmount. The rest stays usable. */
void grtrace_container_let_go(struct grtrace_container *container);
/*
 * The words that run @command in it, with @with_log also under our AMD_LOG_*. It allocates, and is
 * meant for a process that is about to exec them. NULL if memory is short.
 */
char **grtrace_container_command(const struct grtrace_container *container, char **command,
				 bool with_input, bool with_log);

#endif
