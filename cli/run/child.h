/* SPDX-License-Identifier: GPL-2.0 */
/* The traced command, and the signals that end a recording. */
#ifndef GRTRACE_CLI_RUN_CHILD_H
#define GRTRACE_CLI_RUN_CHILD_H

#include <pwd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "cli/run/container.h"

struct grtrace_workload {
	/* The host's pid, which process filters follow; 0 until it is known. It stays after the
	 * end. */
	pid_t pid;
	/* The pid that it knows itself by, and the inode of that namespace. */
	pid_t ns_pid;
	ino_t pid_ns;
};

struct grtrace_child {
	/* Readable when grtrace_child_poll() has something to do. */
	int signal_fd;
	/* The command, or the engine's client that runs it; 0 unless that is running. */
	pid_t pid;
	struct grtrace_workload workload;
	/* As a shell gives it. */
	int status;
	/* The latest signal that asked us to stop, or 0, and when it came. */
	int stop_signal;
	int64_t stop_ns;
	/* SIGUSR1 has come, which is not passed on. The caller clears this. */
	bool dump_requested;

	/* Set these before the start, to run it in a container, and to take AMD_LOG_* along. */
	const struct grtrace_container *container;
	bool with_log;
	/* And this, if a capture follows it. Every child that ends is then reaped by the poll. */
	struct grtrace_capture *follower;
	/* There: a pidfd while it is known to run, or -1, and a signal that awaits its finding. */
	int workload_fd;
	int held_signal;

	/* What the command gets back. */
	sigset_t mask;
	struct rlimit files;
};

/* From here on no signal but SIGKILL ends this process, so it always gets to clean up. */
int grtrace_child_prepare(struct grtrace_child *child);
/* @user may be NULL, and is not used in a container. After a failure ->status is 126 or 127. */
int grtrace_child_start(struct grtrace_child *child, char **argv, const struct passwd *user);
bool grtrace_child_is_running(const struct grtrace_child *child);
/* How long the caller may wait before the next grtrace_child_poll(), or -1 for ->signal_fd. */
int grtrace_child_patience_ms(const struct grtrace_child *child);
/* Whether the engine has yet to start a command that we are sure to find. */
bool grtrace_child_is_starting(const struct grtrace_child *child);
void grtrace_child_signal(struct grtrace_child *child, int signal);
/* Takes the signals that have come, passes them on, and notes the command's end. */
void grtrace_child_poll(struct grtrace_child *child);
/* Until the command ends, or another signal asks us to stop. */
void grtrace_child_wait(struct grtrace_child *child);

#endif
