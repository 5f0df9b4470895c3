/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of a capture: those that it asks for, and those that the machine has. */
#ifndef GRTRACE_SETUP_KERNEL_TUNING_H
#define GRTRACE_SETUP_KERNEL_TUNING_H

#include <sys/types.h>

#include "tracefs-setup/capture.h"
#include "tracefs-setup/kernel/controls.h"

/* Applies @config's overrides and reports any thinning. Hold the state lock, with no event on. */
int grtrace_tuning_apply(struct grtrace_capture *capture, const struct grtrace_config *config);
/* Brings ->thinning up to date, and returns whether that changed it. */
bool grtrace_tuning_refresh(struct grtrace_capture *capture);
/* While jobs are thinned, makes the core write how, and its counts up to now, into every buffer. */
void grtrace_tuning_flush(void);
/* Makes a capture that follows this process follow another instead. */
int grtrace_tuning_follow(struct grtrace_capture *capture, pid_t host_pid);
/* Warns of @asked settings that do nothing beside the others, or not what they may seem to. */
void grtrace_tuning_advise(const char *const asked[GRTRACE_NR_KEYS],
			   const struct grtrace_values *now);

#endif
