/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that are not our children. Each is held by its folder in /proc, which pins its pid. */
#ifndef GRTRACE_CAPTURE_COMMAND_PROCESS_H
#define GRTRACE_CAPTURE_COMMAND_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct grtrace_process_query {
	/* A NAME=VALUE of the environment that it was started with. */
	const char *variable;
	/* Its mount namespace, or 0 for any. */
	ino_t mount_ns;
	/* Its parent is outside that namespace, as with a command that an engine put there. */
	bool entered;
	bool stopped;
};

/* Returns a descriptor or -1. */
int grtrace_process_open(pid_t pid);
/* Among those no older than this process. Returns a descriptor or -1. */
int grtrace_process_find(const struct grtrace_process_query *query, pid_t *pid);
/* @link is such as "ns/pid". Returns 0 if the process is gone. */
ino_t grtrace_process_namespace(int process_fd, const char *link);
/* Its pid as it knows itself, or 0. */
pid_t grtrace_process_own_pid(int process_fd);
/* Its process group, if its session is not its parent's and so holds no strangers; or else 0. */
pid_t grtrace_process_own_group(pid_t pid);
bool grtrace_process_file_has(int process_fd, const char *file, const char *text);

/* Fills @word with random hex digits, for a name that nobody can guess. */
int grtrace_random_word(char *word, size_t size);

#endif
