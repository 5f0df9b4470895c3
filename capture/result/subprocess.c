// SPDX-License-Identifier: GPL-2.0
#include "capture/result/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/command/user.h"
#include "common/log.h"

static int fail_start(void)
{
	return grtrace_fail(errno, "cannot start a process: %s", strerror(errno));
}

int grtrace_subprocess_exec(void *argv)
{
	char **words = argv;

	execvp(words[0], words);
	grtrace_fail(errno, "cannot run %s: %s", words[0], strerror(errno));
	return 127;
}

static int run_in_child(const struct grtrace_subprocess *step)
{
	sigset_t none;
	int status;

	if ((step->out_fd && dup2(step->out_fd, STDOUT_FILENO) < 0) ||
	    (step->err_fd && dup2(step->err_fd, STDERR_FILENO) < 0) ||
	    (step->user && grtrace_become(step->user))) {
		fail_start();
		return EXIT_FAILURE;
	}
	clearerr(stdout);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	status = step->fn(step->data);
	/* NFS reports a full disk only when the file is closed. */
	return ferror(stdout) || fclose(stdout) ? EXIT_FAILURE : status;
}

int grtrace_subprocess_start(struct grtrace_subprocess *step)
{
	fflush(stdout);
	step->pid = fork();
	if (!step->pid)
		_exit(run_in_child(step));
	return step->pid < 0 ? fail_start() : 0;
}

FILE *grtrace_subprocess_open(struct grtrace_subprocess *step, int *fd)
{
	FILE *in;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC)) {
		fail_start();
		return NULL;
	}
	*fd = ends[1];
	in = grtrace_subprocess_start(step) ? NULL : fdopen(ends[0], "r");
	close(ends[1]);
	if (!in)
		close(ends[0]);
	return in;
}

int grtrace_subprocess_wait(const struct grtrace_subprocess *step)
{
	int status;

	if (waitpid(step->pid, &status, 0) < 0)
		return EXIT_FAILURE;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int grtrace_subprocess_run(struct grtrace_subprocess *step)
{
	return grtrace_subprocess_start(step) ? EXIT_FAILURE : grtrace_subprocess_wait(step);
}
