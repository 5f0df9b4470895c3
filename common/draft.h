/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hidden folder that only we can enter. It is removed in the end, also if a signal ends the
 * command. An output is made in one, and moved out once it is complete.
 */
#ifndef GRTRACE_COMMON_DRAFT_H
#define GRTRACE_COMMON_DRAFT_H

#include <limits.h>
#include <signal.h>

#define GRTRACE_DRAFT_PREFIX ".grtrace-"
#define GRTRACE_DRAFT_SIGNALS 9

struct grtrace_draft {
	int fd;
	/* Only a temporary one has this. */
	char path[PATH_MAX];

	int parent_fd;
	char name[NAME_MAX + 1];
	struct grtrace_draft *outer;
	struct sigaction before[GRTRACE_DRAFT_SIGNALS];
};

/* Makes one in @parent_fd. Returns 0 or a negative errno, and says nothing. */
int grtrace_draft_open(struct grtrace_draft *draft, int parent_fd);
/* Makes one in the folder for temporary files, or says why it cannot. */
int grtrace_draft_open_temp(struct grtrace_draft *draft);
/* Removes it with all that is in it. Close the latest first. */
void grtrace_draft_close(struct grtrace_draft *draft);
/* Holds those signals back, for steps that belong together. Restore @before with sigprocmask(). */
void grtrace_draft_hold_signals(sigset_t *before);

#endif
