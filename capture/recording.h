/* SPDX-License-Identifier: GPL-2.0 */
/* One recording from start to finish: the command, the kernel's events and the ROCm log. */
#ifndef GRTRACE_CAPTURE_RECORDING_H
#define GRTRACE_CAPTURE_RECORDING_H

#include "capture/command/child.h"
#include "capture/flight/flight.h"
#include "capture/rocm_log/log_capture.h"
#include "capture/trace_file/finish.h"
#include "tracefs-setup/recording/stream.h"

struct grtrace_recording {
	/* The caller zeroes the rest and sets these. Only config and output are required. */
	struct grtrace_config config;
	const char *output;
	int64_t duration_ns;
	char **command;
	/* How many of the command's first words only launch the user's program. */
	size_t launcher_words;
	const struct passwd *user;
	const char *container_name;
	/* The caller sets the log's level and folder, and the flight recorder's options. */
	struct grtrace_log_capture log;
	struct grtrace_flight_recorder flight;

	/* The outcome. A flight recorder does not fill in the file. */
	bool ran;
	struct grtrace_trace_file file;

	struct grtrace_container container;
	struct grtrace_child child;
	struct grtrace_capture capture;
	struct grtrace_parts parts;
	/* NULL for a flight recorder. */
	struct grtrace_stream *stream;
	int64_t until_ns;
	bool marked;
	bool timed_out;
	/* The errno that ended the recording early, or 0. */
	int disk_error;
};

/* Checks, prepares and traces. Returns the exit status, which is the command's if that failed. */
int grtrace_recording_run(struct grtrace_recording *rec);

/* The same steps one by one. The first two return 0 or a negative errno, and go in either order. */

/* Finds tracefs, and checks that the output can be written. */
int grtrace_recording_check(const struct grtrace_recording *rec);
/* Finds the container. From here on, no signal but SIGKILL ends this process. */
int grtrace_recording_prepare(struct grtrace_recording *rec);
/* Returns the exit status. */
int grtrace_recording_trace(struct grtrace_recording *rec);
/* Only runs the command, with its user and time limit. It needs neither root nor the check. */
int grtrace_recording_run_untraced(struct grtrace_recording *rec);

#endif
