/* SPDX-License-Identifier: GPL-2.0 */
/* The text files that are made from a finished recording. */
#ifndef GRTRACE_CAPTURE_RESULT_TEXTS_H
#define GRTRACE_CAPTURE_RESULT_TEXTS_H

#include "capture/result/folder.h"

#define GRTRACE_RESULT_TRACE "trace.dat"
#define GRTRACE_RESULT_LOGS "rocm"

struct grtrace_result_texts {
	const struct grtrace_result_folder *folder;
	/* For machine.txt. The command may be NULL. */
	char *const *command;
	char *const *options;
	/* What the folder holds: the kernel's events, and the run-time tracer's. */
	bool has_trace;
	bool has_ctf;
	bool with_report;
	bool with_queues;
	bool with_timeline;
	/* Leave the CPU scheduler's events out of timeline.txt, and out of ftrace.txt. */
	bool timeline_without_sched;
	bool events_without_sched;
	/* Runs a subcommand of grtrace, and returns its exit status. */
	int (*run_grtrace)(char **argv);

	/* The caller zeroes the rest. The session is loaded once for all the files, or is NULL. */
	struct grtrace_session *session;
	bool only_totals;
};

/* Writes each file that it can, and prints the report and the queues. Fails if any is missing. */
int grtrace_result_texts_write(struct grtrace_result_texts *texts);

#endif
