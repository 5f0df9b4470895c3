/* SPDX-License-Identifier: GPL-2.0 */
/* A folder of plain files that is removed in the end, also if a signal ends the command. */
#ifndef GRTRACE_DRAFT_H
#define GRTRACE_DRAFT_H

#include <limits.h>
#include <signal.h>

#define GRTRACE_DRAFT_SIGNALS 4

struct grtrace_draft {
	char path[PATH_MAX];
	struct grtrace_draft *outer;
	struct sigaction before[GRTRACE_DRAFT_SIGNALS];
};

/* Makes a hidden one in @parent. Returns 0 or a negative errno, and says nothing. */
int grtrace_draft_open(struct grtrace_draft *draft, const char *parent);
/* Removes whatever is at its path, unless that is empty. Close the latest first. */
void grtrace_draft_close(struct grtrace_draft *draft);
/* Holds those signals back, for steps that belong together. Restore @before with sigprocmask(). */
void grtrace_draft_hold_signals(sigset_t *before);

#endif
