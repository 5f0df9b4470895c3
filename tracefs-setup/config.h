/* SPDX-License-Identifier: GPL-2.0 */
/* What to trace. */
#ifndef GRTRACE_SETUP_CONFIG_H
#define GRTRACE_SETUP_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/settings.h"

#define GRTRACE_MAX_SELECTIONS 256
/* Leave it to the module's parameter. */
#define GRTRACE_LEVEL_AS_SET (-1)

struct grtrace_event_choice {
	/* SYSTEM, SYSTEM:EVENT or EVENT; each may be a glob. */
	const char *pattern;
	const char *filter;
};

/* Whether to record the CPU scheduler's events, and with them the displays'. */
enum grtrace_sched_choice {
	GRTRACE_SCHED_DEFAULT, /* off, unless the command makes it GRTRACE_SCHED_ON */
	GRTRACE_SCHED_ON,
	GRTRACE_SCHED_ASKED, /* --sched */
	GRTRACE_SCHED_OFF, /* --no-sched */
};

struct grtrace_config {
	int64_t buffer_kb;
	const char *clock;
	int level;
	struct grtrace_event_choice events[GRTRACE_MAX_SELECTIONS];
	size_t nr_events;
	enum grtrace_sched_choice sched;
	/* Record vblanks and page flips even without the scheduler's events. */
	bool displays;
	/* Each is MODULE, GLOB or MODULE:GLOB. */
	const char *functions[GRTRACE_MAX_SELECTIONS];
	size_t nr_functions;
	/* Trace those with function_graph, which adds their durations and callees. */
	bool graph;
	/* KFD is what matters, so go on with the kernel's own means if the modules will not load. */
	bool rocm;
	/* Take the kernel's stock GPU events also of the jobs that ours tell of. */
	bool with_stock;
	/* A file with amdgpu's BTF, or NULL. */
	const char *btf;
	/* Read the driver's dump of MQDs even where that cannot be shown to be safe. */
	bool dump_mqds;
	/* The core's, for as long as the capture lasts; NULL for those that it leaves alone. */
	const char *settings[GRTRACE_NR_KEYS];
	/* They keep only the jobs of the command and its descendants. */
	bool follow;
	/* A flight recorder needs memory for a copy of the buffer too. */
	bool buffer_copied;
};

#endif
