// SPDX-License-Identifier: GPL-2.0
#include "capture/command/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/command/process.h"
#include "capture/command/user.h"
#include "common/log.h"
#include "common/signals.h"
#include "common/units.h"
#include "tracefs-setup/kernel/tuning.h"

#define ECHO_NS GRTRACE_NS_PER_S
#define SEARCH_MS 10
#define WATCH_MS 100

int grtrace_child_prepare(struct grtrace_child *child)
{
	struct rlimit most;
	sigset_t signals;

	*child = (struct grtrace_child){ .workload_fd = -1 };
	signal(SIGCHLD, SIG_DFL);
	grtrace_signals_that_stop(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGUSR1);
	child->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (child->signal_fd < 0)
		return grtrace_fail(errno, "cannot watch for signals: %s", strerror(errno));
	grtrace_signals_block(&signals, &child->mask);

	/* A recording keeps two files open for each CPU. */
	getrlimit(RLIMIT_NOFILE, &child->files);
	most = (struct rlimit){ child->files.rlim_max, child->files.rlim_max };
	setrlimit(RLIMIT_NOFILE, &most);
	return 0;
}

/*
 * The engine's client passes on no signal, and dies of Ctrl-C with the command's output and status.
 * So it leaves the terminal's session. It could then steal the input of a job in the foreground.
 */
static char **prepare_client(const struct grtrace_child *child, char **argv)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);
	bool with_input = foreground < 0 || foreground == getpgrp();

	if (setsid() < 0 || chdir("/"))
		return NULL;
	return grtrace_container_command(child->container, argv, with_input, child->with_log);
}

static _Noreturn void exec_child(const struct grtrace_child *child, char **argv,
				 const struct passwd *user, int error_fd)
{
	int err;

	setrlimit(RLIMIT_NOFILE, &child->files);
	if (child->container) {
		argv = prepare_client(child, argv);
		user = child->container->user;
	}
	sigprocmask(SIG_SETMASK, &child->mask, NULL);
	if (argv && (!user || !grtrace_become(user)))
		execvp(argv[0], argv);
	err = errno;
	_exit(write(error_fd, &err, sizeof(err)) < 0 ? 126 : 127);
}

static struct grtrace_workload describe(pid_t pid, int process_fd)
{
	return (struct grtrace_workload){
		.pid = pid,
		.ns_pid = grtrace_process_own_pid(process_fd),
		.pid_ns = grtrace_process_namespace(process_fd, "ns/pid"),
	};
}

static void follow_own_child(struct grtrace_child *child)
{
	int process_fd = grtrace_process_open(child->pid);

	child->workload = describe(child->pid, process_fd);
	if (process_fd >= 0)
		close(process_fd);
}

int grtrace_child_start(struct grtrace_child *child, char **argv, const struct passwd *user)
{
	int errors[2], err = 0;
	pid_t pid;

	/* The capture keeps our descendants' jobs, and a daemon would otherwise cease to be one. */
	if (child->follower && !child->container)
		prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (pipe2(errors, O_CLOEXEC))
		return grtrace_fail(errno, "cannot run %s: %s", argv[0], strerror(errno));
	pid = fork();
	if (!pid)
		exec_child(child, argv, user, errors[1]);
	if (pid < 0)
		err = errno;
	close(errors[1]);
	if (pid > 0 && read(errors[0], &err, sizeof(err)) > 0)
		waitpid(pid, NULL, 0);
	close(errors[0]);
	if (!err) {
		child->pid = pid;
		if (!child->container)
			follow_own_child(child);
		return 0;
	}
	child->status = err == ENOENT ? 127 : 126;
	return grtrace_fail(err, "cannot run %s: %s%s",
			    child->container ? child->container->engine : argv[0], strerror(err),
			    err == ENOENT ? "; sudo has its own PATH, so try the full path" : "");
}

bool grtrace_child_is_running(const struct grtrace_child *child)
{
	return child->pid || child->workload_fd >= 0;
}

static bool is_sought(const struct grtrace_child *child)
{
	return child->pid && !child->workload.pid;
}

bool grtrace_child_is_starting(const struct grtrace_child *child)
{
	return is_sought(child) && child->container->has_shell;
}

int grtrace_child_patience_ms(const struct grtrace_child *child)
{
	if (is_sought(child))
		return SEARCH_MS;
	return !child->pid && child->workload_fd >= 0 ? WATCH_MS : -1;
}

static bool has_ended(int pidfd)
{
	return poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, 0) > 0;
}

void grtrace_child_signal(struct grtrace_child *child, int signal)
{
	if (child->workload_fd >= 0) {
		syscall(SYS_pidfd_send_signal, child->workload_fd, signal, NULL, 0);
	} else if (is_sought(child)) {
		child->held_signal = signal;
		if (!child->container->has_shell)
			grtrace_warn(
				"the command has not yet been found in %s, so the signal waits; press Ctrl-C to leave it running",
				child->container->name);
	} else if (child->pid && !child->container) {
		kill(child->pid, signal);
	}
}

static bool is_from_terminal(const struct signalfd_siginfo *info)
{
	return info->ssi_code == SI_KERNEL && info->ssi_signo != SIGALRM &&
	       info->ssi_signo != SIGXCPU;
}

/* A terminal signals the process group, which has our child but no process in a container. */
static void pass_on_from_terminal(struct grtrace_child *child, int signal)
{
	pid_t group = child->workload_fd >= 0 ? grtrace_process_own_group(child->workload.pid) : 0;

	if (group && !has_ended(child->workload_fd))
		kill(-group, signal);
	else if (child->container)
		grtrace_child_signal(child, signal);
}

/* A command in a container descends from the engine, so the pid filter must name it. */
static void follow_workload(const struct grtrace_child *child)
{
	if (grtrace_tuning_follow(child->follower, child->workload.pid))
		grtrace_warn("the command is not followed, so its jobs are not recorded");
	else if (!child->container->has_shell)
		grtrace_warn(
			"the command is followed only from now on: %s has no /bin/sh to hold it at its start",
			child->container->name);
}

static void seek_workload(struct grtrace_child *child)
{
	const struct grtrace_container *container = child->container;
	const struct grtrace_process_query query = {
		.variable = container->tag,
		.mount_ns = container->mount_ns,
		.entered = true,
		.stopped = container->has_shell,
	};
	struct grtrace_workload found;
	int process_fd, pidfd;
	pid_t pid;

	process_fd = grtrace_process_find(&query, &pid);
	if (process_fd < 0)
		return;
	pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	/* If its folder can still be read, the pid was not reused before the pidfd was made. */
	found = describe(pid, process_fd);
	close(process_fd);
	if (pidfd < 0)
		return;
	if (!found.pid_ns) {
		close(pidfd);
		return;
	}
	child->workload = found;
	child->workload_fd = pidfd;
	grtrace_info("the command runs in %s's container %s as pid %d, which is pid %d on the host",
		     container->engine, container->name, found.ns_pid, found.pid);
	if (child->follower)
		follow_workload(child);
	if (child->held_signal)
		grtrace_child_signal(child, child->held_signal);
	if (container->has_shell)
		grtrace_child_signal(child, SIGCONT);
}

/* Reaps the processes that we adopted. The command's status is left for the next call. */
static void reap_orphans(const struct grtrace_child *child)
{
	siginfo_t ended = { 0 };

	while (!waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) && ended.si_pid &&
	       ended.si_pid != child->pid && waitpid(ended.si_pid, NULL, 0) > 0)
		ended.si_pid = 0;
}

static void reap(struct grtrace_child *child)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, WNOHANG) == child->pid) {
		child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		child->pid = 0;
	}
	if (child->follower)
		reap_orphans(child);
	/* The command may outlive a client that was killed, or lost its engine. */
	if (child->workload_fd >= 0 && has_ended(child->workload_fd)) {
		close(child->workload_fd);
		child->workload_fd = -1;
	}
}

void grtrace_child_poll(struct grtrace_child *child)
{
	struct signalfd_siginfo info;

	while (read(child->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int64_t now_ns = grtrace_clock_ns(CLOCK_MONOTONIC);

		child->dump_requested |= info.ssi_signo == SIGUSR1;
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGUSR1)
			continue;
		/* A wrapper repeats the Ctrl-C that we had; a second one aborts many programs. */
		if (child->stop_signal == (int)info.ssi_signo && now_ns - child->stop_ns < ECHO_NS)
			continue;
		child->stop_ns = now_ns;
		child->stop_signal = (int)info.ssi_signo;
		if (is_from_terminal(&info))
			pass_on_from_terminal(child, child->stop_signal);
		else
			grtrace_child_signal(child, child->stop_signal);
	}
	if (is_sought(child))
		seek_workload(child);
	reap(child);
}

void grtrace_child_wait(struct grtrace_child *child)
{
	struct pollfd signals = { .fd = child->signal_fd, .events = POLLIN };
	int64_t stop_ns = child->stop_ns;

	while (grtrace_child_is_running(child) && child->stop_ns == stop_ns) {
		poll(&signals, 1, grtrace_child_patience_ms(child));
		grtrace_child_poll(child);
	}
	/* Nobody would be there to let the command go on. */
	if (grtrace_child_is_starting(child))
		kill(child->pid, SIGKILL);
	if (grtrace_child_is_running(child))
		child->status = 128 + child->stop_signal;
}
