/* SPDX-License-Identifier: GPL-2.0 */
/* The last step of every recording: making the trace.dat from its parts, and checking it. */
#ifndef GRTRACE_CAPTURE_TRACE_FILE_FINISH_H
#define GRTRACE_CAPTURE_TRACE_FILE_FINISH_H

#include "tracefs-setup/recording/parts.h"

struct grtrace_trace_file {
	bool written;
	/* It has events of KFD's queues or of NVIDIA's TSGs. */
	bool has_queues;
	int64_t sched_events;
};

/*
 * Reads back @output, which was made from @parts with the result @err. Says what it holds and what
 * was lost, and fills in @file unless that is NULL. Closes the parts, and removes them on success.
 */
int grtrace_check_recording(struct grtrace_parts *parts, const char *output, int err,
			    struct grtrace_trace_file *file);
/* Makes a trace from the parts that a run left in @folder. With a NULL @output it picks a name. */
int grtrace_recover_recording(const char *folder, const char *output);

#endif
