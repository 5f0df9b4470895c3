/* SPDX-License-Identifier: GPL-2.0 */
/* What gpu-ftrace does: a recording, the tools that run beside it, and a folder of results. */
#ifndef GRTRACE_CAPTURE_RESULT_RESULT_H
#define GRTRACE_CAPTURE_RESULT_RESULT_H

#include "capture/recording.h"
#include "capture/result/tracer.h"

enum grtrace_kernel_use {
	GRTRACE_KERNEL_REQUIRED,
	/* If tracefs cannot be used, the command runs under the run-time tracer alone. */
	GRTRACE_KERNEL_OPTIONAL,
	/* tracefs is not touched. */
	GRTRACE_KERNEL_UNUSED,
};

struct grtrace_result_request {
	/* Its output is the folder, or NULL for the default name. */
	struct grtrace_recording recording;
	enum grtrace_kernel_use kernel;
	bool ioctls;
	struct grtrace_tracer_options tracer;
	/* The options as the user gave them, for machine.txt. The list ends with NULL. */
	char *const *options;
	/* Runs a subcommand of grtrace, and returns its exit status. Called in child processes. */
	int (*run_grtrace)(char **argv);
};

/* Returns the exit status, which is the command's if that failed. */
int grtrace_result_make(struct grtrace_result_request *request);

#endif
