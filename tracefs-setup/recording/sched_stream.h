/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Saves the scheduler's events in the folder of parts while a capture runs. GPU events come first:
 * these get only a share of the recorder's time, and give up their room on the disk when it is
 * needed.
 *
 * A CPU's part holds the used bytes of each page. Since that wastes nothing, a quiet CPU's events
 * are saved as often as a busy one's.
 */
#ifndef GRTRACE_SETUP_RECORDING_SCHED_STREAM_H
#define GRTRACE_SETUP_RECORDING_SCHED_STREAM_H

#include "tracefs-setup/recording/packer.h"
#include "tracefs-setup/recording/parts.h"

#define GRTRACE_PART_SCHED_CPU "sched%d"
/* Exists if the parts above are to be merged. It holds the key of the capture's marks. */
#define GRTRACE_PART_SCHED_KEY "sched-key"
/* Exists if those parts reach the end of the recording. */
#define GRTRACE_PART_SCHED_END "sched-end"

struct grtrace_sched_stream {
	/* NULL if there is nothing to save. */
	struct grtrace_capture *capture;
	const struct grtrace_parts *parts;
	struct grtrace_page_layout layout;
	int64_t header_bytes;
	int64_t bytes;
	int cpus;
	/* Room for the pages that the CPUs are still writing. */
	int64_t unsaved_bytes;
	/* A round visits every CPU, and may take several turns. These are of the next turn. */
	int next_cpu;
	int64_t due_ns;
	/* The pause before this round, and the most bytes that one CPU has given in the round. */
	int64_t pause_ns;
	size_t most_bytes;
	/* The state of grtrace_thread_list_new(), and when it is next called. */
	int last_tid;
	int64_t list_ns;
	/* Why saving has stopped, or 0. */
	int error;
};

/* None of these fails: the recording goes on without the scheduler's events. */

void grtrace_sched_stream_open(struct grtrace_sched_stream *stream, struct grtrace_capture *capture,
			       const struct grtrace_parts *parts, int64_t header_bytes);
/* How long the recorder may wait before the next turn. */
int64_t grtrace_sched_stream_timeout_ms(const struct grtrace_sched_stream *stream);
/* Frees disk space if the recording, with @gpu_bytes of other events, could not be finished. */
void grtrace_sched_stream_make_room(struct grtrace_sched_stream *stream, int64_t gpu_bytes);
/* Saves events for a few milliseconds, if a turn is due. */
void grtrace_sched_stream_pump(struct grtrace_sched_stream *stream, int64_t gpu_bytes);
/* Saves the rest of a halted capture, and tells the user what the events cost. */
void grtrace_sched_stream_finish(struct grtrace_sched_stream *stream, int64_t gpu_bytes);

#endif
