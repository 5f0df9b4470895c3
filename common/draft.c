// SPDX-License-Identifier: GPL-2.0
#include "common/draft.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/dest.h"
#include "common/file.h"
#include "common/folder.h"

static const int endings[GRTRACE_DRAFT_SIGNALS] = { SIGHUP,  SIGINT,  SIGPIPE, SIGQUIT, SIGTERM,
						    SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2 };
static struct grtrace_draft *latest;

void grtrace_draft_hold_signals(sigset_t *before)
{
	sigset_t held;

	sigemptyset(&held);
	for (int i = 0; i < GRTRACE_DRAFT_SIGNALS; i++)
		sigaddset(&held, endings[i]);
	sigprocmask(SIG_BLOCK, &held, before);
}

void grtrace_draft_close(struct grtrace_draft *draft)
{
	sigset_t before;

	grtrace_draft_hold_signals(&before);
	grtrace_folder_remove(draft->fd, draft->parent_fd, draft->name);
	close(draft->fd);
	close(draft->parent_fd);
	for (int i = 0; i < GRTRACE_DRAFT_SIGNALS; i++)
		sigaction(endings[i], &draft->before[i], NULL);
	latest = draft->outer;
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Whoever had the signal before gets it next. */
static void on_signal(int number)
{
	grtrace_draft_close(latest);
	raise(number);
}

static void guard(struct grtrace_draft *draft)
{
	struct sigaction action = { .sa_handler = on_signal };

	sigfillset(&action.sa_mask);
	for (int i = 0; i < GRTRACE_DRAFT_SIGNALS; i++) {
		sigaction(endings[i], NULL, &draft->before[i]);
		if (draft->before[i].sa_handler != SIG_IGN)
			sigaction(endings[i], &action, NULL);
	}
	draft->outer = latest;
	latest = draft;
}

/* The write then fails instead. Unlike SIG_IGN, this does not pass to a program that we run. */
static void on_size_limit(int number)
{
}

int grtrace_draft_open(struct grtrace_draft *draft, int parent_fd)
{
	sigset_t before;

	draft->path[0] = '\0';
	draft->parent_fd = fcntl(parent_fd, F_DUPFD_CLOEXEC, 0);
	if (draft->parent_fd < 0)
		return -errno;
	signal(SIGXFSZ, on_size_limit);
	grtrace_draft_hold_signals(&before);
	draft->fd = grtrace_folder_make_private(parent_fd, GRTRACE_DRAFT_PREFIX, draft->name);
	if (draft->fd < 0)
		close(draft->parent_fd);
	else
		guard(draft);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return draft->fd < 0 ? draft->fd : 0;
}

int grtrace_draft_open_temp(struct grtrace_draft *draft)
{
	char pattern[PATH_MAX + 32];
	struct grtrace_dest dest;
	int err;

	snprintf(pattern, sizeof(pattern), "%s/" GRTRACE_DRAFT_PREFIX "XXXXXX", grtrace_temp_dir());
	/* This also refuses a path that would not fit. */
	err = grtrace_dest_find(&dest, pattern, "TMPDIR", GRTRACE_DEST_NOFOLLOW);
	if (err)
		return err;
	err = grtrace_draft_open(draft, dest.dir_fd);
	if (err)
		grtrace_dest_fail(&dest, -err);
	else
		stpcpy(stpcpy(stpcpy(draft->path, grtrace_temp_dir()), "/"), draft->name);
	grtrace_dest_close(&dest);
	return err;
}
