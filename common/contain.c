// SPDX-License-Identifier: GPL-2.0
#include "common/contain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"

/* Of CPU time, so a busy machine or a slow disk does not use it up. */
#define PATIENCE_S 10

void grtrace_contain_renew(void)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = PATIENCE_S }, NULL);
}

static void limit_memory(size_t room_mb)
{
	struct rlimit limit;
	char pages[32];

	if (grtrace_file_read(AT_FDCWD, "/proc/self/statm", pages, sizeof(pages)) ||
	    getrlimit(RLIMIT_AS, &limit))
		return;
	limit.rlim_cur = MIN(limit.rlim_cur,
			     strtoull(pages, NULL, 10) * getpagesize() + ((rlim_t)room_mb << 20));
	setrlimit(RLIMIT_AS, &limit);
}

static void confine(pid_t parent, size_t room_mb)
{
	int null = open("/dev/null", O_WRONLY);
	sigset_t timer;

	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (!sigaction(number, NULL, &action) &&
		    (action.sa_handler != SIG_IGN || number == SIGPROF))
			signal(number, SIG_DFL);
	}
	sigemptyset(&timer);
	sigaddset(&timer, SIGPROF);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	if (null >= 0)
		dup2(null, STDOUT_FILENO);
	limit_memory(room_mb);
	prctl(PR_SET_DUMPABLE, 0);
	grtrace_contain_renew();
}

int grtrace_contain(struct grtrace_contained *child, size_t room_mb, void (*fn)(void *data, int fd),
		    void *data)
{
	pid_t parent = getpid(), pid;
	int ends[2], err;

	*child = (struct grtrace_contained){ 0 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	pid = fork();
	if (!pid) {
		close(ends[0]);
		confine(parent, room_mb);
		fn(data, ends[1]);
		_exit(0);
	}
	err = pid < 0 ? -errno : 0;
	close(ends[1]);
	if (err)
		close(ends[0]);
	else
		*child = (struct grtrace_contained){ pid, ends[0] };
	return err;
}

bool grtrace_contain_send(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t len = send(fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL);

		if (len < 0 && errno != EINTR)
			return false;
		done += MAX(len, 0);
	}
	return true;
}

bool grtrace_contain_receive(int fd, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t len = read(fd, (char *)bytes + done, size - done);

		if (!len || (len < 0 && errno != EINTR))
			return false;
		done += MAX(len, 0);
	}
	return true;
}

void grtrace_contain_end(struct grtrace_contained *child)
{
	if (!child->pid)
		return;
	/* If SIGCHLD is ignored, one that has died is reaped already, and its pid is free. */
	if (!waitpid(child->pid, NULL, WNOHANG)) {
		kill(child->pid, SIGKILL);
		while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
			continue;
	}
	close(child->fd);
	child->pid = 0;
}
