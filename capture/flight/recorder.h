/* SPDX-License-Identifier: GPL-2.0 */
/* A flight recorder's options and state, which flight.c and flight_file.c share. */
#ifndef GRTRACE_CAPTURE_FLIGHT_RECORDER_H
#define GRTRACE_CAPTURE_FLIGHT_RECORDER_H

#include <pwd.h>

#include "capture/flight/late_frames.h"
#include "capture/flight/stalls.h"
#include "tracefs-setup/recording/trigger_instance.h"
#include "tracefs-setup/thread_list.h"

/* With every member zero, these ask for an ordinary recording. */
struct grtrace_flight_options {
	struct grtrace_trigger_conditions conditions;
	/* From this time a frame is late; 0 to go by the vblanks that it missed. */
	int64_t frame_ns;
	int64_t keep_ns;
	int64_t rearm_ns;
	int max_files;
};

static inline bool grtrace_flight_is_asked(const struct grtrace_flight_options *options)
{
	return options->conditions.slow_ns || options->conditions.errors ||
	       options->conditions.evictions || options->conditions.late_frames;
}

struct grtrace_flight_recorder {
	/* The caller zeroes the rest and sets these. The user, who gets the files, may be NULL. */
	struct grtrace_flight_options options;
	const struct grtrace_config *config;
	const char *output;
	const struct passwd *user;
	struct grtrace_capture *capture;

	/* The recorder has stopped: it has written --max-files, or cannot go on. */
	bool done;
	/* Why it could not go on, or else why a file was not written; or 0. */
	int error;

	struct grtrace_trigger_instance watch;
	struct grtrace_backlog backlog;
	/* Of the scheduler's instance, if there is one. It never decides a file's time. */
	struct grtrace_backlog sched;
	/* The marks that give each thread's process. */
	struct grtrace_thread_list threads;
	struct grtrace_late_frames frames;
	struct grtrace_stalls stalls;
	/* When the trigger instance may next wake the recorder, and when the other work is due. */
	int64_t listen_ns;
	int64_t survey_ns;
	int64_t check_ns;
	/* The kernel may have erased the buffer at any time before this. */
	int64_t erased_ns;
	/* The files written or left as parts, and the number in the latest file's name. */
	int files;
	int number;
	int unwritten;
	/* Files that SIGUSR1 asked for. They do not count towards --max-files. */
	int dumps;
	/* The recorder has warned of lost triggers since the latest incident began. */
	bool told_of_loss;
};

#endif
