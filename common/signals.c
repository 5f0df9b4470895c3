// SPDX-License-Identifier: GPL-2.0
#include "common/signals.h"

#include <stddef.h>

#include "common/macros.h"

void grtrace_signals_that_stop(sigset_t *signals)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGQUIT, SIGALRM, SIGXCPU, SIGPWR };
	struct sigaction hangup;

	sigemptyset(signals);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		sigaddset(signals, stops[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(signals, SIGHUP);
}

void grtrace_signals_block(const sigset_t *watched, sigset_t *before)
{
	static const int others[] = { SIGPIPE, SIGXFSZ, SIGUSR1,   SIGUSR2,
				      SIGIO,   SIGPROF, SIGVTALRM, SIGSTKFLT };
	sigset_t signals = *watched;

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		sigaddset(&signals, others[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&signals, number);
	sigprocmask(SIG_BLOCK, &signals, before);
}
