/* SPDX-License-Identifier: GPL-2.0 */
/* A recorder must finish its file, so no signal that can be caught may simply kill it. */
#ifndef GRTRACE_COMMON_SIGNALS_H
#define GRTRACE_COMMON_SIGNALS_H

#include <signal.h>

/* The signals that ask a recorder to stop. SIGHUP is left out under nohup. */
void grtrace_signals_that_stop(sigset_t *signals);
/*
 * Blocks @watched, and every other signal that would end the process without being a fault of its
 * own. SIGPIPE and SIGXFSZ thus become errors of the write that caused them. @before may be NULL.
 */
void grtrace_signals_block(const sigset_t *watched, sigset_t *before);

#endif
