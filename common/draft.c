// SPDX-License-Identifier: GPL-2.0
#include "common/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int endings[GRTRACE_DRAFT_SIGNALS] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
static struct grtrace_draft *latest;

/* Only system calls, since a signal handler does this too. */
static void remove_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	_Alignas(struct dirent64) char buf[4096];
	const struct dirent64 *entry;
	ssize_t len;

	if (fd < 0)
		return;
	while ((len = getdents64(fd, buf, sizeof(buf))) > 0) {
		for (ssize_t at = 0; at < len; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(buf + at);
			unlinkat(fd, entry->d_name, 0);
		}
	}
	close(fd);
	rmdir(path);
}

void grtrace_draft_close(struct grtrace_draft *draft)
{
	remove_folder(draft->path);
	for (int i = 0; i < GRTRACE_DRAFT_SIGNALS; i++)
		sigaction(endings[i], &draft->before[i], NULL);
	latest = draft->outer;
}

/* Whoever had the signal before gets it next. */
static void on_signal(int number)
{
	grtrace_draft_close(latest);
	raise(number);
}

void grtrace_draft_hold_signals(sigset_t *before)
{
	sigset_t held;

	sigemptyset(&held);
	for (int i = 0; i < GRTRACE_DRAFT_SIGNALS; i++)
		sigaddset(&held, endings[i]);
	sigprocmask(SIG_BLOCK, &held, before);
}

int grtrace_draft_open(struct grtrace_draft *draft, const char *parent)
{
	struct sigaction action = { .sa_handler = on_signal };
	sigset_t before;
	int err;

	if (snprintf(draft->path, PATH_MAX, "%s/.grtrace-XXXXXX", parent) >= PATH_MAX)
		return -ENAMETOOLONG;
	sigfillset(&action.sa_mask);
	grtrace_draft_hold_signals(&before);
	err = mkdtemp(draft->path) ? 0 : -errno;
	for (int i = 0; !err && i < GRTRACE_DRAFT_SIGNALS; i++) {
		sigaction(endings[i], NULL, &draft->before[i]);
		if (draft->before[i].sa_handler != SIG_IGN)
			sigaction(endings[i], &action, NULL);
	}
	if (!err) {
		draft->outer = latest;
		latest = draft;
	}
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return err;
}
