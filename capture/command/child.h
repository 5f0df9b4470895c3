/* SPDX-License-Identifier: GPL-2.0 */
/* The traced command, and the signals that end a recording. */
#ifndef GRTRACE_CAPTURE_COMMAND_CHILD_H
#define GRTRACE_CAPTURE_COMMAND_CHILD_H

#include <pwd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "capture/command/container.h"

struct grtrace_workload {
	/* The host's pid, which process filters follow; 0 until it is known. It stays after the
	 * end. */
	pid_t pid;
	/* The pid in the command's own namespace, and the inode of that namespace. */
	pid_t ns_pid;
	ino_t pid_ns;
};

struct grtrace_child {
	/* Readable when grtrace_child_poll() has something to do. */
	int signal_fd;
	/* The command, or the engine's client that runs it; 0 unless that is running. */
	pid_t pid;
	struct grtrace_workload workload;
	/* The exit status, as a shell gives it. */
	int status;
	/* The latest signal that asked us to stop, or 0, and when it came. */
	int stop_signal;
	int64_t stop_ns;
	/* SIGUSR1 has come, which is not passed on. The caller clears this. */
	bool dump_requested;

	/* Set these before the start: the command's container, and whether to pass AMD_LOG_* in. */
	const struct grtrace_container *container;
	bool with_log;
	/* The capture that follows the command, or NULL. With one, polling reaps every child. */
	struct grtrace_capture *follower;
	/* In a container: the command's pidfd or -1, and a signal to send once it is found. */
	int workload_fd;
	int held_signal;

	/* Our original signal mask and limit on open files, which the command gets. */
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
