/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps that run in a child process. A crash there, or Ctrl-C, ends only that step: the recording
 * is kept, and the later steps still run.
 */
#ifndef GRTRACE_CAPTURE_RESULT_SUBPROCESS_H
#define GRTRACE_CAPTURE_RESULT_SUBPROCESS_H

#include <pwd.h>
#include <stdio.h>
#include <sys/types.h>

struct grtrace_subprocess {
	/* Returns an exit status. */
	int (*fn)(void *data);
	void *data;
	/* The step's standard output and standard error, or 0 to share ours. */
	int out_fd;
	int err_fd;
	/* The user as whom it runs, or NULL. */
	const struct passwd *user;
	pid_t pid;
};

/* A step's function that runs a program. @argv is a list of words that ends with NULL. */
int grtrace_subprocess_exec(void *argv);

/* Returns 0 or a negative errno. */
int grtrace_subprocess_start(struct grtrace_subprocess *step);
/*
 * Starts the step with a pipe as *@fd, which is its ->out_fd or its ->err_fd. Returns the pipe's
 * other end, or NULL.
 */
FILE *grtrace_subprocess_open(struct grtrace_subprocess *step, int *fd);
/* These return the exit status, as a shell gives it. */
int grtrace_subprocess_wait(const struct grtrace_subprocess *step);
int grtrace_subprocess_run(struct grtrace_subprocess *step);

#endif
