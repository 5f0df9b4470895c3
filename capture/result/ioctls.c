// SPDX-License-Identifier: GPL-2.0
#include "capture/result/ioctls.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"

#define PROGRAM "grtrace-bpf-annotate"
#define READY_WORDS "tracing ioctls"

/* In the folder of 'make static', our own file and its neighbour of that name are the loader. */
static bool find_annotator(char path[PATH_MAX])
{
	char buf[PATH_MAX];
	const char *dir = grtrace_own_dir(buf);
	struct stat self, st;

	snprintf(path, PATH_MAX, "%s/" PROGRAM, dir ? dir : "");
	if (dir && !access(path, X_OK) && !stat(path, &st) && !stat("/proc/self/exe", &self) &&
	    !grtrace_is_same_file(&st, &self))
		return true;
	return grtrace_find_program(PROGRAM, path);
}

/* Ctrl-C must not end the annotator before the recording, but our own death must. */
static int exec_annotator(void *path)
{
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	return grtrace_subprocess_exec((char *[]){ path, NULL });
}

/* Passes messages on. Returns true when the annotator says it is ready, and false at its end. */
static bool relay_messages(const struct grtrace_annotator *annotator)
{
	char line[1024];

	while (fgets(line, sizeof(line), annotator->messages)) {
		if (strstr(line, READY_WORDS))
			return true;
		fputs(line, stderr);
	}
	return false;
}

int grtrace_annotator_start(struct grtrace_annotator *annotator,
			    const struct grtrace_result_folder *folder)
{
	struct grtrace_subprocess *step = &annotator->step;
	char path[PATH_MAX];
	int fd;

	if (!find_annotator(path))
		return grtrace_fail(ENOENT, PROGRAM
				    " is missing; run 'make deps all' in grtrace's source folder");
	fd = grtrace_result_create(folder, GRTRACE_RESULT_IOCTLS);
	if (fd < 0)
		return fd;
	*step = (struct grtrace_subprocess){ .fn = exec_annotator, .data = path, .out_fd = fd };
	annotator->messages = grtrace_subprocess_open(step, &step->err_fd);
	step->data = NULL;
	close(fd);
	if (annotator->messages && relay_messages(annotator))
		return 0;
	if (annotator->messages)
		grtrace_annotator_stop(annotator, folder);
	grtrace_result_unlink(folder, GRTRACE_RESULT_IOCTLS, 0);
	return -EIO;
}

int grtrace_annotator_stop(struct grtrace_annotator *annotator,
			   const struct grtrace_result_folder *folder)
{
	siginfo_t state;
	int status;

	/* With --follow, an annotator that died early has been reaped, and its pid may be reused. */
	if (!waitid(P_PID, annotator->step.pid, &state, WEXITED | WNOHANG | WNOWAIT))
		kill(annotator->step.pid, SIGTERM);
	relay_messages(annotator);
	fclose(annotator->messages);
	status = grtrace_subprocess_wait(&annotator->step);
	if (grtrace_result_folder_has_only(folder, GRTRACE_RESULT_IOCTLS))
		grtrace_result_unlink(folder, GRTRACE_RESULT_IOCTLS, 0);
	if (status >= 128)
		return grtrace_fail(EIO, PROGRAM " was killed, so " GRTRACE_RESULT_IOCTLS
						 " is incomplete");
	return status ? -EIO : 0;
}
