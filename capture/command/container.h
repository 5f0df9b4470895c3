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
	/* The user whose rootless engine runs the container, or NULL for root's. */
	const struct passwd *user;

	/* The container's root folder; -1 after grtrace_container_let_go(). */
	int root_fd;
	ino_t mount_ns;
	/* The host's ids for its root. */
	uid_t root_uid;
	gid_t root_gid;
	/* With a shell, the command stops itself before it starts, and waits for SIGCONT. */
	bool has_shell;
	/* The NAME=VALUE in the command's environment that identifies its process. */
	char tag[32];
};

bool grtrace_container_name_is_valid(const char *name);
/* @name may begin with "docker:" or "podman:". @user, if any, may have a rootless engine. */
int grtrace_container_open(struct grtrace_container *container, const char *name,
			   const struct passwd *user);
/* Closes ->root_fd, so that the engine can unmount it. The other members stay usable. */
void grtrace_container_let_go(struct grtrace_container *container);
/*
 * The words that run @command in it, with @with_log also under our AMD_LOG_*. It allocates, and is
 * meant for a process that is about to exec them. NULL if memory is short.
 */
char **grtrace_container_command(const struct grtrace_container *container, char **command,
				 bool with_input, bool with_log);

#endif
